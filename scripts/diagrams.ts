// Draws the three statecharts for the docs from the machines themselves. Run it with `npm run diagrams`.
import { fileURLToPath } from "node:url";
import writeFileAtomic from "write-file-atomic";
import { chartsForDocs } from "./docs-charts.ts";

for (const [name, svg] of await chartsForDocs()) {
  await writeFileAtomic(fileURLToPath(new URL(`../docs/images/${name}.svg`, import.meta.url)), svg);
  console.log(`docs/images/${name}.svg`);
}
