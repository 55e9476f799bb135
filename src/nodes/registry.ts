import { invalid } from "../base/errors";
import { type JsonObject, sameJson } from "../base/json";
import * as is from "../base/options";
import { toJson } from "../base/packing/packing";
import type { AnyNodeType, NodeType, Offer } from "../contracts/node";
import { type Compilation, compile, problemsOf } from "../graph/compile/compile";
import { withoutAliases } from "../graph/compile/node-config";
import { type Outline, outlineOf } from "../graph/compile/outline";
import type { GraphNode } from "../graph/format/graph-schema";
import type { Problem } from "../graph/format/problems";
import { STRUCTURAL_TYPES } from "../graph/format/structural";
import { askUser } from "./builtin/ask-user";
import { Chat } from "./builtin/chat";
import { code } from "./builtin/code";
import { codeAgent } from "./builtin/code-agent";
import { historyLog } from "./builtin/history-log";
import { llmCall, vlmCall } from "./builtin/llm-call";
import { map } from "./builtin/map";
import { prompt } from "./builtin/prompt/prompt";
import { textParse } from "./builtin/text-parse";
import { toolCall } from "./builtin/tool-call";
import { constant, nullSource, viewers } from "./builtin/values";
import type { LlmNodeClass } from "./llm/hooks";
import { nodeTypeOf } from "./llm/llm-node";

/** The built-in node types, in the order of the editor's palette. Each has a file in `builtin/`, and a line here. */
export const NODE_TYPES: readonly AnyNodeType[] = [
  llmCall,
  vlmCall,
  codeAgent,
  nodeTypeOf(Chat),
  prompt,
  code,
  map,
  toolCall,
  textParse,
  historyLog,
  askUser,
  ...STRUCTURAL_TYPES,
  constant,
  nullSource,
  ...viewers,
];

/** A node type, or a subclass of `LlmNode`. */
export type NodeTypeSource = AnyNodeType | NodeType | LlmNodeClass;

/** A node's config with each field under the name that its type gives it, where a file has used another system's. */
export function standardConfig(
  { type, config }: GraphNode,
  nodeTypes: readonly NodeTypeSource[] = [],
): JsonObject {
  const known = [...nodeTypes, ...NODE_TYPES].find((one) => one.type === type);
  return withoutAliases((config ?? {}) as JsonObject, known ?? {});
}

/** A host's node types beside the built-in ones, and the compiled forms of the graphs that use them. */
export class NodeTypes {
  readonly #types = new Map<string, NodeType>();
  readonly #compiled = new WeakMap<object, Compilation>();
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

  /** Compiles a graph once. It must never change, as one in a journal does not. */
  compile(graph: object): Compilation {
    const compiled = this.#compiled.get(graph) ?? compile(graph, this.#types, this.offer);
    this.#compiled.set(graph, compiled);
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
