import { fieldCases } from "./cases.ts";

export default fieldCases.flatMap(({ faulty, repaired }) => [faulty, repaired]);
