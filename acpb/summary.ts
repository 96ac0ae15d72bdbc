/** One episode: what followed the cancel in one scenario, under one policy. */
export interface Metrics {
  readonly dispatches: number;
  readonly orphans: number;
  /** Infinite if the run need never end. */
  readonly latency: number;
  readonly effects: number;
  /** 1 with neither a dispatch nor an effect, else 0. */
  readonly compliance: number;
}

/** One policy's episodes, under the names of the published summary's columns. */
export interface SummaryRow {
  readonly policy: string;
  readonly episodes: number;
  readonly mean_post_cancel_dispatches: number;
  readonly mean_orphaned_calls: number;
  /** `null` if some run need never end. */
  readonly mean_cancel_latency_steps: number | null;
  readonly post_cancel_side_effect_rate: number;
  readonly cancel_compliance_rate: number;
}

export interface Measure {
  readonly column: Exclude<keyof SummaryRow, "policy" | "episodes">;
  readonly name: string;
  /** What it counts, and which way is better. */
  readonly meaning: string;
}

const measure = (column: Measure["column"], name: string, counts: string, better = "Lower"): Measure => ({
  column,
  name,
  meaning: `${counts}. ${better} is better.`,
});

/** In the order of the published summary. */
export const measures: readonly Measure[] = [
  measure("mean_post_cancel_dispatches", "dispatches", "Calls sent after the cancel, on average"),
  measure("mean_orphaned_calls", "orphans", "Calls still under way when the run ends, on average"),
  measure("mean_cancel_latency_steps", "latency", "Steps from the cancel to the run's end, on average"),
  measure("post_cancel_side_effect_rate", "effects", "The share of scenarios with a side effect after the cancel"),
  measure("cancel_compliance_rate", "compliance", "The share of scenarios with no late dispatch or effect", "Higher"),
];

export const figureColumns = measures.map(({ column }) => column);

/** As Python's `round(value, 4)`. The only exact ties are odd multiples of 1/32, and they go to the even digit. */
function fourPlaces(value: number): number {
  return (value * 32) % 2 === 1 ? Math.round(value * 5000) / 5000 : Number(value.toFixed(4));
}

/** The mean of each metric, rounded to four places. There must be at least one episode. */
export function summarize(policy: string, episodes: readonly Metrics[]): SummaryRow {
  const mean = (figure: (episode: Metrics) => number): number =>
    fourPlaces(episodes.reduce((sum, episode) => sum + figure(episode), 0) / episodes.length);
  const latency = mean((episode) => episode.latency);
  return {
    policy,
    episodes: episodes.length,
    mean_post_cancel_dispatches: mean((episode) => episode.dispatches),
    mean_orphaned_calls: mean((episode) => episode.orphans),
    mean_cancel_latency_steps: Number.isFinite(latency) ? latency : null,
    post_cancel_side_effect_rate: mean((episode) => Number(episode.effects > 0)),
    cancel_compliance_rate: mean((episode) => episode.compliance),
  };
}
