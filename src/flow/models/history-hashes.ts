import { hashOf } from "../../base/hash";
import { sameJson } from "../../base/json";
import type { Message } from "../../contracts/model";

/** A shorter prompt is not remembered, since a run may have thousands of sub-agents with a turn or two each. */
const LONG_HISTORY = 10;

/** A message of a prompt, with the hash of the prompt up to and including it. */
interface Hashed {
  message: Message;
  hash: string;
}

/** Hashes agents' prompts. Each begins with all of the one before, so only what is new in it is read. */
export class HistoryHashes {
  readonly #byAgent = new Map<string, Hashed[]>();

  hashOf(agentId: string, messages: readonly Message[]): string | undefined {
    const known = this.#byAgent.get(agentId) ?? [];
    const changed = known.findIndex(({ message }, index) => !isSame(message, messages[index]));
    if (changed >= 0) known.length = changed;
    for (const message of messages.slice(known.length))
      known.push({ message: { ...message }, hash: hashOf([known.at(-1)?.hash, message]) });
    if (known.length > LONG_HISTORY) this.#byAgent.set(agentId, known);
    return known.at(-1)?.hash;
  }
}

function isSame(a: Message, b?: Message): boolean {
  return (
    a.content === b?.content &&
    a.role === b.role &&
    a.toolCalls === b.toolCalls &&
    a.toolCall === b.toolCall &&
    sameJson(a.attachments, b.attachments)
  );
}
