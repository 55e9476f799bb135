import { ModelClient, type SentRequest } from "../model/client";
import type { Pause } from "../model/endpoint";
import { ModelError } from "../model/failure";
import type { ReplyMarks } from "../run/agent-events";
import { RunFailure } from "../run/errors";
import type { Message, ModelReply, ModelRequest, Usage } from "../run/model";
import type { Owner } from "../run/scope";
import { Budget } from "./budget";
import { secretsOf } from "./credentials";
import { FlowModel } from "./flow-model";
import { freezeMessages, hashOf } from "./hash";
import type { Host } from "./host";
import { identityOf, modelOf } from "./models";
import type { Engine } from "./task";

/** What a reply with no ceiling is expected to take, until a longer one has come. */
const USUAL_REPLY_TOKENS = 4096;
/** From this many messages on, an agent's prompt is kept so that the next one hashes only what is new. */
const LONG_HISTORY = 10;

type Request = Omit<ModelRequest, "signal" | "onToken">;

/** One call of a model. */
export interface Question {
  /** A name in the Flow's `models`. */
  model: string;
  request: Request;
  /** The same for this call in every try at it, and for no other call of the run. */
  callId: string;
  /** The cell or the node's try that asks, unless it is an agent's turn. */
  scope?: string;
  /** The call that it is, or for an agent's turn, the one that started the agent. */
  owner?: Owner;
  isQuery?: boolean;
  /** For the whole call, its waits included. */
  timeoutMs?: number;
  /** A ceiling on the reply's tokens, which is lowered to what the budget has left. */
  tokenCap?: number;
  /** Cuts the call off. */
  signal: AbortSignal;
  /** Keeps any further request from being sent, and lets one that is under way finish. */
  windDown: AbortSignal;
  /** Puts the answer in the journal, before anything else can happen. */
  record(answer: Answer): void;
}

export interface Answer extends ReplyMarks {
  reply: ModelReply & { model: string; usage: Usage };
  /** What the event that records it must add to the run's usage. */
  usage: Usage;
}

const FREE: Usage = Object.freeze({ inputTokens: 0, outputTokens: 0 });

/**
 * Every model call of a run goes through here. It takes a reply that has been paid for if there is one, waits out
 * passing trouble, holds the call's cost against the budget, and counts what is billed even if no reply comes.
 */
export class Gate {
  #longestReply = USUAL_REPLY_TOKENS;
  readonly #lastPrompts = new Map<string, readonly Message[]>();

  constructor(
    private readonly host: Host,
    private readonly engine: Engine,
  ) {}

  /** Resolves once the answer is recorded. Rejects with a `ModelError`, a `RunFailure`, or a signal's reason. */
  async ask(question: Question): Promise<void> {
    const { request, timeoutMs = Infinity } = question;
    const model = modelOf(this.host, question.model);
    const hash = this.#hashOf(question);
    const spare = this.engine.journal.state.spareReplies.find(hash, request.agentId);
    if (spare)
      return question.record({
        reply: { ...spare.reply, usage: FREE },
        usage: FREE,
        hash,
        reused: true,
        lacks: spare.lacks,
      });

    const timeout = timeoutMs < 2 ** 31 ? AbortSignal.timeout(timeoutMs) : undefined;
    const timed = (signal: AbortSignal): AbortSignal =>
      timeout ? AbortSignal.any([signal, timeout]) : signal;
    const asked = { ...question, signal: timed(question.signal), windDown: timed(question.windDown) };
    try {
      await (model instanceof FlowModel
        ? model.ask(this.engine, asked, hash, secretsOf(this.host))
        : this.#persist(model, asked, hash));
    } catch (thrown) {
      question.signal.throwIfAborted();
      const error = timeout?.aborted
        ? new ModelError("timeout", `No reply came in ${timeoutMs} ms.`)
        : thrown;
      throw error instanceof ModelError && model instanceof ModelClient
        ? await model.diagnose(error, question.signal)
        : error;
    }
  }

  #hashOf({ model, request, scope }: Question): string {
    const { agentId, tools, temperature, maxTokens, stop, responseSchema } = request;
    let { messages } = request;
    if (scope === undefined) {
      messages = freezeMessages(this.#lastPrompts.get(agentId) ?? [], messages);
      if (messages.length > LONG_HISTORY) this.#lastPrompts.set(agentId, messages);
    }
    return hashOf([
      identityOf(this.host, model),
      messages,
      tools,
      temperature,
      maxTokens,
      stop,
      responseSchema,
    ]);
  }

  #persist(client: ModelClient, question: Question, hash: string): Promise<void> {
    const { request, tokenCap, windDown } = question;
    const budget = Budget.of(this.engine.journal);
    const tryOnce = (): Promise<void> => {
      const ceiling = client.ceilingOf(request, tokenCap);
      const estimate = client.estimate(request) + (ceiling < Infinity ? ceiling : this.#longestReply);
      return budget.during(estimate, windDown, (free) => {
        windDown.throwIfAborted();
        const isCutByBudget = tokenCap !== undefined && free < ceiling;
        const sent = { ...question, tokenCap: isCutByBudget ? free : tokenCap };
        return this.engine.seeThrough(this.#send(client, sent, hash, isCutByBudget));
      });
    };
    return client.endpoint.persist(tryOnce, {
      maxRetries: client.config?.maxRetries,
      signal: windDown,
      onWait: (pause, waitMs) => this.#tellOfWait(client, question, pause, waitMs),
    });
  }

  async #send(client: ModelClient, question: Question, hash: string, isCutByBudget: boolean): Promise<void> {
    const { request, tokenCap, signal, scope, isQuery } = question;
    const { agentId } = request;
    const from = { runId: this.engine.journal.id, agentId, isQuery };
    let uncounted: SentRequest | undefined;
    // On an abort this runs at once, so the cost is in the journal before the run's halt is.
    const bill = (): void => {
      const usage = uncounted?.cost();
      uncounted = undefined;
      if (usage) this.engine.append([{ type: "tokens_spent", scope, usage }]);
    };
    signal.addEventListener("abort", bill);
    try {
      const onToken = (text: string): void => {
        if (!signal.aborted) this.host.updates.emit({ type: "token", ...from, text });
      };
      uncounted = client.begin({ ...request, tokenCap, signal, onToken });
      const { redacted, ...reply } = await uncounted.reply;
      signal.throwIfAborted();
      if (reply.truncated && isCutByBudget)
        throw new RunFailure(
          "ACTIVATION_DENIED",
          "The run's budget of tokens ran out in mid-reply. Retry with a higher limit.",
        );
      this.#longestReply = Math.max(this.#longestReply, reply.usage.outputTokens);
      uncounted = undefined;
      question.record({ reply: { ...reply, model: client.modelId }, usage: reply.usage, hash, redacted });
    } finally {
      signal.removeEventListener("abort", bill);
      bill();
    }
  }

  #tellOfWait(client: ModelClient, { request, isQuery }: Question, pause: Pause, waitMs: number): () => void {
    const { error, until } = pause;
    const wait = {
      runId: this.engine.journal.id,
      agentId: request.agentId,
      isQuery,
      fault: error.isOffline ? "offline" : error.fault,
      reason: client.explain(error, "cause alone"),
      until,
      tryNow: client.endpoint.tryNow,
    };
    return this.host.updates.beginWait(wait, waitMs);
  }
}
