// How the limits of a Flow, a graph and a retry come together.
import type { JsonObject } from "../base/json";
import { type AgentLimits, DEFAULT_AGENT_LIMITS, type Limits, type Settings } from "../contracts/limits";

/** Some of a run's limits, as a host gives them. */
export type Bounds = Partial<AgentLimits> & { limits?: Limits };

export const LIMIT_NAMES: (keyof Limits)[] = [
  "tokens",
  "dollars",
  "agents",
  "timeoutMs",
  "maxHops",
  "actions",
  "toolStepsPerHop",
];

/** The numbers of these names, as JSON can hold them. */
function numbersIn(given: object, names: string[], isSet: (value: number) => boolean): object {
  const values = names.map(
    (name) => [name, Math.min(Reflect.get(given, name), Number.MAX_SAFE_INTEGER)] as const,
  );
  return Object.fromEntries(values.filter(([, value]) => isSet(value)));
}

/** The limits that a graph or some options set. One of zero or less is not set. */
export function limitsOf({ limits }: JsonObject | Bounds): Limits {
  return numbersIn(Object(limits), LIMIT_NAMES, (value) => value > 0);
}

/** The limits among a Flow's or a retry's options. */
export function boundsOf(options: Bounds): Bounds {
  return {
    ...numbersIn(options, Object.keys(DEFAULT_AGENT_LIMITS), (value) => value >= 0),
    limits: limitsOf(options),
  };
}

/** Some limits with others in their place, where those are set. */
export function overlay<Base extends Bounds>(base: Base, bounds: Bounds): Base {
  return { ...base, ...bounds, limits: { ...base.limits, ...bounds.limits } };
}

/** A run's settings, with none above the host's ceilings. */
export function capped(settings: Settings, { limits = {}, ...ceilings }: Bounds): Settings {
  const lowest = (own: object, caps: object): object =>
    Object.fromEntries(
      Object.entries(caps).map(([name, cap]) => [name, Math.min(cap, Reflect.get(own, name) ?? cap)]),
    );
  const { ceilings: _, ...bounded } = overlay(settings, {
    ...lowest(settings, ceilings),
    limits: lowest(settings.limits, limits),
  });
  const ofNodes = numbersIn(ceilings, ["maxIters", "maxDepth"], (value) => value >= 0);
  return Object.keys(ofNodes).length > 0 ? { ...bounded, ceilings: ofNodes } : bounded;
}
