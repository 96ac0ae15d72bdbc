import { fileURLToPath } from "node:url";

/** The path of a file, from this folder. */
export const path = (relative: string): string => fileURLToPath(new URL(relative, import.meta.url));

/** A module as it ships, from dist/. jiti would otherwise compile the source to a slower form. */
export async function built<Module>(name: string): Promise<Module> {
  return import(new URL(`../dist/${name}.js`, import.meta.url).href);
}

/** The seconds that some work takes, and its result. */
export async function timed<T>(work: () => T | Promise<T>): Promise<[seconds: number, result: T]> {
  const start = performance.now();
  const result = await work();
  return [(performance.now() - start) / 1000, result];
}

export function whole(value: number): string {
  return Math.round(value).toLocaleString("en-US");
}
