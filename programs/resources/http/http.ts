// HTTP as a resource. Every client of Node's ends here, and `world.fetch` is the same as the global `fetch`.
import { messageWithoutProbes } from "../../../sandbox/modules/probes.ts";
import { isolateGlobalDispatcher, needsDispatcher } from "../../../sandbox/network/dispatcher.ts";
import { nodeFetch } from "../../../sandbox/network/fetch.ts";
import { OutsideServers } from "../../../sandbox/network/outside-servers.ts";
import { isOwnServer } from "../../../sandbox/network/own-servers.ts";
import type { ProgramSettings } from "../../options.ts";
import type { Port, Resource } from "../port.ts";
import { HttpClient } from "./client.ts";
import { socketError } from "./failures.ts";
import type { Model } from "./model-interface.ts";
import { withoutValues } from "./quoted-values.ts";
import { absolute } from "./request.ts";
import { Failures } from "./ways.ts";

/** `openModels` is asked first about every request, since the vendors' APIs are HTTP too. */
export function http(openModels: (settings: ProgramSettings) => (port: Port) => Model): Resource {
  return {
    shows: { historyFaults: [] },
    open(settings) {
      const servers = new OutsideServers();
      const failures = new Failures(settings);
      const startModel = openModels(settings);
      return (port) => {
        const model = startModel(port);
        const client = new HttpClient(port, { model, settings, servers, failures });
        const fetch = (input: string | URL | Request, init?: RequestInit): Promise<Response> =>
          needsDispatcher(input, init ?? {}) || isOwnServer(input instanceof Request ? input.url : input)
            ? nodeFetch(absolute(input), init)
            : client.fetch(input, init ?? {});
        const refuseTakenSocket = (path: string): void => port.use("HTTP", path, () => servers.refuse(path));
        return {
          world: { fetch },
          services: {
            http: { fetch, send: (request, signal) => client.send(request, signal), refuseTakenSocket, socketError },
            withoutValues: (message) => withoutValues(messageWithoutProbes(message), client.requests),
          },
          beforeWake(wake) {
            if (wake.type === "start") isolateGlobalDispatcher();
            if (wake.type === "callback") client.sawCallback(wake.callback);
            if (wake.type === "crash") model.crashed?.();
          },
        };
      };
    },
  };
}
