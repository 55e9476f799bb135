import { isObject, type Json, type JsonObject } from "../../base/json";
import type { Message, Summary } from "../../contracts/model";
import type { NodeEffects } from "../../run/events/graph-events";
import type { CompiledGraph, CompiledNode } from "../compiled-graph";
import { type Firing, later } from "../execute/firing";
import { GRAPH_OUT } from "../format/structural";
import { Containers } from "./containers";
import { type Change, Fields, Transcript } from "./merged";
import { VectorClock, type Write } from "./vector-clock";

/** Stands in a record for some of the messages that transcripts have taken, counted in the order that they came. */
export interface Excerpt {
  from: number;
  to: number;
}

interface Given {
  firing: Firing;
  value: Json;
}

/** What a walk's firings leave behind, apart from the values on its wires. */
export class WalkState {
  readonly containers: Containers;
  /** All the writes that have landed. */
  seen = VectorClock.EMPTY;
  #writes = 0;
  readonly #hops: Write[] = [];
  readonly #context = new Fields();
  readonly #data = new Fields();
  readonly #nodeStates = new Map<string, Fields>();
  readonly #transcripts = new Map<string, Transcript>();
  readonly #kept: Message[] = [];
  readonly #places = new Map<Message, number>();
  readonly #results = new Map<string, Given>();
  #modelText?: Given;

  constructor(private readonly graph: CompiledGraph) {
    this.containers = new Containers(graph.containers);
    for (const { id, type, config } of graph.nodes.values())
      if (type.converses && isObject(config.state))
        this.#nodeStates.set(id, new Fields(Object.freeze({ ...config.state })));
  }

  /** The `graphOut` values by name, or without any such node, the last model node's text. */
  get result(): Json {
    if (!this.graph.nodes.values().some(isResult)) return this.#modelText?.value ?? null;
    const ports = [...this.#results].sort(([, a], [, b]) => a.firing.node.index - b.firing.node.index);
    return Object.fromEntries(ports.map(([name, { value }]) => [name, value]));
  }

  context(seen?: VectorClock): JsonObject {
    return this.#context.at(seen);
  }

  /** What `prompt` nodes have extracted. */
  data(seen?: VectorClock): JsonObject {
    return this.#data.at(seen);
  }

  hasHopIn(seen: VectorClock): boolean {
    return this.#hops.some((write) => seen.has(write));
  }

  /** A node's state. */
  nodeState(id: string, seen?: VectorClock): JsonObject | undefined {
    return this.#nodeStates.get(id)?.at(seen);
  }

  nodeStates(seen?: VectorClock): Record<string, JsonObject> {
    const all = Array.from(this.#nodeStates, ([id, channel]) => [id, channel.at(seen)] as const);
    return Object.fromEntries(all.filter(([, state]) => state !== EMPTY));
  }

  transcript(name: string, seen?: VectorClock): Message[] {
    return this.#transcripts.get(name)?.at(seen) ?? [];
  }

  /** The latest summary of a transcript's older messages. */
  summary(name: string, seen: VectorClock): Summary | undefined {
    return this.#transcripts.get(name)?.summaryAt(seen);
  }

  get transcripts(): Record<string, Message[]> {
    return Object.fromEntries(Array.from(this.#transcripts.keys(), (name) => [name, this.transcript(name)]));
  }

  /** Messages for the journal, which has those of transcripts already. */
  abridge(messages: readonly Message[]): (Message | Excerpt)[] {
    const parts: (Message | Excerpt)[] = [];
    for (const message of messages) {
      const [from, last] = [this.#places.get(message), parts.at(-1)];
      if (last && "to" in last && last.to === from) last.to++;
      else parts.push(from === undefined ? message : { from, to: from + 1 });
    }
    return parts;
  }

  expand(parts: readonly (Message | Excerpt)[]): Message[] {
    return parts.flatMap((part) => ("to" in part ? this.#kept.slice(part.from, part.to) : part));
  }

  /** Lands what a firing has changed. Gives its seen, with that in it. */
  take(firing: Firing, effects: NodeEffects): VectorClock {
    const { node } = firing;
    const { outputs, state, patches, data, writes, transcript, hop } = effects;
    for (const change of writes ?? []) this.containers.apply(change, firing.vertex.containers);
    if (node.type.isModel && outputs?.text !== undefined)
      this.#modelText = later(this.#modelText, { firing, value: outputs.text });
    if (isResult(node) && outputs?.value !== undefined) {
      const name = String(node.config.portName);
      this.#results.set(name, later(this.#results.get(name), { firing, value: outputs.value }));
    }
    if (!state && !patches && !data && !transcript && !hop) return firing.seen;

    const [write, seen] = firing.seen.write();
    const change = { firing, write };
    this.seen = seen.size > this.#writes++ ? seen : this.seen.join(seen);
    if (hop) this.#hops.push(write);
    if (state) this.#fieldsOf(node.id).set(change, state);
    for (const { channel, patch } of patches ?? [])
      (channel === undefined ? this.#context : this.#fieldsOf(channel)).merge(change, patch);
    if (data) this.#data.merge(change, data);
    if (transcript) this.#extend(change, transcript);
    return seen;
  }

  #fieldsOf(id: string): Fields {
    const channel = this.#nodeStates.get(id) ?? new Fields(EMPTY);
    this.#nodeStates.set(id, channel);
    return channel;
  }

  #extend(change: Change, { name, messages, summary }: NonNullable<NodeEffects["transcript"]>): void {
    const transcript = this.#transcripts.get(name) ?? new Transcript();
    this.#transcripts.set(name, transcript);
    transcript.add(change, messages, summary);
    for (const message of summary ? [summary.message, ...messages] : messages)
      this.#places.set(message, this.#kept.push(message) - 1);
  }
}

const EMPTY: JsonObject = Object.freeze({});

function isResult({ type, path }: CompiledNode): boolean {
  return type === GRAPH_OUT && path.length === 0;
}
