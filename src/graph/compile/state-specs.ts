import type { Json } from "../../base/json";
import { STEP_END, type StateSpec } from "../compiled-graph";
import type { GraphContainer } from "../format/graph-schema";

/** The signals that reset a state of each `lifetime`. */
const SIGNALS = { step: [STEP_END], episode: ["episode_reset"], run: [], forever: [] };

/** Reads a container's states, with their defaults filled in. */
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
