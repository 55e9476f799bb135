import { type ClientReply, ModelClient } from "../model/client";
import type { ModelSource } from "../model/config";
import { RunFailure } from "../run/errors";
import type { Journal } from "../run/journal";
import { type ModelRequest, totalTokens } from "../run/model";
import { DEFAULT_LIMITS } from "../run/settings";
import type { Exchange } from "./retrace";
import type { Task } from "./task";
import type { Updates } from "./updates";

export const DEFAULT_MODEL = "default";

export type Question = Omit<ModelRequest, "signal" | "onToken" | "tools"> &
  Partial<Pick<ModelRequest, "tools">> & { isQuery?: boolean; timeoutMs?: number; tokenCap?: number };

type Answer = ClientReply & NonNullable<Exchange["reply"]>;

const reusable = new WeakMap<Journal, Map<string, Exchange[]>>();

/** Lets a run take each of these replies once, in whichever Flow, in place of a call that asks the same model the same. */
export function offerReplies(journal: Journal, exchanges: Exchange[]): void {
  reusable.set(
    journal,
    Map.groupBy(exchanges, ({ request, reply }) => keyOf(reply?.model, request)),
  );
}

/** A Flow's models by name. Every model call goes through `ask`, and so past the run's budget. */
export class Models {
  readonly #clients = new Map<string, ModelClient>();

  constructor(
    sources: [name: string, source: ModelSource][],
    private readonly updates: Updates,
  ) {
    for (const [name, source] of sources) this.#clients.set(name, new ModelClient(name, source));
  }

  get names(): string[] {
    return [...this.#clients.keys()];
  }

  client(name: string): ModelClient {
    const client = this.#clients.get(name);
    if (client) return client;
    const option = name === DEFAULT_MODEL ? "`model`" : "`models`";
    throw new RunFailure(
      "LLM_FAILED",
      `This Flow has no model named "${name}". Give it one in its ${option} option.`,
    );
  }

  async ask({ journal, signal }: Task, name: string, { isQuery, ...question }: Question): Promise<Answer> {
    const client = this.client(name);
    const earlier = reusable.get(journal)?.get(keyOf(client.modelId, question))?.shift()?.reply;
    if (earlier)
      return {
        ...earlier,
        usage: { inputTokens: 0, outputTokens: 0 },
        cachedTokens: undefined,
        reused: true,
      };

    const { usage, settings } = journal.state;
    const budget = settings.limits.tokens ?? DEFAULT_LIMITS.tokens;
    if (totalTokens(usage) >= budget) {
      throw new RunFailure(
        "ACTIVATION_DENIED",
        `The run has spent its budget of ${budget} tokens. Retry with a higher limit.`,
      );
    }
    const from = { runId: journal.id, agentId: question.agentId, isQuery };
    const reply = await client.ask({
      tools: [],
      ...question,
      signal,
      onToken: (text) => signal.aborted || this.updates.emit({ type: "token", ...from, text }),
      onRetry: (reason, waitMs) => this.updates.emit({ type: "retry", ...from, reason, waitMs }),
    });
    return { ...reply, model: client.modelId };
  }
}

function keyOf(model: string | undefined, question: Question): string {
  const { agentId, messages, tools = [], temperature, maxTokens, stop, responseSchema } = question;
  return JSON.stringify([model, agentId, messages, tools, temperature, maxTokens, stop, responseSchema]);
}
