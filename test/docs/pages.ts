import { readFileSync } from "node:fs";
import { join } from "node:path";
import { globSync } from "tinyglobby";
import { root } from "../runner/support.ts";

const FENCE = /^```(\w*)\n(.*?)^```$/gms;

export const pages = globSync(["README.md", "docs/**/*.md"], { cwd: root }).sort();

export const textOf = (page) => readFileSync(join(root, page), "utf8");

/** A page without its fenced blocks. */
export const proseOf = (page) => textOf(page).replace(FENCE, "");

/** Every fenced block of the manual. `name` is its page and line. */
export const snippets = pages.flatMap((page) =>
  [...textOf(page).matchAll(FENCE)].map(({ 1: language, 2: code, index, input }) => {
    const name = `${page}:${input.slice(0, index).split("\n").length}`;
    return { page, name, language, code };
  }),
);

export const snippetsIn = (language, page) =>
  snippets.filter((snippet) => snippet.language === language && (page === undefined || snippet.page === page));
