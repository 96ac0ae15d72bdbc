// What a file's tsconfig.json says about how it compiles.
import { createRequire } from "node:module";
import { dirname } from "node:path";
import type { TsConfigJson } from "get-tsconfig";
import type { JSXOptions } from "jiti";

const tsconfigs = new Map<string, unknown>();

export function compilerOptions(path: string): TsConfigJson.CompilerOptions {
  const { getTsconfig }: typeof import("get-tsconfig") = createRequire(import.meta.url)("get-tsconfig");
  try {
    return getTsconfig(dirname(path), "tsconfig.json", tsconfigs)?.config.compilerOptions ?? {};
  } catch {
    // As for a suite file, a tsconfig.json that cannot be read is left out.
    return {};
  }
}

export function jsxOptions({
  jsx,
  jsxFactory,
  jsxFragmentFactory,
  jsxImportSource,
}: TsConfigJson.CompilerOptions): JSXOptions {
  return jsx === "react" || (jsx === undefined && jsxImportSource === undefined)
    ? { runtime: "classic", pragma: jsxFactory, pragmaFrag: jsxFragmentFactory }
    : { runtime: "automatic", importSource: jsxImportSource };
}
