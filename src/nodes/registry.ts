import { invalid } from "../base/errors";
import { type JsonObject, sameJson } from "../base/json";
import * as is from "../base/options";
import { toJson } from "../base/packing/packing";
import type { AnyNodeType, NodeType, Offer } from "../contracts/node";
import { type Compilation, compile, problemsOf } from "../graph/compile/compile";
import { type Outline, outlineOf } from "../graph/compile/outline";
import type { Problem } from "../graph/format/problems";
import { STRUCTURAL_TYPES } from "../graph/format/structural";
import { agent, askUser, code, constant, map, nullSource, toolCall, VIEWERS } from "./basic";
import { type LlmNodeClass, nodeTypeOf } from "./llm/llm-node";
import { chat, llmCall, prompt, vlmCall } from "./model-types";
import { historyLog, textParse } from "./text";

export const NODE_TYPES: readonly AnyNodeType[] = [
  ...STRUCTURAL_TYPES,
  llmCall,
  vlmCall,
  chat,
  prompt,
  agent,
  code,
  toolCall,
  map,
  askUser,
  textParse,
  historyLog,
  constant,
  nullSource,
  ...VIEWERS,
];

export type NodeTypeSource = AnyNodeType | NodeType | LlmNodeClass;

/** A host's node types beside the built-in ones, and the plans of the graphs that use them. */
export class NodeTypes {
  readonly #types = new Map<string, NodeType>();
  readonly #plans = new WeakMap<object, Compilation>();
  readonly #copies = new WeakMap<object, JsonObject>();

  constructor(
    custom: readonly NodeTypeSource[] = [],
    private readonly offer: Offer = {},
  ) {
    for (const type of NODE_TYPES) this.#types.set(type.type, type as NodeType);
    const named = new Set(STRUCTURAL_TYPES.map(({ type }) => type));
    for (const given of custom) {
      const type = (typeof given === "function" ? nodeTypeOf(given) : given) as NodeType;
      if (typeof type?.type !== "string" || typeof type.run !== "function")
        throw invalid(
          "A node type needs a type name and a run function, or must be an LlmNode with a static type.",
        );
      if (named.has(type.type)) throw invalid(`The node type "${type.type}" is defined already.`);
      named.add(type.type);
      this.#types.set(type.type, type);
    }
  }

  /** The plan of a graph that will not change, as one in a journal does not. */
  compile(graph: object): Compilation {
    const compiled = this.#plans.get(graph) ?? compile(graph, this.#types, this.offer);
    this.#plans.set(graph, compiled);
    return compiled;
  }

  /** A copy of a graph for a journal. Until the graph changes it is the same copy, which is compiled and stored once. */
  copyOf(graph: object): JsonObject {
    const known = this.#copies.get(graph);
    const copy = known && sameJson(known, graph) ? known : (toJson(graph) as JsonObject);
    this.#copies.set(graph, copy);
    return copy;
  }

  validate(graph: unknown): Problem[] {
    return problemsOf(compile(graph, this.#types, this.offer));
  }
}

type Known = { nodeTypes?: readonly NodeTypeSource[] } & Offer;

const KNOWN = is.optionsOf({
  nodeTypes: is.listOf(is.anything),
  models: is.listOf(is.text),
  tools: is.listOf(is.text),
});

/** Every reason that a graph cannot run. With `models` or `tools`, the names that it uses are checked too. */
export function validateGraph(graph: unknown, known: Known = {}): Problem[] {
  const { nodeTypes, ...offer } = is.checked("validateGraph", KNOWN, known);
  return new NodeTypes(nodeTypes, offer).validate(graph);
}

/** The same problems, with each node's ports and loops. */
export function outlineGraph(graph: object, known: Known = {}): Outline {
  const { nodeTypes, ...offer } = is.checked("outlineGraph", KNOWN, known);
  return outlineOf(new NodeTypes(nodeTypes, offer).compile(graph));
}
