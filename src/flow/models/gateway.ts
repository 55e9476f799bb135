import { abortable } from "../../base/async";
import { setAlarm } from "../../base/clock";
import { RunFailure } from "../../base/errors";
import { hashOf } from "../../base/hash";
import { estimatePromptTokens, type Prompt, type Usage } from "../../contracts/model";
import { ModelClient, type SentRequest } from "../../model/client";
import { diagnose, reasonToWait } from "../../model/diagnose";
import type { Pause } from "../../model/endpoint";
import { ModelError } from "../../model/model-error";
import { spent } from "../../run/state/cost";
import type { DriverHandle } from "../driver/task";
import type { Host } from "../host";
import type { FromModel } from "../updates";
import { Budget, type Estimate } from "./budget";
import { askFlow } from "./flow-model";
import { secretsOf } from "./flow-secrets";
import type { Gateway, GatewayCall } from "./gateway-call";
import { HistoryHashes } from "./history-hashes";
import { describeModels, recall } from "./model-facts";
import { identityOf, modelOf } from "./models";

/** What a reply with no ceiling is expected to take, until a longer one has come. */
const USUAL_REPLY_TOKENS = 4096;
const FREE: Usage = Object.freeze({ inputTokens: 0, outputTokens: 0 });

/**
 * Every model call of a run goes through here. It takes a reply that has been paid for if there is one, waits out
 * passing trouble, holds the call's cost against the budget, and counts what is billed even if no reply comes.
 */
export class ModelGateway implements Gateway {
  #longestReply = USUAL_REPLY_TOKENS;
  #described?: Promise<void>;
  readonly #histories = new HistoryHashes();

  constructor(
    private readonly host: Host,
    private readonly driver: DriverHandle,
  ) {}

  describeModels(): Promise<void> {
    this.#described ??= describeModels(this.host, this.driver, [...this.host.models.keys()]);
    return this.#described;
  }

  async ask(question: GatewayCall): Promise<void> {
    const { request, timeoutMs = Infinity } = question;
    const model = modelOf(this.host, question.model);
    const hash = this.#hashOf(question);
    const { spareReplies } = this.driver.journal.state;
    const spare = spareReplies.find(hash, request.agentId, question.callId);
    if (spare) {
      if (question.review) await question.review(spare.reply.text);
      // Another call that asks the same may have taken it meanwhile.
      if (spare !== spareReplies.find(hash, request.agentId, question.callId)) return this.ask(question);
      const reply = { ...spare.reply, usage: FREE };
      return question.record({ reply, usage: FREE, hash, reused: true, lacks: spare.lacks });
    }

    const timeout = new AbortController();
    const cancelAlarm = setAlarm(this.host.clock, timeoutMs, () =>
      timeout.abort(new DOMException("signal timed out", "TimeoutError")),
    );
    const timed = (signal: AbortSignal): AbortSignal =>
      timeoutMs < Infinity ? AbortSignal.any([signal, timeout.signal]) : signal;
    const asked = { ...question, signal: timed(question.signal), windDown: timed(question.windDown) };
    try {
      if (model instanceof ModelClient) return await this.#persist(model, asked, hash);
      asked.windDown.throwIfAborted();
      await this.driver.seeThrough(askFlow(model, this.driver, asked, hash, secretsOf(this.host)));
    } catch (thrown) {
      question.signal.throwIfAborted();
      const error = timeout.signal.aborted
        ? new ModelError("timeout", `No reply came in ${timeoutMs} ms.`)
        : thrown;
      if (!(error instanceof ModelError && model instanceof ModelClient)) throw error;
      const diagnosed = await diagnose(model, error, question.signal);
      diagnosed.room = error.room;
      if (error.fault !== "context") throw diagnosed;
      if (question.compacts) diagnosed.room = model.window.noteOverflow(request);
      await describeModels(this.host, this.driver, [question.model]);
      throw diagnosed;
    } finally {
      cancelAlarm();
    }
  }

