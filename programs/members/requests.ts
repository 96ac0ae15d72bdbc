// The members of the world that go to the provider.

import type { Answer } from "../provider/exchange.ts";
import { readRequest } from "../provider/http-request.ts";
import type { HttpRequest } from "../route.ts";
import type { CallOptions } from "../world.ts";
import { checkOptions } from "./arguments.ts";
import { guard, type Host, never } from "./host.ts";
import { abortedAlready, type Wait, WorldError } from "./wait.ts";

export function call(host: Host, id: string, options: CallOptions): Promise<string> {
  checkOptions(options, ["key", "signal", "effect", "onAccepted"]);
  const { key, signal, effect, onAccepted } = options;
  const refusal = abortedAlready(host.client.stage, signal);
  if (refusal) return refusal;
  const operation = host.client.operation(id);
  const hear = (answer: Answer, wait: Wait<string>): void => {
    if (answer === "accepted") onAccepted?.();
    else if (answer === "receipt") wait.resolve(operation.receipt);
    else if (answer === "declined") wait.reject(new WorldError("DeclinedError", `The provider declined ${id}.`));
    else wait.reject(new WorldError("ProviderError", `The provider answered ${id} with an error.`));
  };
  return host.client.dispatch(operation, { key, signal, effect, hear, awaitsCallback: true });
}

export function ask<T>(
  host: Host,
  kind: "lookup" | "fence" | "compensate",
  id: string,
  options: CallOptions,
  read: (answer: Answer) => T,
): Promise<T> {
  const ask = (): Promise<T> => {
    checkOptions(options, ["signal"]);
    const { signal } = options;
    const refusal = abortedAlready(host.client.stage, signal);
    if (refusal) return refusal;
    const operation = host.client.operation(id);
    return host.client.ask<T>(operation, kind, { signal, hear: (answer, wait) => wait.resolve(read(answer)) });
  };
  return guard(host, kind, id, ask) ?? never();
}

export function fetchFrom(host: Host, input: string | URL | Request, init: RequestInit): Promise<Response> {
  // A Request follows its signal only for as long as it is not collected.
  host.keep(input);
  const signal = (init.signal === undefined && input instanceof Request ? input.signal : init.signal) ?? undefined;
  const serve = (request: HttpRequest): Promise<Response> => {
    const send = (): Promise<Response> => abortedAlready(host.client.stage, signal) ?? host.http.serve(request, signal);
    return guard(host, "fetch", request.method, send) ?? never();
  };
  try {
    const request = readRequest(input, init);
    return request instanceof Promise ? request.then(serve) : serve(request);
  } catch (error) {
    return Promise.reject(error);
  }
}
