import { type ClientReply, ModelClient } from "../model/client";
import type { ModelSource } from "../model/config";
import { RunFailure } from "../run/errors";
import { type ModelRequest, totalTokens } from "../run/model";
import { DEFAULT_LIMITS } from "../run/settings";
import type { Task } from "./task";
import type { Updates } from "./updates";

export const DEFAULT_MODEL = "default";

export type Question = Omit<ModelRequest, "signal" | "onToken" | "tools"> &
  Partial<Pick<ModelRequest, "tools">> & { isQuery?: boolean; timeoutMs?: number; tokenCap?: number };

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

  ask({ journal, signal }: Task, name: string, { isQuery, ...question }: Question): Promise<ClientReply> {
    const { usage, settings } = journal.state;
    const budget = settings.limits.tokens ?? DEFAULT_LIMITS.tokens;
    if (totalTokens(usage) >= budget) {
      throw new RunFailure(
        "ACTIVATION_DENIED",
        `The run has spent its budget of ${budget} tokens. Retry with a higher limit.`,
      );
    }
    const from = { runId: journal.id, agentId: question.agentId, isQuery };
    return this.client(name).ask({
      tools: [],
      ...question,
      signal,
      onToken: (text) => signal.aborted || this.updates.emit({ type: "token", ...from, text }),
      onRetry: (reason, waitMs) => this.updates.emit({ type: "retry", ...from, reason, waitMs }),
    });
  }
}
