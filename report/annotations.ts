// Violations as workflow commands of GitHub Actions, which shows each on its line of the pull request.
import { isAbsolute, relative, sep } from "node:path";
import { partsOf } from "../checker/scene.ts";
import { faultyPlace, outlineIn } from "./outline.ts";
import type { Example, Result } from "./results.ts";
import { noColors, printable } from "./terminal.ts";
import { headline } from "./text/check.ts";
import { storyLines } from "./text/story.ts";

export type Annotated = Pick<Result, "suite" | "property" | "counterexample" | "otherCauses" | "source">;

const asMessage = (text: string): string => text.replace(/[%\r\n]/g, encodeURIComponent);
const asProperty = (text: string): string => text.replace(/[%\r\n:,]/g, encodeURIComponent);

function annotation({ suite, property, source }: Annotated, example: Example, workspace: string): string {
  const outline = outlineIn(property, example);
  const place = faultyPlace(outline);
  const [path, line] = place ? partsOf(place) : [source?.suiteFile];
  const file = path === undefined ? ".." : relative(workspace, path).split(sep).join("/");
  const isInside = !isAbsolute(file) && file.split("/")[0] !== "..";
  const title = `${headline({ property, verdict: "violated" }, example)} (in ${suite})`;
  const fields = Object.entries({ ...(isInside && { file, line }), title });
  const given = fields.flatMap(([name, value]) => (value ? `${name}=${asProperty(printable(String(value)))}` : []));
  return `::error ${given.join(",")}::${asMessage(storyLines({ ...outline, code: undefined }, noColors).join("\n"))}\n`;
}

/** One for each counterexample. Places are relative to the working directory, and GitHub wants them from the `workspace`. */
export function annotations(results: readonly Annotated[], workspace: string): string {
  const examplesOf = ({ counterexample, otherCauses = [] }: Annotated): Example[] =>
    counterexample ? [counterexample, ...otherCauses] : [];
  return results
    .flatMap((result) => examplesOf(result).map((example) => annotation(result, example, workspace)))
    .join("");
}
