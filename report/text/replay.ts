import { stepLabel } from "../../checker/step.ts";
import { outlineIn } from "../outline.ts";
import type { Replayed } from "../results.ts";
import type { Colors } from "../terminal.ts";
import { headline, titleLines } from "./check.ts";
import { joinBlocks, paragraph } from "./columns.ts";
import { storyLines } from "./story.ts";

function conclusion(
  { outcome, error, explanation, changedAt, missing, enabled = [] }: Replayed,
  colors: Colors,
): string[] {
  if (outcome === "error") return [colors.red("This run still ends in an error.")];
  if (outcome === "fixed" && error) return [colors.green("This run is fixed: the error no longer happens.")];
  if (outcome === "violates") return [colors.red("This run still violates the property.")];
  if (outcome === "fixed") return [colors.green("This run is fixed: it no longer violates the property.")];
  if (explanation !== "") return [colors.yellow(`The input changed at step ${changedAt}.`), ...paragraph(explanation)];
  return [
    colors.yellow(`The model changed at step ${changedAt}.`),
    ...paragraph(`No longer possible: ${missing && stepLabel(missing)}.`),
    ...paragraph(`Possible there: ${enabled.map(stepLabel).join("; ") || "nothing"}.`),
  ];
}

export function replayText(replayed: Replayed, colors: Colors): string {
  const { suite, property, outcome } = replayed;
  const recurs = outcome === "violates" || outcome === "error";
  const sign = recurs ? colors.red("✗") : outcome === "fixed" ? colors.green("✓") : colors.yellow("?");
  const title = recurs ? headline({ property, verdict: "violated" }, replayed) : property;
  const outline = outlineIn(property, replayed);
  const shown = recurs ? outline : { lines: outline.lines.map((line) => ({ ...line, faulty: false })) };
  const story = recurs || shown.lines.length > 0 ? storyLines(shown, colors) : [];
  return joinBlocks([[...titleLines(sign, title, [`in ${suite}`], colors), ...story], conclusion(replayed, colors)]);
}
