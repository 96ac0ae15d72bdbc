import { type Annotated, annotations } from "../report/annotations.ts";
import { realPath } from "./paths.ts";

/** The annotations of these results in GitHub Actions. Anywhere else there are none. */
export function annotationsHere(results: readonly Annotated[]): string {
  const { GITHUB_ACTIONS, GITHUB_WORKSPACE } = process.env;
  return GITHUB_ACTIONS === "true" ? annotations(results, realPath(GITHUB_WORKSPACE || ".")) : "";
}
