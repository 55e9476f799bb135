import type { Message, ModelReply, ToolCall, Usage } from "../run/model";
import type { ModelCall, NodeContext } from "../run/node";

export interface LlmRunRequest extends Omit<ModelCall, "messages"> {
  /** The system prompt. */
  prompt?: string;
  history: readonly Message[];
  /** Answers one of the model's tool calls. */
  execute?(call: ToolCall): string | Promise<string>;
  maxRounds?: number;
}

export interface LlmRunResult {
  response: string;
  /** What the loop added to the history. */
  messages: Message[];
  usage: Usage;
}

/** The one model/tool loop: it asks the model, and answers its tool calls, until it replies with text alone. */
export class LlmRunner {
  constructor(private readonly context: Pick<NodeContext, "model">) {}

  async run({ prompt, history, execute, maxRounds = 1, ...options }: LlmRunRequest): Promise<LlmRunResult> {
    const system: Message[] = prompt ? [{ role: "system", content: prompt }] : [];
    const messages: Message[] = [];
    const usage = { inputTokens: 0, outputTokens: 0 };
    for (let round = 1; ; round++) {
      const reply = await this.context.model({ ...options, messages: [...system, ...history, ...messages] });
      const { text, toolCalls = [] }: ModelReply = reply;
      usage.inputTokens += reply.usage.inputTokens;
      usage.outputTokens += reply.usage.outputTokens;
      if (!execute || toolCalls.length === 0)
        return { response: text, messages: [...messages, { role: "assistant", content: text }], usage };
      if (round === maxRounds)
        throw new Error(`The model was still calling tools after ${maxRounds} rounds.`);
      messages.push({ role: "assistant", content: text, toolCalls });
      for (const call of toolCalls)
        messages.push({
          role: "tool",
          content: await execute(call),
          toolCall: { id: call.id, name: call.name },
        });
    }
  }
}
