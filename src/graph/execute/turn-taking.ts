import type { Handover } from "../../contracts/conversation";
import type { Message } from "../../contracts/model";
import type { CompiledGraph, CompiledNode } from "../compiled-graph";
import { type Authored, byAuthor, later } from "../state/merge-order";
import type { Firing } from "./firing";

/** Whether a node talks to the user, as opposed to doing internal work. */
export function isStage({ type, role }: CompiledNode): boolean {
  return Boolean(type.converses) && role?.mode === "conversation";
}

/** Whose turn it is in a walk's conversation, and what the user has been told in the current turn. */
export class TurnTaking {
  /** The node that takes the user's next message. Absent until the first handover. */
  cursor?: CompiledNode;
  /** The user's message, until a node has answered it with a handover. */
  #inbox?: Message;
  /** The messages that handovers have sent to particular nodes. */
  readonly #forwarded = new Map<CompiledNode, Message>();
  #replies: Authored<string>[] = [];
  /** The node that this turn has named to take the next one. */
  #next?: Authored<CompiledNode>;
  #finished = false;

  constructor(private readonly graph: CompiledGraph) {}

  begin(message: Message): void {
    this.#inbox = message;
    this.#forwarded.clear();
    this.#replies = [];
    this.#next = undefined;
  }

  messageFor(node: CompiledNode): Message | undefined {
    return this.#forwarded.get(node) ?? this.#inbox;
  }

  /** Takes in a firing's handover, and gives the nodes that get a token from it. */
  handOver(author: Firing, { reply, next, go = [], message, finish }: Handover): CompiledNode[] {
    const targets = go.flatMap((id) => this.graph.nodes.get(id) ?? []);
    const nextNode = next === undefined ? undefined : this.graph.nodes.get(next);
    this.#inbox = undefined;
    this.#forwarded.delete(author.node);
    if (message) for (const target of targets) this.#forwarded.set(target, message);
    if (reply !== undefined) this.#replies.push({ author, value: reply });
    if (nextNode) this.#next = later(this.#next, { author, value: nextNode });
    this.#finished ||= finish === true;
    // Should the turn fail from here on, the next one begins with the stage that it had reached.
    const soleTarget = targets.length === 1 ? targets[0] : undefined;
    this.cursor = this.#next?.value ?? (soleTarget && isStage(soleTarget) ? soleTarget : author.node);
    return targets;
  }

  /** How the turn has ended, once all has settled. */
  get outcome(): { reply?: string; waitsForUser: boolean } {
    const texts = this.#replies.toSorted(byAuthor).map(({ value }) => value);
    return {
      reply: texts.length > 0 ? texts.join("\n\n") : undefined,
      waitsForUser: this.#next !== undefined && !this.#finished,
    };
  }
}
