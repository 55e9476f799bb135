import { askWithinContext, type Compaction } from "../../agent/prompt/compaction";
import * as is from "../../base/options";
import type { LlmPolicy } from "../../contracts/conversation";
import {
  cutOffAfter,
  estimatePromptTokens,
  type Message,
  type ModelReply,
  type ToolDescription,
  type Usage,
} from "../../contracts/model";
import { isOutage } from "../../contracts/model-faults";
import type { NodeContext } from "../../contracts/node-context";
import { EarlierTurns } from "./earlier-turns";
import type { Awaitable, LlmError, LlmLifecycle } from "./hooks";
import type { LoopCall, LoopContext } from "./loop-context";
import type { FollowUp, LlmRunRequest, LlmRunResult } from "./loop-request";
import { REQUEST } from "./loop-request";
import { direct, type ModelSwitch, Outcome } from "./outcomes";
import { Conflict, runBatch, ToolRounds } from "./tool-round";

/** How often a rejected reply is asked for again, and the most that `shouldRetryLlmError` may ask for. */
const MAX_REJECTIONS = 2;
const MAX_ERROR_RETRIES = 5;

type Reply = ModelReply & { usage: Usage };
/** The one model/tool loop. It asks the model and answers its tool calls, until there is text or an outcome. */
export class LlmRunner {
  readonly #usage = { inputTokens: 0, outputTokens: 0 };
  readonly #request: LlmRunRequest;
  readonly #policy: LlmPolicy;
  readonly #tools: ToolRounds;
  readonly #earlier: EarlierTurns;
  #alternate?: string;
  #latest?: ModelReply;

  /** Runs the loop, then `after`, then the cleanups that its tools asked for, however it ends. */
  static async run<Result = LlmRunResult>(
    context: NodeContext<unknown>,
    request: LlmRunRequest,
    after: (result: LlmRunResult, followUp: FollowUp) => Awaitable<Result> = (result) => result as Result,
  ): Promise<Result> {
    const runner = new LlmRunner(context as LoopContext, is.checked("LlmRunner.run", REQUEST, request));
    try {
      const result = await runner.#loop();
      return await after(result, {
        ask: (messages) => runner.#followUp([...result.messages, ...messages]),
        blame: (error) => runner.#blame(error),
      });
    } finally {
      await runner.#tools.cleanUp();
    }
  }

  private constructor(
    private readonly context: LoopContext,
    request: LlmRunRequest,
  ) {
    this.#request = request;
    this.#policy = { ...context.conversation.role.policy, ...request.policy };
    this.#earlier = new EarlierTurns(request.transcript);
    this.#tools = new ToolRounds(context, request.tools ?? []);
  }

