import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import { expect, test } from "vitest";
import { root } from "../runner/support.ts";
import { pages, proseOf, snippets, textOf } from "./pages.ts";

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

const besideCode = ["bench/README.md", "examples/field/README.md", "examples/frameworks/README.md"];
const isPacked = (file) => /^(README.md|CHANGELOG.md|docs\/(?!contributing))/.test(file);

test.each([...pages, "CHANGELOG.md", ...besideCode])("the links of %s lead somewhere", (page) => {
  const broken = linksOf(page).filter(
    ({ file, anchor }) => !existsSync(join(root, file)) || (anchor !== undefined && !anchorsOf(file).includes(anchor)),
  );
  expect(broken).toEqual([]);
});

test.each(pages)("the files of this repository that %s names exist", (page) => {
  const named = [
    ...proseOf(page).matchAll(
      /`((?:examples|bench|checker|programs|runner|sandbox|models|statecharts|traces|scripts|test|\.ci)\/[\w./-]*)`/g,
    ),
  ];
  expect(named.map(([, path]) => path).filter((path) => !existsSync(join(root, path)))).toEqual([]);
});

test("the README links to every page that is packed, and those link only to packed files", () => {
  const linked = (page) => linksOf(page).map(({ file }) => file);
  expect(pages.filter((page) => isPacked(page) && !linked("README.md").includes(page))).toEqual(["README.md"]);
  const targets = [...pages, "CHANGELOG.md"].filter(isPacked).flatMap(linked);
  expect(targets.filter((file) => !isPacked(file))).toEqual([]);
});

test("the manual has at most 28,000 words, and the guides for a first user 3,000", () => {
  const words = (files) => files.flatMap((file) => textOf(file).match(/\S+/g)).length;
  expect(words(pages)).toBeLessThanOrEqual(28_000);
  expect(words(["README.md", "docs/applications.md", "docs/fixing.md"])).toBeLessThanOrEqual(3000);
});

test("every block is in a language that these tests read", () => {
  const known = ["ts", "js", "sh", "yaml", "json", "jsonl", "csv", "text"];
  expect(snippets.filter(({ language }) => !known.includes(language))).toEqual([]);
});
