// Random statecharts, for comparing the engine with references.
import fc from "fast-check";
import {
  assign,
  cancel,
  createMachine,
  emit,
  enqueueActions,
  fromCallback,
  fromEventObservable,
  fromObservable,
  fromPromise,
  fromTransition,
  raise,
  sendParent,
  sendTo,
  stopChild,
} from "xstate";

const EVENTS = ["a", "b", "c"];

class Builder {
  #delay = 0;
  #invoked = false;
  #sources = ["socket", "values", "events"];

  constructor(random, peers, { timers, children, emitters }) {
    Object.assign(this, { random, peers, timers, children, emitters });
  }

  chance = (percent) => this.random.nextInt(1, 100) <= percent;
  pick = (items) => items[this.random.nextInt(0, items.length - 1)];
  // Each timer has a delay of its own, in no particular order, by which the reference finds it.
  delay = () => ((++this.#delay * 37) % 101) + 1;

  /** `quiet` leaves out actions that raise or send, so that steps end and the network stays small. */
  action(quiet) {
    const count = assign({ n: ({ context }) => (context.n + 1) % 3 });
    const local = [count, assign({ n: ({ context }) => (context.n * 2) % 3 }), emit({ type: "noted" })];
    if (quiet) return this.pick(local);
    const peer = this.pick(this.peers);
    const event = { type: this.pick(EVENTS) };
    const delay = this.delay();
    const send = (options) =>
      enqueueActions(({ context, enqueue, system }) => {
        if (context.sent >= 2) return;
        enqueue.assign({ sent: context.sent + 1 });
        enqueue.sendTo(system.get(peer), options ? { type: `late${delay}` } : event, options);
      });
    const timed = [
      send({ delay, id: "later" }),
      raise({ type: `late${delay}` }, { delay, id: "later" }),
      cancel("later"),
    ];
    const family = [
      sendTo("kid", { type: "poke" }),
      stopChild("spawned"),
      enqueueActions(
        ({ enqueue, self }) => !self.getSnapshot().children.spawned && enqueue.spawnChild("child", { id: "spawned" }),
      ),
    ];
    return this.pick([
      ...local,
      send(),
      send(),
      send(),
      raise({ type: "inner" }),
      ...(this.timers ? timed : []),
      ...(this.children ? family : []),
      ...(this.emitters ? [sendTo("tally", event)] : []),
    ]);
  }

  transition(targets, quiet = false) {
    const wanted = this.random.nextInt(0, 2);
    return {
      ...(this.chance(80) && { target: this.pick(targets), reenter: this.chance(30) }),
      ...(this.chance(25) && { guard: ({ context }) => context.n !== wanted }),
      actions: this.chance(70) ? [this.action(quiet)] : [],
    };
  }

  compound(depth) {
    const names = ["x", "y", "z"].slice(0, this.random.nextInt(2, 3));
    const states = Object.fromEntries(
      names.map((name, index) => [name, index === 2 && this.chance(30) ? { type: "final" } : this.node(depth + 1)]),
    );
    const targets = [...names, ...names.filter((name) => states[name].states?.h).map((name) => `${name}.h`)];
    for (const [index, name] of names.entries())
      if (states[name].type !== "final") this.furnish(states[name], targets, names.slice(index + 1));
    if (depth > 0 && this.chance(50)) states.h = { type: "history", history: this.pick(["shallow", "deep"]) };
    return { initial: "x", states };
  }

  node(depth) {
    if (depth > 1 || this.chance(55)) return {};
    return this.chance(35)
      ? { type: "parallel", states: { p: this.compound(depth), q: this.compound(depth) } }
      : this.compound(depth);
  }

  furnish(state, targets, later) {
    state.on = Object.fromEntries(
      EVENTS.filter(() => this.chance(60)).map((type) => [type, [this.transition(targets), this.transition(targets)]]),
    );
    for (const type of ["inner", "*"]) if (this.chance(20)) state.on[type] = this.transition(targets, true);
    // A wildcard that takes done events could re-enter the final state for ever.
    if (state.on["*"]) state.on["*"].guard = ({ event }) => /^(late|kid)/.test(event.type);
    if (this.chance(30)) state.entry = this.action(true);
    if (this.chance(20)) state.exit = this.action(true);
    if (later.length > 0 && this.chance(15))
      state.always = { guard: ({ context }) => context.n === 2, target: this.pick(later), actions: this.action(true) };
    if (later.length > 0 && state.states && this.chance(50)) state.onDone = this.pick(later);
    if (this.timers && this.chance(40))
      state.after = { [this.delay()]: this.transition(targets), [this.delay()]: this.transition(targets) };
    if (this.children && !this.#invoked && this.chance(40)) {
      this.#invoked = true;
      state.invoke = {
        src: "work",
        onDone: { ...this.transition(targets), actions: assign({ n: ({ event }) => event.output }) },
        onError: { target: this.pick(targets) },
      };
    } else if (this.emitters && this.#sources.length > 0 && this.chance(50)) {
      const [src] = this.#sources.splice(this.random.nextInt(0, this.#sources.length - 1), 1);
      const onSnapshot = { actions: assign({ n: ({ context, event }) => event.snapshot.context ?? context.n }) };
      state.invoke = { src, onSnapshot, onDone: this.transition(targets), onError: { target: this.pick(targets) } };
    }
  }

  machine() {
    const child = createMachine({
      initial: "idle",
      states: {
        idle: { on: { poke: { target: "busy", actions: sendParent({ type: "kid" }) } }, after: { 200: "busy" } },
        busy: { on: { poke: "idle" } },
      },
    });
    const spawned = createMachine({
      initial: "young",
      states: { young: { after: { 300: "old" } }, old: { type: "final", entry: sendParent({ type: "kid" }) } },
    });
    const tally = fromTransition((sum, { type }) => (sum + EVENTS.indexOf(type) + 1) % 3, 0);
    const onSnapshot = { actions: assign({ n: ({ event }) => event.snapshot.context }) };
    const invoke = [
      this.children && { id: "kid", src: child },
      this.emitters && { id: "tally", src: tally, onSnapshot },
    ].filter(Boolean);
    return createMachine(
      { context: { n: 0, sent: 0 }, invoke, ...this.compound(0) },
      {
        actors: {
          child: spawned,
          work: fromPromise(never),
          socket: fromCallback(never),
          values: fromObservable(never),
          events: fromEventObservable(never),
        },
      },
    );
  }
}

function never() {
  throw new Error("The engine must not run promises, callbacks or observables.");
}

class Systems extends fc.Arbitrary {
  constructor(build) {
    super();
    this.build = build;
  }
  generate = (random) => new fc.Value(this.build(random), undefined);
  canShrinkWithoutContext = () => false;
  shrink = () => fc.Stream.nil();
}

const networks = [
  {},
  { ordered: true },
  { drop: 1 },
  { duplicate: 1 },
  { duplicate: "unbounded" },
  { ordered: true, drop: 1, duplicate: 1 },
];
const endings = [{ output: undefined }, { error: "no" }];
const someInputs = (builder) =>
  EVENTS.filter(() => builder.chance(50)).map((type) => ({ event: { type }, fair: builder.chance(70) }));

/** Options for `statecharts`: two actors that talk to each other. */
export const pairs = (features = {}) =>
  new Systems((random) => {
    const [left, right] = [new Builder(random, ["right"], features), new Builder(random, ["left"], features)];
    return {
      actors: { left: left.machine(), right: right.machine() },
      inputs: { left: [{ event: { type: "a" }, fair: true }, ...someInputs(left).slice(1)], right: someInputs(right) },
      outcomes: { work: [{ output: 1 }, { output: 2 }, { error: "no" }], values: endings, events: endings },
      emits: { socket: [{ type: "a" }, { type: "b" }], values: [1, 2], events: [{ type: "c" }] },
      network: left.pick(networks),
    };
  });

/** Options for `statecharts`: three equal workers, and a hub that remembers and answers the last one to call. */
export const stars = new Systems((random) => {
  const workers = ["w0", "w1", "w2"];
  const builder = new Builder(random, ["hub"], {});
  const states = ["x", "y", "z"];
  const call = sendTo(
    ({ system }) => system.get("hub"),
    ({ context }) => ({ type: "call", from: context.id }),
  );
  const worker = createMachine({
    context: ({ input }) => input,
    initial: "new",
    states: {
      new: { on: { a: { target: "x", actions: call } } },
      ...Object.fromEntries(
        states.map((state) => [state, { on: { b: builder.pick(states), answer: builder.pick(states) } }]),
      ),
    },
  });
  const remember = builder.pick([
    (seen, from) => [...seen, from].slice(-2),
    (seen, from) => [...new Set([...seen, from])].sort(),
  ]);
  const hub = createMachine({
    context: { seen: [] },
    on: {
      call: {
        actions: enqueueActions(({ context, event, enqueue, system }) => {
          enqueue.assign({ seen: remember(context.seen, event.from) });
          if (context.seen.length < 2) enqueue.sendTo(system.get(event.from), { type: "answer" });
        }),
      },
    },
  });
  return {
    actors: { hub, ...Object.fromEntries(workers.map((id) => [id, { machine: worker, input: { id } }])) },
    inputs: Object.fromEntries(workers.map((id) => [id, [{ type: "a" }, { type: "b" }]])),
    network: builder.pick(networks.slice(0, 5)),
  };
});
