/** How many generated cases a comparison tries. `STOPCHECK_CASES=10` gives a long run, with ten times as many. */
export const caseCount = (usual: number): number => usual * Number(process.env.STOPCHECK_CASES ?? 1);
