// What a run needs from the host page and from its visitor.
import {
  type Graph,
  type GraphNode,
  isUserQuery,
  isWellFormed,
  type ModelConfig,
  NODE_TYPES,
  standardConfig,
} from "../../index";
import { DEMO_MODEL, demoModel, isScripted, scriptedModelOf } from "../demo/scripted";
import type { StartRequest, WidgetOptions } from "./options";
import type { Source } from "./source";

/** The inputs that a person may type, with the graph's example of each. Those that the host gives are left out. */
export function openInputsOf(
  graph: Graph,
  given: WidgetOptions["inputs"],
): [name: string, example: string][] {
  const examples = new Map(Object.entries(Object(graph.example_inputs)));
  const ports = isWellFormed(graph) ? graph.nodes.filter(({ type }) => type === "graphIn") : [];
  const names = new Set([
    ...ports.map(({ config }) => String(config?.portName ?? "input")),
    ...examples.keys(),
  ]);
  return [...names].flatMap((name) => {
    const example = examples.get(name) ?? "";
    const isTyped = typeof example === "string" && !example.startsWith("data:");
    return isTyped && !Object.hasOwn(given ?? {}, name) ? [[name, example]] : [];
  });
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

/** The models of an element's Flow. The visitor's stands in for each that the host does not give. */
export function modelsFor(
  source: Source,
  options: WidgetOptions,
  own?: ModelConfig,
): NonNullable<WidgetOptions["models"]> {
  const { model, models } = options;
  if (source.graph?.scripted) return { default: scriptedModelOf(source.graph) };
  const lacking = own ? modelsLacking(source, options).map((name) => [name, own]) : [];
  return {
    ...(own && { default: own }),
    ...Object.fromEntries(lacking),
    ...(model && { default: model }),
    ...models,
    ...(source.run && isScripted(source.run) && { [DEMO_MODEL]: demoModel }),
  };
}

/** The models that will be called and that the host does not give, as far as can be told beforehand. */
export function modelsLacking(
  { graph, run }: Source,
  { model, models = {}, nodeTypes = [] }: WidgetOptions,
): string[] {
  if (model || graph?.scripted || (run && isScripted(run))) return [];
  const calling = [...NODE_TYPES, ...nodeTypes]
    .filter((kind) => typeof kind === "function" || kind.isModel || kind.type === "agent")
    .map(({ type }) => type);
  const namesIn = (node: GraphNode): string[] => {
    if (node.subgraph) return node.subgraph.nodes.flatMap(namesIn);
    if (!calling.includes(node.type)) return [];
    const { model, cheap_model } = standardConfig(node, nodeTypes);
    return [String(model || "default"), ...(cheap_model ? [String(cheap_model)] : [])];
  };
  const names = graph
    ? (isWellFormed(graph) ? graph.nodes : []).flatMap(namesIn)
    : (run?.events.filter(isUserQuery).map((query) => query.model ?? "default") ?? ["default"]);
  return names.filter((name) => !Object.hasOwn(models, name));
}
