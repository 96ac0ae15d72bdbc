import type { AnyMachineSnapshot } from "xstate";
import { applicable, blindSpot, bound, type Caveat, guess } from "../../checker/caveat.ts";
import { userCodeOf } from "../../checker/guard.ts";
import type { Property } from "../../checker/property.ts";
import type { Hop, Scene } from "../../checker/scene.ts";
import type { Quotient, Space, State } from "../../checker/space.ts";
import { type Path, type Step, type StepName, stepId } from "../../checker/step.ts";
import { memo } from "../../checker/support/memo.ts";
import type { Display, Point, Scheduler, Session, System } from "../../checker/system.ts";
import { chartsAmong } from "../actors/actor-tree.ts";
import { activeStateIds } from "../actors/internals.ts";
import { plain } from "../actors/plain.ts";
import { declarationKey, isSilent } from "../actors/spontaneous.ts";
import { Composition } from "./composition.ts";
import { coverageOf, MachineNames } from "./diagnostics/coverage.ts";
import { growthOf } from "./diagnostics/growth.ts";
import { misreadField, warningsOf } from "./diagnostics/warnings.ts";
import { ActorFailed } from "./failure.ts";
import { firstFailure } from "./first-failure.ts";
import type { Message } from "./network.ts";
import { at, type Move } from "./part.ts";
import { Constraint } from "./predicates/constraint.ts";
import { PredicateCache, viewOf } from "./predicates/predicate-cache.ts";
import { isReused, reusedAlong, reuseReason } from "./predicates/remembered-ids.ts";
import { StepCache } from "./predicates/step-cache.ts";
import { slotMoves } from "./slot-moves.ts";
import { ActorSymmetry } from "./symmetry/symmetry.ts";
import type { StepRecord, Wiring } from "./wiring.ts";

/** Real XState machines and a faulty network as one system with named steps. */
export function compose<V>(wiring: Wiring<V>, quotientOf?: (composition: Composition) => Quotient<V>): System<V> {
  return { open: () => new ComposedSession(wiring, quotientOf) };
}

const dataOf = ({ value, context }: AnyMachineSnapshot, typed: boolean): unknown =>
  plain({ state: value, context }, typed);

class ComposedSession<V> implements Session<V> {
  readonly display: Display;
  readonly space: Space<V>;
  readonly #wiring: Wiring<V>;
  readonly #composition: Composition;
  readonly #symmetry: ActorSymmetry<V> | undefined;
  readonly #constraint: Constraint<V> | undefined;
  readonly #names = new MachineNames();
  readonly #caches = new Map<Property<V>, PredicateCache<V>>();
  readonly #stepCaches = new Map<Property<V>, StepCache<V>>();

