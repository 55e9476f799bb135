// The inputs that a run starts with, from the host page and from its visitor.
import { type Graph, isWellFormed } from "../../index";
import { isDataUrl } from "../kit/format";
import type { StartRequest, WidgetOptions } from "./options";

/** A graph's inputs, with its example of each. Those that the host gives are left out. */
function inputsLeftOf(graph: Graph, given: WidgetOptions["inputs"]): [name: string, example: unknown][] {
  const examples = new Map(Object.entries(Object(graph.example_inputs)));
  const ports = isWellFormed(graph) ? graph.nodes.filter(({ type }) => type === "graphIn") : [];
  const names = new Set([
    ...ports.map(({ config }) => String(config?.portName ?? "input")),
    ...examples.keys(),
  ]);
  return [...names].flatMap((name) =>
    Object.hasOwn(given ?? {}, name) ? [] : [[name, examples.get(name) ?? ""]],
  );
}

/** The inputs that a person may type, with the graph's example of each. */
export function openInputsOf(
  graph: Graph,
  given: WidgetOptions["inputs"],
): [name: string, example: string][] {
  return inputsLeftOf(graph, given).flatMap(([name, example]) =>
    typeof example === "string" && !isDataUrl(example) ? [[name, example]] : [],
  );
}

/** The inputs that a person may only give a file for, since their examples are files. */
export function pictureInputsOf(graph: Graph, given: WidgetOptions["inputs"]): string[] {
  return inputsLeftOf(graph, given).flatMap(([name, example]) => (isDataUrl(example) ? name : []));
}

/** A request may come from another window. A Flow would run a query that is an object as a graph, so that is refused. */
export function checkRequest({ query = "", inputs }: StartRequest, options: WidgetOptions): void {
  if (typeof query !== "string") throw new TypeError("A query must be text.");
  for (const given of [inputs ?? {}, options.inputs ?? {}])
    if (typeof given !== "object" || Array.isArray(given))
      throw new TypeError("The inputs must be an object of named values.");
}

/** A run's inputs. For a graph, the query fills the first input that a person may type. The host page's inputs win. */
export function inputsFor(
  graph: Graph | undefined,
  { query, inputs }: StartRequest,
  given: WidgetOptions["inputs"],
): Record<string, unknown> {
  if (!graph || !query || graph.requiresUserMessage)
    return { ...Object(graph?.example_inputs), ...inputs, ...given };
  const name = openInputsOf(graph, given)[0]?.[0] ?? "query";
  return inputsFor(graph, { inputs: { [name]: query, ...inputs } }, given);
}
