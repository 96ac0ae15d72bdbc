// A module that runs as a program. It may listen, speak MCP, or take its task from its input or its arguments.
import { dirname } from "node:path";
import { questionOf } from "../approval.ts";
import { type Draft, follower, type Shape, type Stop, type Tried, type Writer, withEdit } from "../draft.ts";
import { TEXT } from "../samples.ts";
import { codeOf, type Edit, entriesOf, quoted, type Value } from "../values.ts";
import { maySpeakMcp, mcpOver } from "./mcp.ts";
import { probeOf } from "./routes.ts";
import { matchesIn, specifierOf } from "./source.ts";

const TAKES_TASK = /^(-p|--(prompt|print|message|task|query|input|exec))$/;
const SKIPS_QUESTIONS = /yolo|^--yes$|approve|skip-perm|^--allow|trust|danger|non-?interactive|headless|plain|no-tui/;

/** `flags` has each flag under its own name, and `task` the arguments that follow them. */
function start(write: Writer, { file, values }: Draft): string {
  const args = [values.command, ...entriesOf(values.flags).map(([, flag]) => flag), values.task].filter(Boolean);
  const given = { args: args.length > 0 ? args : undefined, terminal: values.terminal };
  const options = entriesOf(given).length > 0 ? `, ${codeOf(given)}` : "";
  return write.shown("program", `world.start(${specifierOf(file, dirname(file))}${options})`);
}

function startedAndIdle(write: Writer, draft: Draft): string[] {
  return [`const [main] = await world.setup(() => Promise.all([${start(write, draft)}, world.idle()]));`];
}

const flagsIn = (tried: Tried): string[] => matchesIn(tried, /(?<=["'`]|, )(--?[a-z][a-z-]*)(?=["'` ,])/g);

function editsOf(tried: Tried): Edit[] {
  const flags = flagsIn(tried).filter((flag) => SKIPS_QUESTIONS.test(flag));
  const edits = flags.map((flag) => [["flags", flag], quoted(flag)] as const);
  const commands = matchesIn(tried, /(?:\.command\(\s*|(?:args|argv)\[\d\] === )["'`]([a-z][\w-]*)/g);
  const subcommands = tried.seen.replies > 0 ? [] : commands.map((name): Edit => [[["command"], quoted(name)]]);
  return [...edits.map((edit) => [edit]), edits, ...subcommands];
}

const interrupt = ({ draft }: Tried): Stop[] => [{ draft: { ...draft, stop: 'main.kill("SIGINT")' }, isMeant: true }];

/** At a terminal, `readline` takes Ctrl-C as a key, and tells its own listeners. */
function ctrlC({ draft }: Tried): Stop {
  return { draft: { ...withEdit(draft, [[["terminal"], "true"]]), stop: 'main.stdin.write("\\x03")' }, isMeant: false };
}

const withArguments: Shape = {
  label: "the program, with the message as an argument",
  weight: 3,
  isOneShot: true,
  statements: (write, draft) => ({
    setUp: [`const main = ${start(write, draft)};`],
    send: ["main.stdin.end();", "await main.exited;"],
  }),
  edits(tried) {
    const flags = flagsIn(tried).filter((flag) => TAKES_TASK.test(flag));
    const tasks: Value[] = tried.seen.heard.first ? [] : [...flags, "run"].map((flag) => `${quoted(flag)}, ${TEXT}`);
    return [...tasks.map((task): Edit => [[["task"], task]]), ...editsOf(tried)];
  },
  stops: interrupt,
};

/** Starts the module, and types a line. One that turns out to be another kind of program has followers. */
export const mainProgram: Shape = {
  label: "the program, with the message as its input",
  weight: 4,
  statements(write, draft) {
    const { question } = draft.values;
    const agreeing = [
      "// It asks before it acts. The user agrees, until the stop.",
      `const agree = (output: unknown) => String(output).includes(${question}) && main.stdin.write("y\\n");`,
      'main.stdout.on("data", agree);',
    ];
    return {
      setUp: [...startedAndIdle(write, draft), ...(question ? agreeing : [])],
      send: ['main.stdin.write(text + "\\n");', "await world.idle();"],
      onStop: question && 'main.stdout.off("data", agree)',
    };
  },
  edits(tried) {
    const question = questionOf(tried);
    return tried.seen.port ? [] : [...(question ? [[[["question"], question]] as const] : []), ...editsOf(tried)];
  },
  stops: (tried) => [...interrupt(tried), ctrlC(tried)],
  followers(tried) {
    const { draft, seen } = tried;
    const server = { label: "the program", setUp: startedAndIdle };
    if (seen.port) return [follower(draft, probeOf({ ...server, port: seen.port }))];
    const readsArguments = matchesIn(tried, /argv|parseArgs|\.parse(?:Async)?\(\)|meow|citty/g).length > 0;
    // A script that does its work as it starts takes no arguments, and cannot be started within set-up.
    const isScript = readsArguments || seen.heard.any;
    return [
      ...(maySpeakMcp(tried) ? [follower(draft, mcpOver(server))] : []),
      ...(isScript ? [follower(draft, withArguments, { task: TEXT })] : []),
    ];
  },
};
