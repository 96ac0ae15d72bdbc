// What the HTTP client needs of the model. Its failures on the way, such as a timeout or a 503, are the client's.
import type { HttpRequest, Route } from "../../route.ts";
import type { Way } from "../../seam.ts";

/** The action of the step in which the model answers in its plainest way. */
export const REPLY = "reply";

/** Another way in which the model can answer. */
export interface ModelWay extends Omit<Way, "step"> {
  readonly action: string;
  /** For a story: words between "model" and the operation's ID, such as "answers". */
  readonly text: string;
}

/** One request to the model. */
export interface ModelCall {
  /** Its operation ID. */
  readonly call: string;
  /** False for a request that starts no work, and so may follow the cancel. */
  readonly isDispatch: boolean;
  /** The client leaves out those whose fault the suite has turned off. */
  readonly ways: readonly ModelWay[];
  /** Called in the step in which the model answers, with `REPLY` or the action of one of the `ways`. */
  respond(action: string): Response;
}

/** The model of one execution. It outlives the program's crashes. */
export interface Model {
  /** Returns undefined for a request that is not for the model. `route` gives what the route option says of it. */
  ask(request: HttpRequest, route: () => Route): ModelCall | undefined;
  crashed?(): void;
  /** Is told how each of the program's other requests ends. */
  sawRequestEnd?(failed: boolean): void;
}
