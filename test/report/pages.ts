import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { stopcheck } from "../cli/run.ts";
import { bin, suiteFile } from "../runner/support.ts";

export const agentSource = [
  "export async function pay(world) {",
  "  // </script><img src=x onerror=alert(1)>",
  "  await new Promise((resolve) => setTimeout(resolve, 500)); // <b>&amp;</b>",
  '  await world.call("charge");',
  "}",
];

const events = [
  ...["dispatch", "commit"].map((type) => ({ run: "good", type, call: "charge" })),
  ...["end", "complete"].map((type) => ({ run: "good", type })),
  { run: "bad", type: "cancel" },
  { run: "bad", type: "dispatch", call: "charge" },
  { run: "bad", type: "end" },
];

function once<T>(make: () => T): () => T {
  let made: T | undefined;
  return () => (made ??= make());
}

/** The pages that the command line writes in a project. Each is made once, when a test first asks for it. */
export function pagesIn(folder: string) {
  const run = async (args: string[], input?: string) => {
    const { stdout } = await stopcheck(folder, [...args, "--html", "out.html"], input);
    return { printed: stdout, html: readFileSync(join(folder, "out.html"), "utf8") };
  };
  const each = (flag: string, ...names: string[]) => names.flatMap((name) => [flag, name]);
  return {
    program: once(async () => {
      const property = 'properties["no-dispatch-after-cancel"]';
      const suite = suiteFile("the shop's agent", "program({}, pay)", property, 'import { pay } from "./agent.mjs";');
      const files = { "package.json": "{}", "agent.mjs": agentSource.join("\r\n"), "my shop.check.mjs": suite };
      for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
      mkdirSync(join(folder, "node_modules/.bin"), { recursive: true });
      symlinkSync(bin, join(folder, "node_modules/.bin/stopcheck"));
      return (await run(["check", "--seed", "a", "--search", "exhaustive", "--full-source"])).html;
    }),
    matrix: once(() =>
      run([
        ...["matrix", "--short", "--workers", "1"],
        ...each("--policy", "optimistic", "cooperative", "fenced"),
        ...each("--provider", "local", "plain", "fencing"),
        ...each("--property", "known-outcome", "honest-status"),
      ]),
    ),
    trace: once(async () => (await run(["trace", "-"], events.map((event) => JSON.stringify(event)).join("\n"))).html),
  };
}
