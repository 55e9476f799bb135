import type { Json } from "../../base/json";
import type { StateChange } from "../../run/events/graph-events";
import type { CompiledGraph, StateSpec } from "../compiled-graph";

/** A state after one more write. An accumulator's list is changed in place, and so must come from `writable`. */
function reduce({ type, maxSize }: StateSpec, old: Json | undefined, value: Json): Json {
  if (type === "lastWrite") return value;
  if (type === "counter") return (old as number) + (value as number);
  const list = old as Json[];
  if (list.push(value) > maxSize) list.splice(0, list.length - maxSize);
  return list;
}

/** A value that `reduce` may change: for an accumulator, a copy of its list. */
function writable({ type }: StateSpec, value: Json | undefined): Json | undefined {
  return type === "accumulator" ? [...(value as Json[])] : value;
}

/** The values of one walk's containers. */
export class Containers {
  readonly #values = new Map<StateSpec, Json | undefined>();
  /** Frozen copies of accumulators, which all reads share until the next change. */
  readonly #copies = new Map<StateSpec, Json>();

  constructor(private readonly specs: CompiledGraph["containers"]) {}

  /** A state's value, as it will be once a firing's own `staged` changes have landed. */
  read(container: string, state: string, staged: readonly StateChange[] = []): Json | undefined {
    const spec = this.specs.get(container)?.get(state);
    if (!spec) return undefined;
    const changes = staged.filter((change) =>
      "signal" in change
        ? spec.resetOn.includes(change.signal)
        : change.container === container && change.state === state,
    );
    let value = this.#landed(spec);
    if (changes.length > 0) value = writable(spec, value);
    for (const change of changes)
      value = "signal" in change ? writable(spec, spec.initial) : reduce(spec, value, change.value);
    return value;
  }

  /** The ids of the containers that have a state which this signal resets. */
  listeningTo(signal: string): string[] {
    return [...this.specs]
      .filter(([, states]) => states.values().some(({ resetOn }) => resetOn.includes(signal)))
      .map(([id]) => id);
  }

  /** Throws if there is no such state, or the value does not suit it. */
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

  /** Lands a change. A signal resets only the containers that its sender uses: signals.ts sees to the others. */
  apply(change: StateChange, used: Iterable<string>): void {
    if ("signal" in change) {
      this.reset(change.signal, used);
      return;
    }
    const spec = this.specs.get(change.container)?.get(change.state);
    if (!spec) return;
    this.#values.set(
      spec,
      reduce(spec, this.#values.get(spec) ?? writable(spec, spec.initial), change.value),
    );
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
    if (!this.#copies.has(spec)) this.#copies.set(spec, Object.freeze(writable(spec, value)) as Json);
    return this.#copies.get(spec);
  }
}
