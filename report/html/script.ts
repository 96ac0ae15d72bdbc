import * as address from "./client/address.ts";
import * as charts from "./client/charts.ts";
import * as dom from "./client/dom.ts";
import * as ledger from "./client/ledger.ts";
import * as page from "./client/page.ts";
import * as program from "./client/program.ts";
import * as reveal from "./client/reveal.ts";
import * as stepper from "./client/stepper.ts";

const functionsOf = (...modules: readonly object[]): string => modules.flatMap(Object.values).join("\n");

/** The page's script: the compiled text of the functions in `client/`, and the calls that start them. */
export function scriptOf(withStepper: boolean): string {
  const forPage = `${functionsOf(page)}\n${page.startPage.name}();\n`;
  if (!withStepper) return forPage;
  const start = `document.addEventListener("DOMContentLoaded", ${stepper.startStepper.name});\n`;
  return `${forPage}${functionsOf(dom, address, ledger, program, charts, reveal, stepper)}\n${start}`;
}
