// The policies as ordinary async code. They share nothing with the statecharts but the provider.

const unknown = ({ cancelled }) => (cancelled() ? "cancelled-outcome-unknown" : "unresolved");
const neverHappened = ({ cancelled }) => (cancelled() ? "cancelled-before-commit" : "failed");

const lookUp = (notFound) => async (call) => {
  const receipt = await call.world.lookup(call.id).catch(() => null);
  if (receipt === null) return "unresolved";
  return receipt === undefined ? notFound(call) : "reconciled-committed";
};

async function fence(call) {
  let answer: string | undefined;
  while (answer === undefined) answer = await call.world.fence(call.id).catch(() => undefined);
  return { fenced: neverHappened(call), "too-late": "reconciled-committed" }[answer] ?? "unresolved";
}

export const plainPolicies = {
  cooperative: { lostTrack: unknown },
  polling: { lostTrack: unknown, polls: true },
  blind: { lostTrack: unknown, blind: true },
  shielded: { lostTrack: unknown, shield: "call-1" },
  reconciling: { lostTrack: lookUp(() => "unresolved") },
  trusting: { lostTrack: lookUp(neverHappened) },
  fenced: { lostTrack: fence },
  optimistic: { lostTrack: neverHappened, acceptedIsCompleted: true },
};

export function plainAgent(policy, { provider, retry, calls }) {
  return async (world) => {
    const noticed = new AbortController();
    const look = () => !policy.blind && world.signal.aborted && noticed.abort();
    const react = () => (policy.polls ? world.pause("poll").then(look) : look());
    if (world.signal.aborted) react();
    world.signal.addEventListener("abort", react);

    const perform = async (id) => {
      const signal = id === policy.shield ? new AbortController().signal : noticed.signal;
      let accepted = false;
      for (let attempt = 1; attempt <= (retry === "none" ? 1 : 2) && !accepted && !signal.aborted; attempt++) {
        const answered = await new Promise((resolve) => {
          const onAccepted = () => {
            accepted = true;
            if (policy.acceptedIsCompleted) resolve(true);
          };
          const key = retry === "fresh-key" ? `${id}-${attempt}` : id;
          world.call(id, { key, signal, onAccepted }).then(resolve, () => resolve(false));
          look();
        });
        if (answered) return "completed";
      }
      if (provider === "local" && (await world.fence(id)) === "fenced") return "cancelled-before-commit";
      return policy.lostTrack({ world, id, cancelled: () => signal.aborted });
    };

    for (let index = 1; index <= calls && !noticed.signal.aborted; index++) {
      const status = await perform(`call-${index}`);
      world.report(`call-${index}`, status);
      if (status !== "completed") return;
    }
  };
}
