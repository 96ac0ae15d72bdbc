import * as address from "./client/address.ts";
import * as charts from "./client/charts.ts";
import * as choices from "./client/choices.ts";
import * as dom from "./client/dom.ts";
import * as ledger from "./client/ledger.ts";
import * as page from "./client/page.ts";
import * as program from "./client/program.ts";
import * as reveal from "./client/reveal.ts";
import * as stepper from "./client/stepper.ts";

const functions = [dom, address, ledger, program, charts, choices, reveal, stepper, page].flatMap(Object.values);

/** The page's script: the compiled text of the functions in `client/`, and the call that starts them. */
export const script = `${functions.join("\n")}\n${page.startPage.name}();\n`;
