import type { Json } from "../../base/json";
import { isObject, type JsonObject, sameJson } from "../../base/json";
import { toJson } from "../../base/packing/packing";
import type { Handover, NodeAddress, Patch, Role } from "../../contracts/conversation";
import type { Message } from "../../contracts/model";
import type { Container, HopReport, Transcript } from "../../contracts/node-context";
import { roleOf } from "../../graph/compile/roles";
import type { Firing } from "../../graph/execute/firing";
import * as flatIds from "../../graph/format/flat-ids";
import { receiverOf } from "../../graph/structure/levels";
import type { ConversationAccess, SharedState } from "../../nodes/llm/loop-context";
import type { NodeEffects, Routing, StateChange } from "../../run/events/graph-events";
import type { NodeValues } from "./node-files";

/** How a node's code has ended. */
export type NodeEnd = { effects: NodeEffects; routing?: Routing } | { error: unknown };

/** What one firing reads of its walk, and what it will change there if it ends well. */
export class PendingEffects implements ConversationAccess {
  /** What the node is given. Where that has files, their texts are put in before it fires. */
  values: NodeValues;
  readonly effects: NodeEffects = {};
  /** Set by a node that has picked its route itself. */
  routing?: Routing;
  hop?: HopReport;
  /** Its writes to containers and its signals, in order. */
  readonly writes: StateChange[] = [];
  isStopped = false;
  isOver = false;
  #own?: JsonObject;
  #controller?: AbortController;

  constructor(readonly firing: Firing) {
    this.values = { inputs: firing.inputs, data: firing.walk.inputs };
  }

  get signal(): AbortSignal {
    this.#controller ??= new AbortController();
    if (this.isOver) this.#controller.abort();
    return this.#controller.signal;
  }

  /** The node's private state, as a copy to change in place. */
  get own(): JsonObject {
    this.#own ??= structuredClone(this.#saved);
    return this.#own;
  }

  set own(state: JsonObject) {
    this.#own = state;
  }

  /** Only the top of the run's own graph can wait for a user, so a node anywhere else does internal work. */
  get role(): Role {
    const { node, walk } = this.firing;
    const role = node.role ?? roleOf(node.id, [walk.graph.definition], true);
    return walk.id || node.loop ? { ...role, mode: "internal" } : role;
  }

  get state(): SharedState {
    const { node, walk, seen } = this.firing;
    const { data, inputs } = this.values;
    const nodes = { ...walk.state.nodeStates(seen), [node.id]: this.#saved };
    return { inputs: { ...data, ...inputs }, context: walk.state.context(seen), nodes };
  }

  /** An id means a node of the same composite first, and then one further out. */
  find(address: NodeAddress): string[] {
    const { node, walk } = this.firing;
    const { nodes } = walk.graph;
    const prefixes = [...node.path.map(({ id }) => flatIds.prefixOf([id])).reverse(), ""];
    const found =
      typeof address === "string"
        ? prefixes.flatMap((prefix) => nodes.get(prefix + address) ?? []).slice(0, 1)
        : [...nodes.values()].filter(({ type }) => type.type === address.type);
    return found.filter((other) => !receiverOf(other).level.loop).map(({ id }) => id);
  }

  publish(patches: readonly Patch[], handover?: Handover): void {
    if (patches.length > 0) this.effects.patches = [...(this.effects.patches ?? []), ...patches];
    if (handover) this.effects.handover = toJson(handover) as Handover;
  }

  container(name: string): Container {
    const { containers } = this.firing.walk.state;
    const container = this.firing.node.containers.get(name);
    if (!container)
      throw new Error(`It has no grant for the container "${name}". Add one to the graph's access_grants.`);
    return {
      read: (state) => containers.read(container, state, this.writes),
      write: (state, given) => {
        const value = toJson(given);
        containers.check(container, state, value);
        this.writes.push({ container, state, value });
      },
    };
  }

  peek(name: string, state: string): Json | undefined {
    const { node, walk } = this.firing;
    const isDeclared = walk.graph.containers.get(node.containers.get(name) ?? "")?.has(state);
    return isDeclared ? (this.container(name).read(state) ?? null) : undefined;
  }

  note(list: "logs" | "incomplete", line: string): void {
    this.effects[list] = [...(this.effects[list] ?? []), String(line)];
  }

  transcript(name: string): Transcript {
    const { walk, seen } = this.firing;
    const pending = (): NonNullable<NodeEffects["transcript"]> => {
      this.effects.transcript ??= { name, messages: [] };
      if (this.effects.transcript.name !== name) throw new Error("A firing may add to only one transcript.");
      return this.effects.transcript;
    };
    return {
      messages: walk.state.transcript(name, seen),
      summary: walk.state.summary(name, seen),
      add: (...messages) => void pending().messages.push(...(toJson(messages) as unknown as Message[])),
      summarise: (summary) => void Object.assign(pending(), { summary }),
    };
  }

  abort(): void {
    this.isOver = true;
    this.#controller?.abort();
  }

  /** All that the firing changes, given what its code returned. */
  endWith(returned: unknown): NodeEnd {
    try {
      const outputs = this.isStopped ? {} : toJson(returned ?? {});
      if (!isObject(outputs)) throw new Error("It must return an object of its outputs by handle.");
      const own = this.#own && (toJson(this.#own) as JsonObject);
      const state = own && !sameJson(own, this.#saved) ? own : undefined;
      const { clock, node } = this.firing;
      const rank: NodeEffects["rank"] = this.effects.data && [clock, node.index];
      const hop = this.hop && (toJson(this.hop) as HopReport);
      const writes = this.writes.length > 0 ? [...this.writes] : undefined;
      const effects: NodeEffects = { rank, outputs, state, hop, writes, stop: this.isStopped || undefined };
      return { routing: this.routing, effects: Object.assign(effects, this.effects) };
    } catch (error) {
      return { error };
    }
  }

  get #saved(): JsonObject {
    const { walk, node, seen } = this.firing;
    return walk.state.nodeState(node.id, seen) ?? {};
  }
}
