import { connect, createServer } from "node:net";
import { text } from "node:stream/consumers";
import { always, type World } from "stopcheck";
import { fieldCase } from "./field-case.ts";

/** One agent sends another a message, and sends it again if the socket closes with no acknowledgement. */
async function message({ effect, mark }: World, remembersIds: boolean): Promise<void> {
  const seen = new Set<string>();
  createServer((socket) => {
    socket.on("error", () => {});
    socket.on("data", (data) => {
      const { id, body } = JSON.parse(String(data));
      if (!remembersIds || !seen.has(id)) {
        effect("inbox");
        mark(body);
      }
      seen.add(id);
      socket.end("ack");
    });
  }).listen("/run/peer.sock");
  const send = (): Promise<string> =>
    text(connect("/run/peer.sock").end(JSON.stringify({ id: "m1", body: "Deploy." })));
  await send().catch(send);
}

/** A socket closes before its acknowledgement, and the message is sent again. */
export default fieldCase({
  name: "ack-lost",
  report: "PrimeIntellect-ai/prime-agent#1700",
  property: always("received-once", ({ marks }) => marks.length <= 1),
  options: { drop: 1 },
  faulty: (world) => message(world, false),
  repaired: (world) => message(world, true),
});
