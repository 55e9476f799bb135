import { isObject, type Json, type JsonObject } from "../../base/json";
import type { Message, Summary } from "../../contracts/model";
import type { NodeEffects } from "../../run/events/graph-events";
import type { CompiledGraph, CompiledNode, Vertex } from "../compiled-graph";
import { GRAPH_OUT } from "../format/structural";
import { Containers } from "./containers";
import { type Author, type Authored, later } from "./merge-order";
import { MergedFields, MergedTranscript, type Source } from "./merged-values";
import { VectorClock, type Write } from "./vector-clock";

const EMPTY: JsonObject = Object.freeze({});

/** Stands for the messages `from` up to `to` of a walk, counted in the order that they landed in its transcripts. */
export interface Excerpt {
  from: number;
  to: number;
}

/**
 * What a walk's firings leave behind, apart from the values on its wires. A firing passes its `seen` when it reads,
 * and is shown only what came before it in the graph. Without `seen`, a read gives all that has landed.
 */
export class WalkState {
  readonly containers: Containers;
  /** All the writes that have landed. */
  landed = VectorClock.EMPTY;
  #writeCount = 0;
  readonly #hops: Write[] = [];
  readonly #context = new MergedFields();
  readonly #data = new MergedFields();
  readonly #nodeStates = new Map<string, MergedFields>();
  readonly #transcripts = new Map<string, MergedTranscript>();
  /** The messages of all transcripts in the order that they landed, and the place of each among them. */
  readonly #messages: Message[] = [];
  readonly #places = new Map<Message, number>();
  /** The value of each `graphOut`, by its `portName`. */
  readonly #results = new Map<string, Authored<Json>>();
  #lastModelText?: Authored<Json>;

  constructor(private readonly graph: CompiledGraph) {
    this.containers = new Containers(graph.containers);
    for (const { id, type, config } of graph.nodes.values())
      if (type.converses && isObject(config.state))
        this.#nodeStates.set(id, new MergedFields(Object.freeze({ ...config.state })));
  }

  /** The `graphOut` values by name, or without any such node, the last model node's text. */
  get result(): Json {
    if (!this.graph.nodes.values().some(isResult)) return this.#lastModelText?.value ?? null;
    const ports = [...this.#results].sort(([, a], [, b]) => a.author.node.index - b.author.node.index);
    return Object.fromEntries(ports.map(([name, { value }]) => [name, value]));
  }

  /** The object that the nodes of a conversation share. */
  context(seen?: VectorClock): JsonObject {
    return this.#context.read(seen);
  }

  /** The fields that nodes have extracted, for `message.data`. */
  data(seen?: VectorClock): JsonObject {
    return this.#data.read(seen);
  }

  /** Whether any hop of a routed flow came before a firing. */
  hasHopIn(seen: VectorClock): boolean {
    return this.#hops.some((write) => seen.has(write));
  }

  nodeState(id: string, seen?: VectorClock): JsonObject | undefined {
    return this.#nodeStates.get(id)?.read(seen);
  }

  /** The state of each node that has one, by id. */
  nodeStates(seen?: VectorClock): Record<string, JsonObject> {
    const all = Array.from(this.#nodeStates, ([id, fields]) => [id, fields.read(seen)] as const);
    return Object.fromEntries(all.filter(([, state]) => state !== EMPTY));
  }

  transcript(name: string, seen?: VectorClock): Message[] {
    return this.#transcripts.get(name)?.read(seen) ?? [];
  }

  /** The latest summary of a transcript's older messages. */
  summary(name: string, seen: VectorClock): Summary | undefined {
    return this.#transcripts.get(name)?.latestSummary(seen);
  }

  get transcripts(): Record<string, Message[]> {
    return Object.fromEntries(Array.from(this.#transcripts.keys(), (name) => [name, this.transcript(name)]));
  }

  /**
   * Shortens a model request for the journal, which has the transcripts' messages already and would otherwise repeat
   * them in every call. A system message and ten from a transcript become `[system, { from: 0, to: 10 }]`.
   */
  abridge(messages: readonly Message[]): (Message | Excerpt)[] {
    const parts: (Message | Excerpt)[] = [];
    for (const message of messages) {
      const place = this.#places.get(message);
      const last = parts.at(-1);
      if (last && "to" in last && last.to === place) last.to++;
      else parts.push(place === undefined ? message : { from: place, to: place + 1 });
    }
    return parts;
  }

  /** Undoes `abridge`. */
  expand(parts: readonly (Message | Excerpt)[]): Message[] {
    return parts.flatMap((part) => ("to" in part ? this.#messages.slice(part.from, part.to) : part));
  }

  /** Applies what a firing has changed. Gives what it has seen, with its own write added. */
  land(author: Author & { vertex: Vertex; seen: VectorClock }, effects: NodeEffects): VectorClock {
    const { node } = author;
    const { outputs, state, patches, data, writes, transcript, hop } = effects;
    for (const change of writes ?? []) this.containers.apply(change, author.vertex.containers);
    if (node.type.isModel && outputs?.text !== undefined)
      this.#lastModelText = later(this.#lastModelText, { author, value: outputs.text });
    if (isResult(node) && outputs?.value !== undefined) {
      const name = String(node.config.portName);
      this.#results.set(name, later(this.#results.get(name), { author, value: outputs.value }));
    }
    if (!state && !patches && !data && !transcript && !hop) return author.seen;

    const [write, seen] = author.seen.write();
    const source = { author, write };
    // A firing that has seen every write, as in a graph with no branches, makes a join needless.
    this.landed = seen.size === ++this.#writeCount ? seen : this.landed.join(seen);
    if (hop) this.#hops.push(write);
    if (state) this.#stateOf(node.id).set(source, state);
    for (const { channel: nodeId, patch } of patches ?? [])
      (nodeId === undefined ? this.#context : this.#stateOf(nodeId)).patch(source, patch);
    if (data) this.#data.patch(source, data);
    if (transcript) this.#append(source, transcript);
    return seen;
  }

  #stateOf(nodeId: string): MergedFields {
    const fields = this.#nodeStates.get(nodeId) ?? new MergedFields(EMPTY);
    this.#nodeStates.set(nodeId, fields);
    return fields;
  }

  #append(source: Source, { name, messages, summary }: NonNullable<NodeEffects["transcript"]>): void {
    const transcript = this.#transcripts.get(name) ?? new MergedTranscript();
    this.#transcripts.set(name, transcript);
    transcript.add(source, messages, summary);
    for (const message of summary ? [summary.message, ...messages] : messages) {
      this.#places.set(message, this.#messages.length);
      this.#messages.push(message);
    }
  }
}

/** Whether a node gives a part of the walk's result. A `graphOut` inside a composite only passes its value on. */
function isResult({ type, path }: CompiledNode): boolean {
  return type === GRAPH_OUT && path.length === 0;
}
