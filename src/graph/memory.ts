import type { NodeEffects } from "../run/graph-events";
import type { Json, JsonObject } from "../run/json";
import type { Message } from "../run/model";
import { Containers } from "./containers";
import type { Firing } from "./firing";
import type { Plan, PlanNode } from "./plan";
import { GRAPH_OUT } from "./structural";

interface Latest {
  firing: Firing;
  value: Json;
}

/** What a walk's firings leave behind, apart from the values on its wires. */
export class Memory {
  readonly containers: Containers;
  readonly states = new Map<PlanNode, JsonObject>();
  readonly transcripts = new Map<string, Message[]>();
  readonly #results = new Map<string, Latest>();
  readonly #kept = new Set<Message>();
  #modelText?: Latest;

  constructor(private readonly plan: Plan) {
    this.containers = new Containers(plan.containers);
  }

  /** The `graphOut` values by name, or without any such node, the last model node's text. */
  get result(): Json {
    if (![...this.plan.nodes.values()].some(isResult)) return this.#modelText?.value ?? null;
    const ports = [...this.#results].sort(([, a], [, b]) => a.firing.node.index - b.firing.node.index);
    return Object.fromEntries(ports.map(([name, { value }]) => [name, value]));
  }

  /** Whether a transcript holds this very message. */
  isKept(message: Message): boolean {
    return this.#kept.has(message);
  }

  take(firing: Firing, { outputs, state, writes, transcript }: NodeEffects): void {
    const { node } = firing;
    if (state) this.states.set(node, state);
    for (const change of writes ?? []) this.containers.apply(change);
    if (transcript) {
      const messages = this.transcripts.get(transcript.name) ?? [];
      for (const message of transcript.messages) {
        messages.push(message);
        this.#kept.add(message);
      }
      this.transcripts.set(transcript.name, messages);
    }
    if (node.type.isModel && outputs?.text !== undefined)
      this.#modelText = later(this.#modelText, { firing, value: outputs.text });
    if (isResult(node) && outputs?.value !== undefined) {
      const name = String(node.config.portName);
      this.#results.set(name, later(this.#results.get(name), { firing, value: outputs.value }));
    }
  }
}

function isResult({ type, path }: PlanNode): boolean {
  return type === GRAPH_OUT && path.length === 0;
}

/** By what led to them and then by their place in the graph, so that timing has no say. */
function later(old: Latest | undefined, next: Latest): Latest {
  const order =
    old && (old.firing.clock - next.firing.clock || old.firing.node.index - next.firing.node.index);
  return old && order && order > 0 ? old : next;
}
