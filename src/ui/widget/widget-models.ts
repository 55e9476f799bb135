// Which models a widget's runs get, and which its visitor must bring.

import type { GraphNode, ModelConfig } from "../../index";
import { isUserQuery, isWellFormed, NODE_TYPES, standardConfig } from "../../index";
import { DEMO_MODEL, demoModel, isScripted, scriptedModelOf } from "../demo/scripted";
import type { WidgetOptions } from "./options";
import type { Source } from "./source";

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
