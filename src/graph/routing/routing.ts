// Which routing edge a firing's token takes.
import { messageOf, RunFailure } from "../../base/errors";
import { type Json, type JsonObject, lookUp } from "../../base/json";
import type { Routing, Tried } from "../../run/events/graph-events";
import type { Link } from "../compiled-graph";
import type { Firing } from "../execute/firing";
import { pathFault } from "./conditions";
import { evaluate, isTruthy, LazyData, timeAt } from "./logic";

const MAX_SHOWN_LENGTH = 500;

/** What conditions and templates read as `message.data`: the walk's inputs, overridden by the fields extracted so far. */
export function messageData(
  { walk, seen }: Firing,
  { inputs = walk.inputs, extracted }: Pick<Facts, "inputs" | "extracted">,
): JsonObject {
  const merged = { ...inputs, ...walk.state.data(seen), ...extracted };
  return Object.fromEntries(Object.entries(merged).filter(([name]) => !name.startsWith("__")));
}

/** What a firing's conditions may read. */
interface Facts {
  /** The walk's inputs with the files in them as text, where it has any. */
  inputs?: JsonObject;
  outputs: JsonObject;
  extracted?: JsonObject;
  now: number;
  /** The `data` of the records that have been fetched, by `loc`. */
  records: ReadonlyMap<string, Json>;
}

/** A condition reads a record that has not been fetched. Evaluation is synchronous, so fetch it and choose again. */
export class NeedsRecord extends Error {
  edgeId = "";

  constructor(readonly loc: string) {
    super();
  }
}

/** Tries a firing's routing edges in order of precedence, up to the first that holds. Throws if one cannot be evaluated. */
export function chooseRoute(firing: Firing, facts: Facts): Routing {
  const tried: Tried[] = [];
  for (const link of firing.node.routes) {
    const saw = new Map<string, Json>();
    const condition = link.edge?.condition;
    const taken = condition == null || holds(link, condition, firing, facts, saw);
    tried.push({
      edge: link.id,
      name: link.name ?? "",
      target: link.target.id,
      ...(condition != null && { saw: Object.fromEntries(saw) }),
    });
    if (taken) return { route: link.id, tried };
  }
  return { tried };
}

/** Whether an edge's condition holds. Each value that it reads is noted in `saw`. */
function holds(
  { id }: Link,
  condition: unknown,
  firing: Firing,
  facts: Facts,
  saw: Map<string, Json>,
): boolean {
  // Reading a path costs as much as its value is large, and a rule may name it a thousand times.
  const values = new Map<string, Json | undefined>();
  const read = (path: string): Json | undefined => {
    if (values.has(path)) return values.get(path);
    const fault = pathFault(path);
    if (fault) throw new Error(fault);
    const value = valueAt(path, firing, facts);
    values.set(path, value);
    saw.set(path, brief(value ?? null));
    return value;
  };
  try {
    return isTruthy(evaluate(condition, new LazyData(read), facts.now));
  } catch (error) {
    if (error instanceof NeedsRecord) throw Object.assign(error, { edgeId: id });
    throw conditionError(id, error);
  }
}

export function conditionError(edgeId: string, error: unknown): RunFailure {
  return new RunFailure(
    "EDGE_CONDITION_ERROR",
    `The condition of edge "${edgeId}" could not be evaluated. ${messageOf(error)}`,
  );
}

function valueAt(
  path: string,
  firing: Firing,
  { inputs, outputs, extracted, now, records }: Facts,
): Json | undefined {
  const [, scope, loc = "", rest] = /^(message\.data|output|memory\.([^.]+))(?:\.(.*))?$/s.exec(path) ?? [];
  if (!scope) return timeAt(path, now);
  if (loc && !records.has(loc)) throw new NeedsRecord(loc);
  const root = loc
    ? records.get(loc)
    : scope === "output"
      ? outputs
      : messageData(firing, { inputs, extracted });
  return rest === undefined ? root : lookUp(root, rest);
}

/** What a condition saw is kept for people to read, so a large value is kept in part. */
function brief(value: Json): Json {
  const text = typeof value === "object" ? JSON.stringify(value) : value;
  return typeof text === "string" && text.length > MAX_SHOWN_LENGTH
    ? `${text.slice(0, MAX_SHOWN_LENGTH)}…`
    : value;
}
