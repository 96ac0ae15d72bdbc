import { stepLabel } from "../../checker/step.ts";
import type { Replayed } from "../results.ts";
import { type Colors, printable } from "../terminal.ts";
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
  const title = colors.bold(printable(`${replayed.suite}: ${replayed.property}`));
  const told = replayed.outcome === "changed" ? { ...replayed, explanation: "" } : replayed;
  const story = told.story.length > 0 || told.explanation !== "" ? storyLines(told, colors) : [];
  return joinBlocks([[title, ...story], conclusion(replayed, colors)]);
}