  #hashOf({ model, request, scope, isAside }: GatewayCall): string {
    const { agentId, messages, tools, temperature, maxTokens, stop, responseSchema, effort } = request;
    const isTurn = scope === undefined && !isAside;
    const history = isTurn ? this.#histories.hashOf(agentId, messages) : messages;
    return hashOf([
      identityOf(this.host, model),
      history,
      tools,
      temperature,
      maxTokens,
      stop,
      responseSchema,
      effort,
    ]);
  }

  /** Sends the request once the budget has room, and again after passing trouble. */
  async #persist(client: ModelClient, question: GatewayCall, hash: string): Promise<void> {
    const { request, tokenCap, windDown } = question;
    const lookingUp = client.lookUp();
    if (lookingUp) await abortable(lookingUp, question.signal);
    recall(this.driver.journal.state.settings, question.model, client);
    const { room } = client.window;
    if (
      question.compacts === "early" &&
      room < Infinity &&
      estimatePromptTokens(request.messages, request.tools) > room
    )
      throw Object.assign(new ModelError("crowded", `There is room for ${room} tokens.`), { room });

    const budget = Budget.of(this.driver.journal);
    const tryOnce = (): Promise<void> => {
      const ceiling = client.ceilingOf(request, tokenCap);
      const estimate = estimateOf(client, request, ceiling < Infinity ? ceiling : this.#longestReply);
      return budget.during(estimate, windDown, (free) => {
        windDown.throwIfAborted();
        const isCutByBudget = tokenCap !== undefined && free < ceiling;
        const sent = { ...question, tokenCap: isCutByBudget ? free : tokenCap };
        return this.driver.seeThrough(this.#send(client, sent, hash, isCutByBudget));
      });
    };
    return client.endpoint.persist(tryOnce, {
      clock: this.host.clock,
      maxRetries: client.config?.maxRetries,
      signal: windDown,
      onWait: (pause, waitMs) => this.#tellOfWait(client, question, pause, waitMs),
    });
  }

  /** One request. Whatever it may have cost is recorded, also if no reply comes of it. */
  async #send(
    client: ModelClient,
    question: GatewayCall,
    hash: string,
    isCutByBudget: boolean,
  ): Promise<void> {
    const { request, tokenCap, signal, isQuery, isAside, compacts } = question;
    let uncounted: SentRequest | undefined;
    // On an abort this runs at once, so the cost is in the journal before the run's halt is.
    const bill = (): void => {
      const cost = uncounted?.cost();
      uncounted = undefined;
      if (cost) this.driver.append([spent(question, { ...cost, model: client.modelId })]);
    };
    signal.addEventListener("abort", bill);
    try {
      const from = this.#sourceOf(question);
      const streaming = (type: "token" | "reasoning") => (text: string) => {
        if (!signal.aborted && !isAside) this.host.updates.emit({ type, ...from, text });
      };
      const onToken = streaming("token");
      const onReasoning = streaming("reasoning");
      const goesOn =
        compacts || request.tools.length > 0 || request.messages.some(({ role }) => role === "assistant");
      const isContinued = Boolean(goesOn) && !isQuery && !isAside;
      uncounted = client.send({ ...request, tokenCap, isContinued, signal, onToken, onReasoning });
      const { redacted, dollars, ...reply } = await uncounted.reply;
      if (question.review) await question.review(reply.text);
      signal.throwIfAborted();
      if (reply.truncated && isCutByBudget)
        throw new RunFailure(
          "ACTIVATION_DENIED",
          "The run's budget of tokens ran out in mid-reply. Retry with a higher limit.",
        );
      this.#longestReply = Math.max(this.#longestReply, reply.usage.outputTokens);
      uncounted = undefined;
      question.record({
        reply: { ...reply, model: client.modelId },
        usage: reply.usage,
        dollars,
        hash,
        redacted,
      });
    } finally {
      signal.removeEventListener("abort", bill);
      bill();
    }
  }

  #sourceOf({ request: { agentId }, callId, isQuery }: GatewayCall): FromModel {
    return { runId: this.driver.journal.id, agentId, callId, isQuery };
  }

  #tellOfWait(client: ModelClient, question: GatewayCall, pause: Pause, waitMs: number): () => void {
    const { error, until } = pause;
    const wait = {
      ...this.#sourceOf(question),
      fault: error.isOffline ? "offline" : error.fault,
      reason: reasonToWait(client, error),
      until,
      tryNow: client.endpoint.tryNow,
    };
    return this.host.updates.beginWait(wait, waitMs);
  }
}

function estimateOf(
  { modelId, window, pricing }: ModelClient,
  request: Prompt,
  outputTokens: number,
): Estimate {
  const inputTokens = window.estimate(request);
  const dollars = pricing && {
    whole: pricing.dollarsFor({ inputTokens, outputTokens }),
    prompt: pricing.dollarsFor({ inputTokens, outputTokens: 0 }),
  };
  return { model: modelId, tokens: inputTokens + outputTokens, dollars };
}
