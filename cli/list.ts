import type { Command } from "commander";
import { providers } from "../models/providers.ts";
import { namedPolicies } from "../policies/all.ts";
import { properties } from "../properties/all.ts";
import { table } from "../report/table.ts";
import { colorsFor } from "../report/terminal.ts";

export function register(program: Command): void {
  program
    .command("list")
    .description("Shows the built-in policies, providers and properties.")
    .action(() => {
      const { bold } = colorsFor(process.stdout);
      const sections: Record<string, (readonly [string, { readonly description?: string }])[]> = {
        Policies: [...namedPolicies],
        Providers: Object.entries(providers),
        Properties: Object.entries(properties),
      };
      const blocks = Object.entries(sections).map(([title, entries]) => {
        const rows = entries.map(([name, { description = "" }]) => [`  ${name}`, description]);
        return [bold(title), ...table(rows)].join("\n");
      });
      process.stdout.write(`${blocks.join("\n\n")}\n`);
    });
}
