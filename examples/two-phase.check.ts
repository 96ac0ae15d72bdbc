import { twoPhase } from "./two-phase.ts";

// 288, 8,832 and 50,816 states; with symmetry, 8 resource managers take fewer than 5 do without.
export default [twoPhase(3), twoPhase(5), twoPhase(6), twoPhase(8, { symmetry: true })];
