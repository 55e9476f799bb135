import type { NodeEffects } from "../run/graph-events";
import type { Json, JsonObject } from "../run/json";
import type { Message } from "../run/model";
import { Containers } from "./containers";
import { type Firing, later } from "./firing";
import type { Plan, PlanNode } from "./plan";
import { GRAPH_OUT } from "./structural";

/** A value with its past, so that a firing sees in a replay what it saw live, whatever has landed since. */
class Versioned<Value> {
  readonly #entries: [version: number, value: Value][];

  constructor(initial: Value) {
    this.#entries = [[0, initial]];
  }

  at(version = Infinity): Value {
    return (this.#entries.findLast(([since]) => since <= version) as [number, Value])[1];
  }

  set(version: number, value: Value): void {
    this.#entries.push([version, value]);
  }
}

/** Stands in a record for some messages of a transcript. */
export interface Excerpt {
  transcript: string;
  from: number;
  to: number;
}

interface Given {
  firing: Firing;
  value: Json;
}

/** What a walk's firings leave behind, apart from the values on its wires. */
export class Memory {
  readonly containers: Containers;
  /** Counts the firings that have landed. */
  version = 0;
  readonly context = new Versioned<JsonObject>({});
  /** What `prompt` nodes have extracted. */
  readonly data = new Versioned<JsonObject>({});
  readonly #channels = new Map<string, Versioned<JsonObject>>();
  readonly #transcripts = new Map<string, { messages: Message[]; length: Versioned<number> }>();
  readonly #kept = new Map<Message, Excerpt>();
  readonly #results = new Map<string, Given>();
  #modelText?: Given;

  constructor(private readonly plan: Plan) {
    this.containers = new Containers(plan.containers);
  }

  /** The `graphOut` values by name, or without any such node, the last model node's text. */
  get result(): Json {
    if (!this.plan.nodes.values().some(isResult)) return this.#modelText?.value ?? null;
    const ports = [...this.#results].sort(([, a], [, b]) => a.firing.node.index - b.firing.node.index);
    return Object.fromEntries(ports.map(([name, { value }]) => [name, value]));
  }

  /** A node's state. */
  channel(id: string, version?: number): JsonObject | undefined {
    return this.#channels.get(id)?.at(version);
  }

  channels(version?: number): Record<string, JsonObject> {
    const all = Array.from(this.#channels, ([id, channel]) => [id, channel.at(version)] as const);
    return Object.fromEntries(all.filter(([, state]) => state !== EMPTY));
  }

  transcript(name: string, version?: number): Message[] {
    const { messages = [], length } = this.#transcripts.get(name) ?? {};
    return messages.slice(0, length?.at(version));
  }

  get transcripts(): Record<string, Message[]> {
    return Object.fromEntries(Array.from(this.#transcripts.keys(), (name) => [name, this.transcript(name)]));
  }

  /** Messages for the journal, which has those of transcripts already. */
  abridge(messages: readonly Message[]): (Message | Excerpt)[] {
    const parts: (Message | Excerpt)[] = [];
    for (const message of messages) {
      const [kept, last] = [this.#kept.get(message), parts.at(-1)];
      if (kept && last && "to" in last && last.transcript === kept.transcript && last.to === kept.from)
        last.to++;
      else parts.push(kept ? { ...kept } : message);
    }
    return parts;
  }

  expand(parts: readonly (Message | Excerpt)[]): Message[] {
    return parts.flatMap((part) =>
      "to" in part ? this.transcript(part.transcript).slice(part.from, part.to) : part,
    );
  }

  take(firing: Firing, { outputs, state, patches, data, writes, transcript }: NodeEffects): void {
    const { node } = firing;
    const version = ++this.version;
    if (state) this.#versionedChannel(node.id).set(version, state);
    for (const { channel, patch } of patches ?? [])
      merge(channel === undefined ? this.context : this.#versionedChannel(channel), version, patch);
    if (data) merge(this.data, version, data);
    for (const change of writes ?? []) this.containers.apply(change);
    if (transcript) this.#extend(transcript.name, transcript.messages);
    if (node.type.isModel && outputs?.text !== undefined)
      this.#modelText = later(this.#modelText, { firing, value: outputs.text });
    if (isResult(node) && outputs?.value !== undefined) {
      const name = String(node.config.portName);
      this.#results.set(name, later(this.#results.get(name), { firing, value: outputs.value }));
    }
  }

  #versionedChannel(id: string): Versioned<JsonObject> {
    const channel = this.#channels.get(id) ?? new Versioned(EMPTY);
    this.#channels.set(id, channel);
    return channel;
  }

  #extend(name: string, added: readonly Message[]): void {
    const transcript = this.#transcripts.get(name) ?? { messages: [], length: new Versioned(0) };
    this.#transcripts.set(name, transcript);
    for (const message of added) {
      const to = transcript.messages.push(message);
      this.#kept.set(message, { transcript: name, from: to - 1, to });
    }
    transcript.length.set(this.version, transcript.messages.length);
  }
}

const EMPTY: JsonObject = Object.freeze({});

function merge(target: Versioned<JsonObject>, version: number, patch: JsonObject): void {
  target.set(version, Object.freeze({ ...target.at(), ...patch }));
}

function isResult({ type, path }: PlanNode): boolean {
  return type === GRAPH_OUT && path.length === 0;
}
