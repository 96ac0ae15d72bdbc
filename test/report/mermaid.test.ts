import mermaid from "mermaid";
import { expect, test } from "vitest";
import { toMermaid, toMermaidMarkdown } from "../../report/mermaid.ts";
import { hostile, hostileNames, stormy } from "./support.ts";

async function parsed(text: string) {
  await mermaid.parse(text);
  const { db } = await mermaid.mermaidAPI.getDiagramFromText(text);
  return { actors: [...db.getActors().values()], statements: db.getMessages() };
}

test("the parser refuses a name that is not escaped, so these tests can fail", async () => {
  await expect(parsed(`sequenceDiagram\n  a->>b: ${hostileNames[0]}\n`)).rejects.toThrow(/Parse error/);
});

test("the cancel, the fates of messages and the violation are all marked", async () => {
  const text = toMermaid(await stormy());
  expect((await parsed(text)).actors.map(({ description }) => description)).toEqual(["agent", "tool", "provider"]);
  expect(text).toMatch(/p2--xp3: request .* \(lost, sent at 1\)/);
  expect(text).toMatch(/Note over p1,p3: CANCEL\n.*4\. is told to stop/);
  expect(text).toMatch(/p2--\)p3: request .* \(copy, late, sent at 3\)/);
  expect(text).toMatch(/rect .*\n.*6\. commits call-1.*\n {2}end/);
});

test.each([0, 5, 6])("a run that loops from index %i parses", async (loop) => {
  const text = toMermaid({ ...(await stormy()), loop });
  await parsed(text);
  expect(text.includes("loop for ever")).toBe(loop < 6);
});

test("a violation at the very start parses", async () => {
  const { statements } = await parsed(toMermaid({ ...(await stormy()), lanes: [], steps: [], scenes: [] }));
  expect(statements).toHaveLength(1);
});

test.each(hostileNames)("the name %j adds no syntax", async (name) => {
  const [ours, plain] = [await parsed(toMermaid(await hostile(name))), await parsed(toMermaid(await hostile("x")))];
  const shape = ({ actors, statements }) => [actors.length, statements.map(({ from, to, type }) => [from, to, type])];
  expect(shape(ours)).toEqual(shape(plain));
});

test("in Markdown, a name can neither close a fence nor become a tag", async () => {
  const page = toMermaidMarkdown([await hostile("\n```\n<b>x</b>"), await stormy()]);
  expect(page.match(/```/g)).toHaveLength(4);
  expect(page).not.toContain("<b>");
});
