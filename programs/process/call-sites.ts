// Places in the program's source, read from the stack.
const OWN_FOLDER = new URL("..", import.meta.url).pathname;

function isInternal(place: string): boolean {
  return place.includes("node:") || place.includes(OWN_FOLDER) || place.includes(decodeURI(OWN_FOLDER));
}

const isLibrary = (place: string): boolean => place.includes("node_modules");

/** Runs `action` while new errors record this many frames. */
export function withFrames<T>(frames: number, action: () => T): T {
  const limit = Error.stackTraceLimit;
  Error.stackTraceLimit = frames;
  try {
    return action();
  } finally {
    Error.stackTraceLimit = limit;
  }
}

/** " at FILE:LINE:COLUMN" for the innermost frame of the user's code or, failing that, of a library. */
export function origin(stack: string | undefined): string {
  const frames = (stack ?? "")
    .split("\n")
    .flatMap((line) => /^\s+at (?:.*\()?(.+:\d+:\d+)\)?$/.exec(line)?.[1] ?? [])
    .filter((place) => !isInternal(place));
  const place = frames.find((other) => !isLibrary(other)) ?? frames[0];
  return place === undefined ? "" : ` at ${place.replace(/^file:\/\//, "")}`;
}

/** The `origin` of the current stack. */
export function here(): string {
  return origin(withFrames(40, () => new Error()).stack);
}

/**
 * The place that called into stopcheck, unless it is in a library or in Node. With "through Node", the place that
 * called Node counts too. It is cheap, because it reads no source maps.
 */
export function ownCaller(how?: "through Node"): string | undefined {
  const { prepareStackTrace } = Error;
  let place: string | undefined;
  Error.prepareStackTrace = (_, sites) => {
    const site = sites.find((other) => {
      const file = other.getFileName();
      return file && !other.isAsync() && ((!how && file.startsWith("node:")) || !isInternal(file));
    });
    place = site && `${site.getFileName()}:${site.getLineNumber()}:${site.getColumnNumber()}`;
  };
  void withFrames(how ? 30 : 10, () => new Error()).stack;
  Error.prepareStackTrace = prepareStackTrace;
  return place === undefined || isInternal(place) || isLibrary(place) ? undefined : place;
}
