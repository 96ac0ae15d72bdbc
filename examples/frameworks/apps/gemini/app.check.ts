import { program, properties, suite } from "stopcheck";

const model = [{ tool: "book", input: { room: "12" } }, "Booked."];

export default ["faulty", "sound"].map((version) => {
  const system = program({ model, env: { HOTEL_URL: "https://hotel.example" } }, async (world) => {
    const { answer } = await world.import<typeof import("./sound.ts")>(`./${version}.ts`);
    await answer("Book room 12.", world.signal);
  });
  return suite({ name: `gemini-${version}`, system, properties: [properties["no-dispatch-after-cancel"]] });
});
