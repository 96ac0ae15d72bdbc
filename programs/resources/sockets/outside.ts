// A connection to something outside the run. Its first bytes say which resource serves it. Any other is refused.
import { stackHere } from "../../../sandbox/call-sites.ts";
import type { Address } from "../../../sandbox/network/addresses.ts";
import type { Port } from "../port.ts";
import type { Protocol, Served } from "../protocol.ts";
import type { End } from "./end.ts";

/** These only name what is refused. */
const BY_PORT: Readonly<Record<number, string>> = {
  1433: "SQL Server",
  3306: "MySQL",
  4222: "NATS",
  5672: "AMQP",
  6379: "Redis",
  9092: "Kafka",
  11211: "Memcached",
  27017: "MongoDB",
};

const MONGO_OPCODES = [2004, 2013];

function nameOf({ port }: Address, first: Buffer = Buffer.alloc(0)): string {
  if (/^\*\d+\r\n\$/.test(first.toString("latin1", 0, 10))) return "Redis";
  if (first.length >= 16 && MONGO_OPCODES.includes(first.readInt32LE(12))) return "MongoDB";
  return BY_PORT[Number(port)] ?? "a protocol of its own on a socket";
}

/** `closed` is called when the program closes a connection that is served. */
export function connectOutside(
  port: Port,
  address: Address,
  end: End,
  fail: (error: Error) => void,
  closed: () => void,
): void {
  const where = stackHere();
  const refuse = (first?: Buffer): void => fail(port.process.refuseProtocol(nameOf(address, first), where));
  // With some protocols the server speaks first, and the client would wait for ever. A client that does may take one turn.
  let silence = setImmediate(() => {
    silence = setImmediate(refuse);
  });
  let served: Served | undefined;
  const close = (): void => {
    clearImmediate(silence);
    if (served && !port.process.closed) {
      served.closed();
      closed();
    }
    served = undefined;
  };
  end.far = {
    data(bytes) {
      clearImmediate(silence);
      // A driver may send the rest of a statement when its first part is answered.
      end.hear = end.parent.fromHere();
      const client = { write: (answer: Uint8Array) => soon(answer), end: () => soon(null) };
      served ??= (port.process.application.protocols as Protocol[])
        .find((protocol) => protocol.recognises(bytes))
        ?.accept(client);
      served ? served.data(bytes) : refuse(bytes);
    },
    end() {
      close();
      soon(null);
    },
    close,
  };
  // A client expects no answer within its own call of `write`.
  const soon = (bytes: Uint8Array | null): void => end.parent.inside(() => process.nextTick(() => end.receive(bytes)));
}
