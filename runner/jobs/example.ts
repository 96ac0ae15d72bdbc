import type { Replay } from "../../checker/replay.ts";
import type { Property } from "../../properties/define.ts";
import { patternFor } from "../../properties/subjects.ts";
import { builtInName } from "../../report/meanings.ts";
import { faultyPlace, outlineOf } from "../../report/outline.ts";
import type { Example } from "../../report/results.ts";
import { storyOf } from "../../report/story.ts";

/** A replayed run as reports hold it. */
export async function exampleOf(played: Replay, property: Property): Promise<Example> {
  const { outcome, path, scenes, explanation, error, complaints = [], subjects } = played;
  const lines = scenes.map(({ lane, text, places }) => ({ lane, text, ...(places && { places }) }));
  const { waiting } = scenes.at(-1) ?? {};
  const story = storyOf({ ...path, story: lines });
  const allow = [...new Set(complaints.map(patternFor))];
  const example = {
    ...{ ...path, story, ...(waiting && { waiting }), explanation, ...(error && { error: error.details.kind }) },
    ...(subjects && { subjects }),
    ...(allow.length > 0 && { allow }),
  };
  // These two are explained by the number of a step, so they keep one line for each.
  const isByStep = outcome === "changed" || property.trigger !== undefined || scenes.length < path.steps.length;
  const name = outcome === "violates" ? builtInName(property) : undefined;
  const outline = outlineOf(name, example, isByStep ? {} : played);
  const place = outcome === "violates" || error ? faultyPlace(outline) : undefined;
  // It takes a parser, which a check with no such place should not have to load.
  const code =
    place &&
    (await import("./source-excerpts.ts")).codeAt(
      place,
      story
        .map(({ text }) => text)
        .concat(waiting?.map(({ text }) => text) ?? [])
        .join("\n"),
    );
  return { ...example, outline: { ...outline, ...(code && { code }) } };
}
