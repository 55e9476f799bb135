import type { StandardSchemaV1 } from "@standard-schema/spec";
import type { Failure } from "../../base/errors";
import { suggestion } from "../../base/wording";

/** Something that keeps a graph from running. */
export interface Problem {
  /** The code that a run of the graph would fail with. */
  code: "GRAPH_INVALID" | "NODE_LOAD_FAILED" | "EDGE_CONDITION_ERROR";
  /** What is wrong, where, and how it may be mended. */
  message: string;
  /** The node at fault. Inside a composite its id is `outer__inner`. */
  nodeId?: string;
  /** The edge at fault, as `idOfEdge` gives it and prefixed likewise. */
  edgeId?: string;
}

type Place = Pick<Problem, "nodeId" | "edgeId">;

/** Looking for a near name takes a pass over all names, so only the first problems get one. */
const MAX_SUGGESTIONS = 50;
const MAX_PROBLEMS = 10_000;
/** The most faults that are reported of one node, edge or other part. */
const MAX_ISSUES = 100;

/** Collects all that is wrong with a graph. */
export class Problems {
  readonly list: Problem[] = [];

  add(message: string, place: Place = {}, code: Problem["code"] = "GRAPH_INVALID"): void {
    if (this.list.length === MAX_PROBLEMS) throw new RangeError(`It has over ${MAX_PROBLEMS} problems.`);
    this.list.push({ code, message, ...place });
  }

  /** The value as the schema reads it. If it does not fit, this reports why, under the name `what`, and gives nothing. */
  read<Value>(
    schema: StandardSchemaV1<unknown, Value>,
    value: unknown,
    what: string,
    place?: Place,
    code?: Problem["code"],
  ): Value | undefined {
    const result = schema["~standard"].validate(value) as StandardSchemaV1.Result<Value>;
    if (result instanceof Promise)
      this.add(`${what} has a schema that is async, and cannot be checked.`, place, code);
    else if (!result.issues) return result.value;
    for (const { path = [], message } of result.issues?.slice(0, MAX_ISSUES) ?? []) {
      const field = path.map((part) => String(typeof part === "object" ? part.key : part)).join(".");
      const fault = /^Invalid key: .* received undefined$/.test(message)
        ? "is missing"
        : `is wrong. ${message.slice(0, 200)}`;
      this.add(`${what}${field && `: "${field}"`} ${fault}.`, place, code);
    }
    return undefined;
  }

  /** A sentence that offers the likeliest meaning of a name that is not known. */
  suggest(name: string, known: Iterable<string>): string {
    return this.list.length < MAX_SUGGESTIONS ? suggestion(name, known) : "";
  }
}

/** The failure of a run whose graph has these problems, if there are any. */
export function failureOf(problems: readonly Problem[]): Failure | undefined {
  const [first] = problems;
  const lines = problems.slice(0, 10).map(({ message }) => message);
  if (problems.length > lines.length)
    lines.push(`There are ${problems.length - lines.length} more problems.`);
  return first && { code: first.code, message: lines.join("\n") };
}
