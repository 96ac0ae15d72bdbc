import { twoPhase } from "./two-phase.ts";

// The first three have 288, 8,832 and 50,816 states. With symmetry, 8 resource managers need only 1,461.
export default [twoPhase(3), twoPhase(5), twoPhase(6), twoPhase(8, { symmetry: true })];
