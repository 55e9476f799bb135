import type { Handover } from "../../contracts/conversation";
import type { Message } from "../../contracts/model";
import type { CompiledGraph, CompiledNode } from "../compiled-graph";
import { type Firing, later } from "./firing";

/** Whose turn it is in a walk, and what the user has been told in this one. */
export class Conversation {
  /** The node that takes the user's next message. Absent until some node has owned the conversation. */
  cursor?: CompiledNode;
  /** The user's message, until a node that owns the conversation has answered it. */
  #inbox?: Message;
  readonly #forwarded = new Map<CompiledNode, Message>();
  #replies: { firing: Firing; text: string }[] = [];
  #next?: { firing: Firing; node: CompiledNode };
  #finished = false;

  constructor(private readonly graph: CompiledGraph) {}

  begin(message: Message): void {
    this.#inbox = message;
    this.#forwarded.clear();
    [this.#replies, this.#next] = [[], undefined];
  }

  messageFor(node: CompiledNode): Message | undefined {
    return this.#forwarded.get(node) ?? this.#inbox;
  }

  /** Takes in a handover, and gives the nodes that get a token. */
  take(firing: Firing, { reply, next, go = [], message, finish }: Handover): CompiledNode[] {
    const targets = go.flatMap((id) => this.graph.nodes.get(id) ?? []);
    const nextNode = next === undefined ? undefined : this.graph.nodes.get(next);
    this.#inbox = undefined;
    this.#forwarded.delete(firing.node);
    if (message) for (const target of targets) this.#forwarded.set(target, message);
    if (reply !== undefined) this.#replies.push({ firing, text: reply });
    if (nextNode) this.#next = later(this.#next, { firing, node: nextNode });
    this.#finished ||= finish === true;
    // Should the turn fail from here on, the next one begins with the stage that it had reached.
    const [stage] = targets.length === 1 ? targets : [];
    this.cursor =
      this.#next?.node ??
      (stage?.type.converses && stage.role?.mode === "conversation" ? stage : firing.node);
    return targets;
  }

  /** How the turn has ended, once all has settled. */
  get end(): { reply?: string; waits: boolean } {
    const inOrder = this.#replies.toSorted((a, b) => (later(a, b) === b ? -1 : 1));
    const reply = inOrder.length > 0 ? inOrder.map(({ text }) => text).join("\n\n") : undefined;
    return { reply, waits: this.#next !== undefined && !this.#finished };
  }
}
