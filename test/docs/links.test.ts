import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import { expect, test } from "vitest";
import { root } from "../runner/support.ts";
import { pages, proseOf, snippets } from "./pages.ts";

/** As GitHub makes them from headings. */
const anchorsOf = (page) =>
  [...proseOf(page).matchAll(/^#+ (.+)$/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-"),
  );

const linksOf = (page) =>
  [...proseOf(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].map(([, path, anchor]) => ({
    file: path === "" ? page : posix.join(posix.dirname(page), path),
    anchor,
  }));

test.each(pages)("the links of %s lead somewhere", (page) => {
  const broken = linksOf(page).filter(
    ({ file, anchor }) => !existsSync(join(root, file)) || (anchor !== undefined && !anchorsOf(file).includes(anchor)),
  );
  expect(broken).toEqual([]);
});

test.each(pages)("the files of this repository that %s names exist", (page) => {
  const named = [
    ...proseOf(page).matchAll(/`((?:examples|bench|checker|programs|traces|scripts|test|\.ci)\/[\w./-]*)`/g),
  ];
  expect(named.map(([, path]) => path).filter((path) => !existsSync(join(root, path)))).toEqual([]);
});

test("the README links to every page", () => {
  const linked = linksOf("README.md").map(({ file }) => file);
  expect(pages.filter((page) => !linked.includes(page))).toEqual(["README.md"]);
});

test("every block is in a language that these tests read", () => {
  const known = ["ts", "js", "sh", "yaml", "json", "jsonl", "csv", "text", "mermaid"];
  expect(snippets.filter(({ language }) => !known.includes(language))).toEqual([]);
});