  constructor(wiring: Wiring<V>, quotientOf: ((composition: Composition) => Quotient<V>) | undefined) {
    const composition = new Composition(wiring);
    const { actors, service } = composition;
    this.display = {
      lanes: wiring.lanes,
      machines: () => ({ ...wiring.service?.machines(), ...this.#names.all() }),
      coverage: () => this.#coverage(),
    };
    this.#wiring = wiring;
    this.#composition = composition;
    const constraint = wiring.constraint && new Constraint(composition, wiring.constraint);
    this.#constraint = constraint;
    // A constraint may single out one actor of a group, and then one state cannot stand for its class.
    this.#symmetry =
      wiring.symmetry?.length && !constraint ? new ActorSymmetry(composition, wiring.symmetry) : undefined;
    for (const [name, { machine }] of Object.entries(wiring.actors)) this.#names.of(machine, name);
    const located = (error: unknown): unknown =>
      error instanceof ActorFailed ? (firstFailure(composition, this.space) ?? error) : error;
    this.space = {
      width: composition.width,
      initial: composition.initial,
      expand: (state, visit, idle) => {
        try {
          if (!constraint?.excludes(state)) composition.expand(state, visit, idle);
        } catch (error) {
          throw located(error);
        }
      },
      bySlot: constraint || service ? undefined : slotMoves(composition, located),
      beyondBounds: constraint && ((state) => constraint.excludes(state)),
      view: (state) => viewOf(composition, state),
      tester: (property) => {
        const cache = this.#cache(property);
        return (state) => cache.test(state);
      },
      stepper: (property, next) => {
        const cache = new StepCache(composition, property, next);
        this.#stepCaches.set(property, cache);
        return (state, before, after, step) => cache.advance(state, before, after, step);
      },
      symmetry: this.#symmetry,
      quotient: quotientOf?.(composition),
      load: () => ({
        snapshots: actors.reduce((sum, { table }) => sum + table.states.length, service?.cells.length ?? 0),
        characters: actors.reduce(
          (sum, actor) => sum + actor.characters + actor.table.characters,
          service?.characters ?? 0,
        ),
      }),
      growth: () => growthOf(actors),
      audit: (heartbeat) => {
        for (const { table } of actors) table.audit(heartbeat);
        this.#symmetry?.audit();
        // A search can end at a failed state without looking for its steps.
        const failed = service?.hasFailed || actors.some((actor) => actor.hasFailed());
        const failure = failed ? firstFailure(composition, this.space) : undefined;
        if (failure) throw failure;
      },
    };
  }

  run(scheduler: Scheduler<V>, { narrate = false } = {}): void {
    const composition = this.#composition;
    const state = composition.initial.slice();
    let scene = narrate ? this.#scene(state, composition.opening) : undefined;
    const point: Point<V> & { steps: Step[]; beyondBounds: boolean } = {
      steps: [],
      beyondBounds: false,
      view: () => viewOf(composition, state),
      test: (property) => this.#cache(property).test(state),
      key: () => state.join(),
      scene: () => scene ?? this.#scene(state, []),
    };
    const taken: StepName[] = [];
    for (;;) {
      const moves: Move[] = [];
      try {
        point.beyondBounds = this.#constraint?.excludes(state) ?? false;
        if (!point.beyondBounds) composition.enabled(state, moves);
      } catch (error) {
        throw error instanceof ActorFailed ? error.after(taken, scene) : error;
      }
      point.steps = moves.map((move) => move.step);
      const step = scheduler(point);
      if (step === undefined) return;
      taken.push(step.name);
      const move = at(moves, point.steps.indexOf(step));
      if (narrate) scene = this.#applyAndNarrate(state, move);
      else composition.apply(state, move);
    }
  }

  caveats(): Caveat[] {
    const { system, wiring, service, effects } = this.#composition;
    const misread = service && misreadField(this.#composition);
    const emitters = [...system.emitters.values()];
    const silent = [...new Set(emitters.filter((ref) => isSilent(ref, wiring)).map(declarationKey))].sort();
    return applicable([
      ...effects.caveats(),
      ...system.caveats.list(),
      service && effects.unseenRequest,
      misread && guess("absent-field", misread),
      bound("settings", wiring.bounds),
      silent.length > 0 && bound("silent-emitters", `nothing sent by ${silent.join(", ")}`),
      this.#constraint?.bound && bound("constraint", this.#constraint.bound),
      ...wiring.blindSpots,
      effects.skippedAny && blindSpot("skipped-actions", "what skipped actions do"),
      effects.emitted && blindSpot("listeners", "what listeners do with emitted events"),
      system.unknowns.drawn && blindSpot("id-characters", "the characters of new IDs"),
      emitters.length > 0 &&
        blindSpot("undeclared-emits", "what callbacks and observables send beyond what was declared"),
      this.#constraint?.reached && blindSpot("beyond-constraint", "states beyond the constraint"),
    ]);
  }

  warnings(): string[] {
    return warningsOf(this.#composition);
  }

  objection(property: Property<V>, path: Path | undefined): string | undefined {
    const { mistakes, unfounded, effects, actors } = this.#composition;
    const mistake =
      mistakes.get(property) ??
      mistakes.get(property.trigger ?? property) ??
      this.#constraint?.objection(property, path) ??
      this.#reusedId(property, path) ??
      (path
        ? undefined
        : (unfounded.get(property) ??
          unfounded.get(property.trigger ?? property) ??
          effects.misspelt(this.#wiring.actors) ??
          effects.changedFor(userCodeOf(property))));
    // An event that was not seen may be just what the run was waiting for, or may rule out a witness.
    if (mistake !== undefined || path === undefined || property.kind === "always") return mistake;
    const reactions = [
      ...actors.map(({ table }) => table.start),
      ...this.#movesAlong(path).map((move) => move.reaction),
    ];
    const looped = path.loop === undefined ? [] : reactions.slice(actors.length + path.loop);
    if (looped.some((reaction) => reaction?.choice?.clock))
      return "A run can wait for ever if a guard that reads the clock keeps its answer. The search cannot tell whether time changes it.";
    return reactions.find((reaction) => reaction?.visited.doubt)?.visited.doubt;
  }

  #reusedId(property: Property<V>, path: Path | undefined): string | undefined {
    const { monitor } = property;
    if (monitor === undefined || !this.#composition.system.unknowns.drawn) return undefined;
    const id = path
      ? reusedAlong(this.#composition, monitor, this.#movesAlong(path))
      : [...(this.#stepCaches.get(property)?.droppedIds.values() ?? [])].find(isReused);
    return id && reuseReason(id);
  }

  #movesAlong({ steps }: Path): Move[] {
    const state = this.#composition.initial.slice();
    return steps.map((name) => {
      const moves: Move[] = [];
      this.#composition.enabled(state, moves);
      const move = moves.find(({ step }) => step.id === stepId(name)) as Move;
      this.#composition.apply(state, move);
      return move;
    });
  }

  #coverage(): ReturnType<typeof coverageOf> {
    for (const actor of this.#composition.actors) actor.markReached();
    this.#symmetry?.spreadReached();
    return coverageOf(this.#composition, this.#names);
  }

  #cache(property: Property<V>): PredicateCache<V> {
    // Random search asks at every step, so the usual case avoids `memo` and its closure.
    const caches = this.#caches;
    return caches.get(property) ?? memo(caches, property, () => new PredicateCache(this.#composition, property));
  }

  #applyAndNarrate(state: State, move: Move): Scene {
    const before = this.space.view(state);
    const log: Message[] = [];
    this.#composition.apply(state, move, log);
    return this.#scene(state, log, { move, before });
  }

  #scene(state: State, log: readonly Message[], step?: { readonly move: Move; readonly before: V }): Scene {
    const { actors, parts, service } = this.#composition;
    const after = this.space.view(state);
    const carried = step?.move.carries;
    const sent = log.filter(({ slot }) => slot < actors.length || service);
    const fateOf = ({ mode }: Message): Hop["fate"] => (mode === "instant" ? "instant" : "sent");
    const messages: StepRecord<V>["messages"] = [
      ...(carried ? [{ ...carried.message, fate: carried.fate }] : []),
      ...sent.map((message) => ({ ...message, fate: fateOf(message) })),
    ];
    const narrated = this.#wiring.narrate({
      name: step?.move.step.name ?? { actor: at(this.display.lanes, 0), action: "start" },
      messages,
      before: step?.before ?? after,
      after,
    });
    const charts = chartsAmong(actors.flatMap(({ cells, slot }) => at(cells, at(state, slot)).actorState.tree.actors));
    const active = charts.map(({ actor, snapshot }) => ({
      actor,
      machine: this.#names.of(snapshot.machine, actor),
      states: activeStateIds(snapshot),
    }));
    const observer = parts[actors.length];
    const dataAs = (typed: boolean): Scene["data"] => ({
      ...(!this.#wiring.observer &&
        Object.fromEntries(charts.map(({ actor, snapshot }) => [actor, dataOf(snapshot, typed)]))),
      ...(observer && { [observer.name]: plain(observer.value(at(state, actors.length)), typed) }),
    });
    return {
      ...narrated,
      text: step ? narrated.text : "",
      active: [...active, ...(service?.active(at(state, actors.length)) ?? [])],
      data: dataAs(false),
      typedData: dataAs(true),
    };
  }
}
