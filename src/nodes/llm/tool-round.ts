import { asText, type Json, sameJson } from "../../base/json";
import { salvage } from "../../base/packing/packing";
import { clip } from "../../base/text";
import { type Message, TOOL_IMAGES, type ToolCall, type ToolDescription } from "../../contracts/model";
import type { AnyTool, Tool } from "../../contracts/tool";
import { Toolbox } from "../../tools/toolbox";
import type { LoopContext } from "./loop-context";
import { Outcome, type OutcomeData, stay } from "./outcomes";

/** A tool, or the name of one of the Flow's. */
export type NodeTool = AnyTool | string;

/** Errors that are the model's to deal with. Any other is the application's. */
const FOR_THE_MODEL = ["INVALID_ARGUMENTS", "OUTCOME_UNKNOWN", "DECLINED", "TOOL_ERROR"];

/** The calls of one round chose outcomes that exclude each other. */
export class Conflict extends Error {}

/** What a tool gave, as an outcome. Any plain value is the answer for another round. */
export function outcomeOf(given: unknown): Outcome {
  if (given instanceof Outcome) return given;
  // The model reads the text that stands for a part which is not JSON, so it needs no other word of that.
  const value = given === undefined ? undefined : salvage(given, () => {});
  if (!Array.isArray(value)) return stay(value === undefined ? undefined : asText(value));
  const attachments: string[] = [];
  const outcome = stay(asText(value.map((part) => withoutBytes(part, attachments))));
  return attachments[0]
    ? outcome.with({ messages: [{ role: "user", content: TOOL_IMAGES, attachments }] })
    : outcome;
}

/** A part of an MCP result may hold a file in base64, which no model can read as text. An image goes to `images`. */
function withoutBytes(part: Json, images: string[]): Json {
  const { type, resource, data = Object(resource).blob, mimeType = Object(resource).mimeType } = Object(part);
  if (
    !["image", "audio", "resource"].includes(type) ||
    typeof data !== "string" ||
    typeof mimeType !== "string"
  )
    return part;
  const isShown = /^image\/(png|jpeg|gif|webp)$/.test(mimeType);
  if (isShown) images.push(`data:${mimeType};base64,${data}`);
  return { type, mimeType, note: isShown ? "It is in the next message." : "It cannot be shown to you." };
}

/** The tools of one run of the loop. */
export class ToolRounds {
  readonly descriptions: ToolDescription[];
  readonly #own: Toolbox;
  readonly #cleanups: Outcome["cleanups"][number][] = [];

  constructor(
    private readonly context: LoopContext,
    tools: readonly NodeTool[],
  ) {
    const named = tools.filter((tool) => typeof tool === "string");
    const missing = named.find((name) => !context.tools.some((tool) => tool.name === name));
    if (missing) throw new Error(`The Flow has no tool "${missing}".`);
    this.#own = new Toolbox(
      tools.filter((tool) => typeof tool !== "string"),
      // No cell calls these, so any name will do that providers take.
      (name) => /^[\w-]{1,64}$/.test(name),
    );
    this.descriptions = [
      ...this.#own.descriptions,
      ...context.tools.filter(({ name }) => named.includes(name)),
    ];
  }

  /** Calls a tool, and records its outcome. A mistake of the model's comes back as feedback. */
  async execute({ name, args }: ToolCall): Promise<Outcome> {
    const tool = this.#own.get(name) ?? this.context.findTool(name);
    if (!tool || !this.descriptions.some((offered) => offered.name === name)) {
      return stay(
        `There is no tool "${name}". The tools are: ${this.descriptions.map((tool) => tool.name).join(", ")}.`,
      );
    }
    try {
      if ("graph" in tool) return outcomeOf(await this.context.tool(tool, args));
      const run: Tool["run"] = async (checked, context) => {
        const outcome = outcomeOf(await (tool as Tool).run(checked, context));
        this.#cleanups.push(...outcome.cleanups);
        return outcome.data;
      };
      return new Outcome((await this.context.tool({ ...tool, run } as Tool, args)) as unknown as OutcomeData);
    } catch (error) {
      const { code = "", message } = error as Error & { code?: string };
      if (!FOR_THE_MODEL.includes(code)) throw error;
      this.context.accept(error);
      return stay(message).with({ refused: true });
    }
  }

  /** Runs the tools' cleanups, the latest first. One that throws does not keep the others from running. */
  async cleanUp(): Promise<void> {
    for (const cleanup of this.#cleanups.splice(0).reverse()) {
      try {
        await cleanup();
      } catch (error) {
        this.context.log(`A cleanup failed: ${error}`);
      }
    }
  }
}

/** Runs a batch of calls in order. Gives the answers to all of them, and the outcome that ends the loop, if any. */
export async function runBatch(
  calls: readonly ToolCall[],
  execute: (call: ToolCall) => Promise<Outcome>,
): Promise<{ messages: Message[]; selected?: Outcome }> {
  const answers: Message[] = [];
  const attached: Message[] = [];
  const endings: Outcome[] = [];
  for (const call of calls) {
    const outcome =
      call.unreadArgs === undefined
        ? await execute(call)
        : stay(
            `The tool was not run, since its arguments are not a JSON object: ${clip(call.unreadArgs, 200)}`,
          );
    const { kind, feedback = "Done.", messages = [] } = outcome.data;
    answers.push({ role: "tool", content: feedback, toolCall: { id: call.id, name: call.name } });
    attached.push(...messages);
    if (kind !== "stay") endings.push(outcome);
  }
  const essence = ({ data: { kind, text, value, targets, message, state } }: Outcome): object => ({
    kind,
    text,
    value,
    targets,
    message,
    state,
  });
  const [selected] = endings;
  const other = selected && endings.find((outcome) => !sameJson(essence(outcome), essence(selected)));
  if (other)
    throw new Conflict(
      `Tools of one round chose different outcomes: ${selected?.data.kind}() and another ${other.data.kind}().`,
    );
  // Providers want every answer right after the calls, so attachments come last.
  return { messages: [...answers, ...attached], selected };
}
