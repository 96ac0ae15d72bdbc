/** A `stopcheck` command as the user can paste it. Someone who started us through npm has no `stopcheck` on the path. */
export function pasteable(line: string): string {
  return process.env.npm_execpath ? `npx ${line}` : line;
}
