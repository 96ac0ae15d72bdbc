import type { Replay } from "../../checker/replay.ts";
import type { Property } from "../../properties/define.ts";
import { patternFor } from "../../properties/subjects.ts";
import { builtInName } from "../../report/meanings.ts";
import { faultyPlace, outlineOf } from "../../report/outline.ts";
import type { Example, Outline, Source } from "../../report/results.ts";
import { storyOf } from "../../report/story.ts";
import { portablePath } from "../paths.ts";

/** Beside the application's lines, the suite's would only distract, unless the fault is there. */
function withoutSuitePlaces({ lines, ...outline }: Outline, suiteFile: string | undefined): Outline {
  const isSuites = (place = ""): boolean => suiteFile !== undefined && place.startsWith(`${portablePath(suiteFile)}:`);
  if (lines.every(({ place }) => !place || isSuites(place))) return { ...outline, lines };
  return {
    ...outline,
    lines: lines.map(({ place, ...line }) => (!place || (isSuites(place) && !line.faulty) ? line : { ...line, place })),
  };
}

/** A replayed run as reports hold it. */
export async function exampleOf(played: Replay, property: Property, { suiteFile }: Source = {}): Promise<Example> {
  const { outcome, path, scenes, explanation, error, complaints = [], subjects } = played;
  const lines = scenes.map(({ lane, text, places }) => ({ lane, text, ...(places && { places }) }));
  const { waiting } = scenes.at(-1) ?? {};
  const story = storyOf({ ...path, story: lines });
  const allow = [...new Set(complaints.map((complaint) => patternFor(complaint, scenes)))];
  const example = {
    ...{ ...path, story, ...(waiting && { waiting }), explanation, ...(error && { error: error.details.kind }) },
    ...(subjects && { subjects }),
    ...(allow.length > 0 && { allow }),
  };
  // These two are explained by the number of a step, so they keep one line for each.
  const isByStep = outcome === "changed" || property.trigger !== undefined || scenes.length < path.steps.length;
  const name = outcome === "violates" ? builtInName(property) : undefined;
  const outline = withoutSuitePlaces(outlineOf(name, example, isByStep ? {} : played), suiteFile);
  const place = outcome === "violates" || error ? faultyPlace(outline) : undefined;
  const shown = [...story, ...(waiting ?? [])].map(({ text }) => text).join("\n");
  // It takes a parser, which a check with no such place should not have to load.
  const code = place && (await import("./source-excerpts.ts")).codeAt(place, shown);
  return { ...example, outline: { ...outline, ...(code && { code }) } };
}
