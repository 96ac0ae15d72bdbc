const resets = new Set<() => void>();

/** For adapters: `reset` clears a framework's module state before each execution. It sees the real clock. */
export function beforeEachRun(reset: () => void): void {
  resets.add(reset);
}

export function runResets(): void {
  for (const reset of resets) reset();
}
