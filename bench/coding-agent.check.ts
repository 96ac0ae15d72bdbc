import { program, programProperties, properties, suite } from "stopcheck";

const calls = [
  { tool: "bash", input: { command: "make deploy" } },
  { tool: "write", input: { path: "notes.md", text: "Deployed." } },
  { tool: "write", input: { path: "todo.md", text: "Nothing." } },
];

export default suite({
  name: "coding-agent",
  system: program({ model: [calls] }, async (world) => {
    const { work } = await world.import<typeof import("./coding-agent.ts")>("./coding-agent.ts");
    await work("Ship it.", world.signal);
  }),
  properties: [
    ...(["no-dispatch-after-cancel", "no-duplicate-effects", "no-orphans", "settles"] as const).map(
      (name) => properties[name],
    ),
    programProperties["stops-promptly"],
    programProperties["no-leaks"],
  ],
});
