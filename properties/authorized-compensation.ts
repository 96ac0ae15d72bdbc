import { everyCall } from "./define.ts";

export const authorizedCompensation = everyCall(
  "authorized-compensation",
  "An undo commits only under an authorization that is valid then.",
  (call) => call.unauthorizedUndos > 0 && `${call.id} was undone at a moment when no authorization for that was valid.`,
);
