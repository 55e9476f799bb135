import { type JSONVisitor, printParseErrorCode, visit } from "jsonc-parser";
import { TabloomError } from "../../base/errors";
import type { Json } from "../../base/json";
import { toJson } from "../../base/packing/packing";
import { FORMAT_VERSION, type Graph, HeadSchema } from "./graph-schema";
import { adoptHadronNames } from "./hadron";
import { failureOf, Problems } from "./problems";

const MAX_LENGTH = 64 * 2 ** 20;

/** Reads a graph file. Throws if it is no graph at all; `validateGraph` tells whether it can run. */
export function importGraph(text: string): Graph {
  if (text.length > MAX_LENGTH)
    throw refusal(`A graph file may have ${MAX_LENGTH / 2 ** 20} million characters.`);
  const value = parse(text.replace(/^\ufeff/, ""));
  const problems = new Problems();
  readHead(value, "The graph", problems);
  const failure = failureOf(problems.list);
  if (failure) throw refusal(failure.message);
  adoptHadronNames(value as Json);
  return value as Graph;
}

/** Checks a graph's version and its own fields, but not the items of its lists. Gives nothing if it is at fault. */
export function readHead(graph: unknown, what: string, problems: Problems): Graph | undefined {
  const version = (graph as Partial<Graph> | null)?.format_version;
  if (typeof version !== "number" || version <= FORMAT_VERSION)
    return problems.read(HeadSchema, graph, what) && (graph as Graph);
  problems.add(
    `${what} has format version ${version}, and this Tabloom reads version ${FORMAT_VERSION}. Open it in a newer one.`,
  );
  return undefined;
}

function parse(text: string): unknown {
  try {
    // `JSON.parse` alone lets through what could not be saved or run: `1e999`, and nesting of any depth.
    return toJson(JSON.parse(text));
  } catch (error) {
    const fault = error instanceof SyntaxError && locate(text);
    throw refusal(`The graph is not valid JSON: ${fault ? `${fault}.` : (error as Error).message}`);
  }
}

/** Says where a text stops being JSON, which the errors of `JSON.parse` do not in every browser. */
function locate(text: string): string | undefined {
  if (text.includes("\0")) return "it has NUL characters, as UTF-16 does. Save it as UTF-8";
  let found: string | undefined;
  const onError: JSONVisitor["onError"] = (code, _at, _length, line, column) => {
    const fault = printParseErrorCode(code)
      .replace(/\B[A-Z]/g, " $&")
      .toLowerCase();
    found = `${fault} at line ${line + 1}, column ${column + 1}`;
    throw found;
  };
  try {
    visit(text, { onError }, { disallowComments: true });
  } catch {
    // The first fault ends the search, as does nesting too deep to follow.
  }
  return found;
}

function refusal(message: string): TabloomError {
  return new TabloomError("GRAPH_INVALID", message);
}
