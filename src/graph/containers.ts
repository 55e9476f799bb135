import type { StateChange } from "../run/graph-events";
import type { Json } from "../run/json";
import type { GraphContainer } from "./format";
import type { Plan, StateSpec } from "./plan";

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

  constructor(private readonly specs: Plan["containers"]) {}

  /** A state's value, under changes that have not landed yet. */
  read(container: string, state: string, staged: readonly StateChange[] = []): Json | undefined {
    const spec = this.specs.get(container)?.get(state);
    if (!spec) return undefined;
    let value = owned(spec, this.#values.has(spec) ? this.#values.get(spec) : spec.initial);
    for (const change of staged) {
      if ("signal" in change)
        value = spec.resetOn.includes(change.signal) ? owned(spec, spec.initial) : value;
      else if (change.container === container && change.state === state)
        value = reduce(spec, value, change.value);
    }
    return value;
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

  apply(change: StateChange): void {
    if ("signal" in change) {
      this.reset(change.signal, this.specs.keys());
      return;
    }
    const spec = this.specs.get(change.container)?.get(change.state);
    if (spec)
      this.#values.set(spec, reduce(spec, this.#values.get(spec) ?? owned(spec, spec.initial), change.value));
  }

  reset(signal: string, containers: Iterable<string>): void {
    for (const id of containers) {
      for (const spec of this.specs.get(id)?.values() ?? [])
        if (spec.resetOn.includes(signal)) this.#values.delete(spec);
    }
  }

  /** Every container's states, by id and name. */
  snapshot(): Record<string, Record<string, Json>> {
    const statesOf = (id: string, states: Map<string, StateSpec>) =>
      Object.fromEntries(Array.from(states.keys(), (name) => [name, this.read(id, name) ?? null]));
    return Object.fromEntries(Array.from(this.specs, ([id, states]) => [id, statesOf(id, states)]));
  }
}
