// The headers for a server that demands a login. Its secrets are placeholders in a run, so the same one may get in.
import type { Tried } from "../draft.ts";
import { SECRET } from "../samples.ts";
import { type Edit, quoted } from "../values.ts";

const LOGIN: Edit = [
  [["headers", "authorization"], quoted(`Bearer ${SECRET}`)],
  [["headers", "x-api-key"], quoted(SECRET)],
];

export const needsLogin = (status: number | undefined): boolean => status === 401 || status === 403;

export const loginEdits = ({ seen }: Tried): Edit[] => (needsLogin(seen.status) ? [LOGIN] : []);
