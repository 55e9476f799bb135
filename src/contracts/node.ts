// What a node type is. `node-context.ts` has what its code can do.

import type { StandardSchemaV1 } from "@standard-schema/spec";
import type { JsonObject } from "../base/json";
import type { NodeContext } from "./node-context";

/** An input or an output of a node. */
export interface Port {
  name: string;
  /** `TEXT`, `BOOL`, `NUMBER`, `IMAGE` or `LIST[…]` of one. Any other name, like `ANY`, fits everything. */
  wire_type?: string | null;
  /** The node is skipped without this input. */
  required?: boolean | null;
}

type PortList = readonly (string | Port)[];

/** The names of a Flow's models and tools, to check a node's config against. Absent where they are not known. */
export interface Offer {
  models?: readonly string[];
  tools?: readonly string[];
}

/** What a schema cannot say about a field of a node's config. */
export interface FieldHint {
  /** How the editor shows it. The name of a `model` or a `tool` is also checked against the Flow's when a graph loads. */
  kind?: "prose" | "code" | "model" | "tool";
  /** For a `tool`: names that the node type provides by itself. */
  provided?: readonly string[];
  /** By default it is made from the field's name. */
  label?: string;
  /** What holds while it is not set, in words. */
  unset?: string;
  /** What another system calls the field. A graph may use either name, and the node's code sees only its own. */
  alias?: string;
}

/** How the editor's palette offers a node type. */
export interface PaletteEntry {
  title: string;
  /** A line on what it does. */
  about: string;
  /** The heading that it stands under. */
  group: string;
  /** What a new node starts with. */
  config?: JsonObject;
  subgraph?: JsonObject;
}

/** A kind of node: its ports, its config, and what it does when it fires. */
export interface NodeType<Config = JsonObject> {
  /** The name that a graph's nodes give as their `type`. */
  type: string;
  /** Without a list, the node takes or gives any handle. */
  inputs?: PortList | ((config: Config) => PortList | undefined);
  outputs?: PortList | ((config: Config) => PortList | undefined);
  /** Safe to run twice, apart from its recorded calls. Without it, a firing that a crash cut off waits for a retry. */
  repeatable?: boolean;
  /** Checks a node's config when its graph loads, and gives `context.config`. It must not be async. */
  configSchema?: StandardSchemaV1<unknown, Config>;
  /** By the name of a field. The editor applies a hint to fields of that name at any depth. */
  fields?: Readonly<Record<string, FieldHint>>;
  palette?: PaletteEntry;
  /** Names any further fault in a node's config, as the end of a sentence that begins `Node "id"`. */
  check?(config: Config, offer: Offer): string | undefined;
  /** Its `text` output is a model's, and it waits for a token where the graph names an `entry`. */
  isModel?: boolean;
  /**
   * A file reaches it as the reference `{ $file: id }`, to hand on to an agent, a graph or sandboxed code, whatever its
   * size. Any other node gets a file's text, or for an image, a data URL.
   */
  takesFiles?: boolean;
  /** It can own a conversation. Every `LlmNode` has this set. */
  converses?: boolean;
  /** The fields of `context.data` that it extracts. With `reads`, a graph is refused if a reader could run before its writer. */
  extracts?(config: Config): string[];
  /** The fields of `context.data` that it reads. */
  reads?(config: Config): string[];
  /** Gives the outputs by handle. One that is left out does not travel. The inputs are frozen. */
  run(inputs: JsonObject, context: NodeContext<Config>): unknown;
}

/** A node type whatever its config and inputs, as lists of them hold it. */
export interface AnyNodeType
  extends Pick<NodeType, "type" | "repeatable" | "isModel" | "fields" | "palette"> {
  inputs?: PortList | CallableFunction;
  outputs?: PortList | CallableFunction;
  configSchema?: StandardSchemaV1;
  check?: CallableFunction;
  run: CallableFunction;
}
