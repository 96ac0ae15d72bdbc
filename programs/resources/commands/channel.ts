// The channel for messages between a parent and its child, as `fork` makes one.
import type { ChildProcess } from "node:child_process";
import type { EventEmitter } from "node:events";
import { deserialize, serialize } from "node:v8";
import type { Command } from "./command.ts";
import type { Started } from "./started.ts";

type Side = EventEmitter & { connected?: boolean };

const nothing = (): void => {};

/** Gives `members` those that each side of a channel has. `send` and `disconnect` get the news across. */
function equip(
  members: object,
  side: Side,
  isAdvanced: boolean,
  send: (message: unknown) => void,
  disconnect: () => void,
): void {
  Object.assign(members, {
    connected: true,
    channel: { ref: nothing, unref: nothing, refCounted: nothing, unrefCounted: nothing },
    disconnect,
    send(message: unknown, ...rest: unknown[]): boolean | undefined {
      const done = rest.find((arg) => typeof arg === "function") as ((error: Error | null) => void) | undefined;
      const { connected } = side;
      if (connected) send(isAdvanced ? deserialize(serialize(message)) : JSON.parse(JSON.stringify(message)));
      const error = connected ? null : Object.assign(new Error("Channel closed"), { code: "ERR_IPC_CHANNEL_CLOSED" });
      process.nextTick(() => (done ? done(error) : error && side.emit("error", error)));
      return connected;
    },
  });
}

export function hangUp(side: Side): void {
  if (!side.connected) return;
  Object.assign(side, { connected: false, channel: null });
  process.nextTick(() => side.emit("disconnect"));
}

/** For a child that does not run. It answers nothing. */
export function connectToNothing(child: ChildProcess, sawMessage: () => void): void {
  equip(child, child, false, sawMessage, () => hangUp(child));
}

export function connect(child: ChildProcess, command: Command, started: Started, isAdvanced: boolean): void {
  const { main } = started;
  const own: EventEmitter = process;
  // As in Node, messages wait for the first listener.
  const inbox: unknown[] = [];
  const flush = (): void => {
    while (inbox.length > 0 && own.listenerCount("message") > 0) own.emit("message", inbox.shift());
  };
  const toChild = (message: unknown): void => {
    inbox.push(message);
    started.soon(flush);
  };
  const toParent = (action: () => void): void => void command.underWay.push(() => command.link.parent.inside(action));
  const fromParent = (): void => {
    hangUp(child);
    started.soon(() => hangUp(own));
  };
  const fromChild = (): void => {
    hangUp(own);
    toParent(() => hangUp(child));
  };
  const send = (message: unknown): void => void (main.alive && toParent(() => child.emit("message", message)));
  equip(child, child, isAdvanced, toChild, fromParent);
  equip(main.members, own, isAdvanced, send, fromChild);
  main.run(() => own.on("newListener", () => started.soon(flush)));
  main.holds.add(
    () =>
      main.members.connected === true &&
      command.link.parent.alive &&
      ["message", "disconnect"].some((event) => main.listensFor(event)),
  );
}
