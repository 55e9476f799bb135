import type { Json } from "../../base/json";
import type { StateChange } from "../../run/events/graph-events";
import type { CompiledGraph, StateSpec } from "../compiled-graph";
import type { GraphContainer } from "../format/graph-schema";

/** The signal at the end of each iteration. */
export const STEP_END = "step_end";

const SIGNALS = { step: [STEP_END], episode: ["episode_reset"], run: [], forever: [] };

export function stateSpecsOf(
  { states }: GraphContainer,
  report: (fault: string) => void,
): Map<string, StateSpec> {
  const specs = new Map<string, StateSpec>();
  for (const [name, given] of Object.entries(states)) {
    const type = given.type ?? "lastWrite";
    const lifetime = given.lifetime ?? (given.reset_on?.length ? "custom" : "forever");
    const initial = (given.config?.initial_value ??
      { lastWrite: undefined, accumulator: [], counter: 0 }[type]) as Json;
    if (type === "accumulator" && !Array.isArray(initial))
      report(`the accumulator "${name}" must start as a list.`);
    if (type === "counter" && typeof initial !== "number")
      report(`the counter "${name}" must start as a number.`);
    const resetOn = lifetime === "custom" ? (given.reset_on ?? []) : SIGNALS[lifetime];
    specs.set(name, { type, initial, maxSize: given.config?.max_size ?? Infinity, resetOn });
  }
  return specs;
}

/** A state after one more write. An accumulator's list is changed in place, and so must be the caller's own. */
function reduce({ type, maxSize }: StateSpec, old: Json | undefined, value: Json): Json {
  if (type === "lastWrite") return value;
  if (type === "counter") return (old as number) + (value as number);
  const list = old as Json[];
  if (list.push(value) > maxSize) list.splice(0, list.length - maxSize);
  return list;
}

function owned({ type }: StateSpec, value: Json | undefined): Json | undefined {
  return type === "accumulator" ? [...(value as Json[])] : value;
}

/** The values of one walk's containers. */
export class Containers {
  readonly #values = new Map<StateSpec, Json | undefined>();
  /** Frozen copies of accumulators, which all reads share until the next change. */
  readonly #copies = new Map<StateSpec, Json>();

  constructor(private readonly specs: CompiledGraph["containers"]) {}

  /** A state's value, under changes that have not landed yet. */
  read(container: string, state: string, staged: readonly StateChange[] = []): Json | undefined {
    const spec = this.specs.get(container)?.get(state);
    if (!spec) return undefined;
    const changes = staged.filter((change) =>
      "signal" in change
        ? spec.resetOn.includes(change.signal)
        : change.container === container && change.state === state,
    );
    let value = this.#landed(spec);
    if (changes.length > 0) value = owned(spec, value);
    for (const change of changes)
      value = "signal" in change ? owned(spec, spec.initial) : reduce(spec, value, change.value);
    return value;
  }

  /** The ids of the containers that have a state which this signal resets. */
  listeningTo(signal: string): string[] {
    return [...this.specs]
      .filter(([, states]) => states.values().some(({ resetOn }) => resetOn.includes(signal)))
      .map(([id]) => id);
  }

  /** Throws if the write could not land. */
  check(container: string, state: string, value: Json): void {
    const states = this.specs.get(container);
    const spec = states?.get(state);
    if (!spec)
      throw new Error(
        `The container "${container}" has no state "${state}". It has: ${[...(states?.keys() ?? [])].join(", ")}.`,
      );
    if (spec.type === "counter" && typeof value !== "number")
      throw new Error(`The counter "${state}" takes a number to add.`);
  }

  /** A signal lands here only in the containers that its sender holds. */
  apply(change: StateChange, held: Iterable<string>): void {
    if ("signal" in change) {
      this.reset(change.signal, held);
      return;
    }
    const spec = this.specs.get(change.container)?.get(change.state);
    if (!spec) return;
    this.#values.set(spec, reduce(spec, this.#values.get(spec) ?? owned(spec, spec.initial), change.value));
    this.#copies.delete(spec);
  }

  reset(signal: string, containers: Iterable<string>): void {
    for (const id of containers) {
      for (const spec of this.specs.get(id)?.values() ?? []) {
        if (!spec.resetOn.includes(signal)) continue;
        this.#values.delete(spec);
        this.#copies.delete(spec);
      }
    }
  }

  /** Every container's states, by id and name. */
  snapshot(): Record<string, Record<string, Json>> {
    const statesOf = (id: string, states: Map<string, StateSpec>) =>
      Object.fromEntries(Array.from(states.keys(), (name) => [name, this.read(id, name) ?? null]));
    return Object.fromEntries(Array.from(this.specs, ([id, states]) => [id, statesOf(id, states)]));
  }

  #landed(spec: StateSpec): Json | undefined {
    const value = this.#values.has(spec) ? this.#values.get(spec) : spec.initial;
    if (spec.type !== "accumulator") return value;
    if (!this.#copies.has(spec)) this.#copies.set(spec, Object.freeze(owned(spec, value)) as Json);
    return this.#copies.get(spec);
  }
}