  async #loop(): Promise<LlmRunResult> {
    const { transcript, maxRounds = 8, endAtLimit, execute = (_, proceed) => proceed() } = this.#request;
    const history = [...(transcript?.messages ?? []), ...this.#request.history];
    const { emptyHistorySeed } = this.#policy;
    const needsSeed = emptyHistorySeed !== null && (history.at(-1)?.role ?? "assistant") === "assistant";
    const messages: Message[] = needsSeed ? [{ role: "user", content: emptyHistorySeed }] : [];
    const usage = this.#usage;
    for (let rounds = 0, response = ""; ; ) {
      const reply = await this.#nextReply(messages, this.#tools.descriptions);
      if (reply instanceof Outcome) return { response, outcome: reply, messages, usage };
      const { text, toolCalls = [], verbatim, truncated } = reply;
      if (toolCalls.length === 0)
        return {
          response: text,
          messages,
          usage,
          ...(verbatim && { verbatim }),
          ...(truncated && { truncated }),
        };
      response = text || response;
      const calls = toolCalls.map((call, index) => ({
        ...call,
        id: call.id ?? `call_${history.length + messages.length}_${index}`,
      }));
      // A retry after the limit has fresh rounds. Where the limit only ends the loop, it must end in the same place.
      if (endAtLimit || !this.context.isReplayed(this.#latest as ModelReply)) rounds++;
      const batch = await runBatch(calls, (call) => execute(call, () => this.#tools.execute(call))).catch(
        (error) => {
          // The model has given up, or asked for two things at once. Only another reply can mend that.
          throw error instanceof Conflict || Object(error).code === "AUTHOR_FAIL"
            ? this.#blame(error)
            : error;
        },
      );
      messages.push(
        { role: "assistant", content: text, toolCalls: calls, ...(verbatim && { verbatim }) },
        ...batch.messages,
      );
      if (batch.selected) return { response, outcome: batch.selected, messages, usage };
      if (endAtLimit && rounds >= maxRounds) return { response, messages, usage, isAtLimit: true };
      if (rounds >= maxRounds)
        throw new Error(`The model was still calling tools after ${maxRounds} rounds.`);
    }
  }

  async #followUp(messages: Message[]): Promise<string> {
    const reply = await this.#nextReply(messages, []);
    return reply instanceof Outcome ? (reply.data.text ?? "") : reply.text;
  }

  #blame<Fault extends Error>(error: Fault): Fault {
    if (this.#latest) this.context.blame(this.#latest, error);
    return error;
  }

  /** Take this anew for each hook, since it throws once the run has stopped. */
  get #hooks(): LlmLifecycle {
    this.context.signal.throwIfAborted();
    return this.#request.lifecycle ?? {};
  }

  /** One round's accepted reply, or what a hook recovers with. Only the model's own faults are recovered from. */
  async #nextReply(messages: Message[], tools: ToolDescription[]): Promise<ModelReply | Outcome> {
    for (;;) {
      const given = await this.#acceptedReply(messages, tools);
      if (!(given instanceof Error)) return given;
      const specific =
        given.fault === "blocked"
          ? await this.#hooks.onLlmBlocked?.(given)
          : given.fault === "empty"
            ? await this.#hooks.onEmptyModelResponse?.()
            : undefined;
      const recovery = specific ?? (await this.#hooks.onLlmError?.(given));
      const isEnding = typeof recovery === "string" || recovery instanceof Outcome;
      if (!isEnding && (!recovery || this.#alternate !== undefined)) {
        // Code around the loop must not take an outage for an answer.
        if (isOutage(given.fault)) this.context.fail(given);
        throw given;
      }
      this.context.accept(given);
      if (isEnding) return typeof recovery === "string" ? direct(recovery) : recovery;
      this.#alternate = (recovery as ModelSwitch).retryWithModel;
    }
  }

  async #acceptedReply(messages: Message[], tools: ToolDescription[]): Promise<ModelReply | LlmError> {
    const tries = { failed: 0, empty: 0, rejected: 0 };
    for (let nudge: string | undefined; ; ) {
      const reply = await this.#ask(
        nudge ? [...messages, { role: "user", content: nudge }] : messages,
        tools,
      );
      if (reply instanceof Error) {
        if (
          ++tries.failed > MAX_ERROR_RETRIES ||
          !(await this.#hooks.shouldRetryLlmError?.(reply, tries.failed))
        )
          return reply;
        this.context.accept(reply);
      } else if (reply.truncated && (!this.#request.isForUser || reply.toolCalls || !reply.text.trim())) {
        return this.#blame(
          fault("truncated", `${cutOffAfter(reply.usage)} Ask for less, or allow more tokens.`),
        );
      } else if (!reply.toolCalls && !reply.text.trim()) {
        if (tries.empty++ >= this.#policy.emptyResponseRetries)
          return this.#blame(fault("empty", "The model gave an empty reply."));
        nudge = "Your reply was empty. Please answer.";
      } else {
        const verdict = (await this.#hooks.checkResponse?.(reply)) ?? true;
        if (verdict === true) return reply;
        if (tries.rejected++ >= MAX_REJECTIONS)
          return this.#blame(
            fault("rejected", `The model's replies were all rejected. ${verdict || ""}`.trim()),
          );
        nudge = verdict || undefined;
      }
    }
  }

  /** One round's call, after a summary of the transcript if that has too little room. */
  async #ask(messages: Message[], tools: ToolDescription[]): Promise<Reply | LlmError> {
    const { prompt, history, temperature, maxTokens, stop, responseSchema } = this.#request;
    const options = { tools: tools[0] && tools, temperature, maxTokens, stop, responseSchema };
    const system: Message[] = prompt ? [{ role: "system", content: prompt }] : [];
    const turn = [...history, ...messages];
    const earlier = this.#earlier;
    try {
      const reply = await askWithinContext({
        ask: (compacts) =>
          this.#call({
            ...options,
            messages: [...system, ...earlier.before(turn)],
            compacts: earlier.canShrink ? compacts : undefined,
          }),
        plan: (room) => earlier.plan(room, estimatePromptTokens([...system, ...turn], tools)),
        summarise: (compaction, notes) => this.#summarise(compaction, notes === "with notes"),
        onHandled: (error) => this.context.accept(error),
      });
      this.#latest = reply;
      return tools.length > 0 ? reply : { ...reply, toolCalls: undefined };
    } catch (error) {
      if ((error as LlmError).fault) return error as LlmError;
      throw error;
    }
  }

  async #summarise({ request, summaryWith }: Compaction, withNotes: boolean): Promise<void> {
    const ask = (): Promise<Reply> =>
      this.#call({ messages: request, isAside: true, compacts: "if refused" });
    this.#earlier.summarise(summaryWith(withNotes ? await this.#earlier.notesFor(request, ask) : undefined));
  }

  async #call(call: LoopCall): Promise<Reply> {
    const { agentId, effort, tokenCap, onUsage } = this.#request;
    const model = this.#alternate ?? this.#request.model;
    const { timeoutMs } = this.#policy;
    const reply = await this.context.modelForLoop({ agentId, ...call, model, effort, tokenCap, timeoutMs });
    onUsage?.(reply.usage);
    this.#usage.inputTokens += reply.usage.inputTokens;
    this.#usage.outputTokens += reply.usage.outputTokens;
    return reply;
  }
}

function fault(fault: string, message: string): LlmError {
  return Object.assign(new Error(message), { code: "LLM_FAILED" as const, fault });
}
