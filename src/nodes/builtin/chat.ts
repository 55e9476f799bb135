// An `LlmNode` whose prompt is a template, and whose hooks and tools are code for the sandbox. It uses only what
// `tabloom` exports, so a copy of this file is a start for a node type of your own.

import type { Json, JsonObject } from "../../base/json";
import type { Message, ModelReply } from "../../contracts/model";
import type { ConfigOf } from "../define";
import { field, modelOptions } from "../define";
import type { LlmConfig, LlmError, LlmNodeExitContext, Recovery, ResponseOutcome } from "../llm/hooks";
import { LlmNode } from "../llm/llm-node";
import type { ModelSwitch } from "../llm/outcomes";
import type { NodeTool } from "../llm/tool-round";
import { renderTemplate, templateFault } from "../templates/mustache";

const HOOKS = [
  "onEnter",
  "onResponse",
  "onExit",
  "checkResponse",
  "shouldRetryLlmError",
  "onLlmBlocked",
  "onEmptyModelResponse",
  "onLlmError",
  "onInvalidJsonResponse",
] as const;

const CodeTool = field.object({
  name: field.text,
  description: field.optional(field.text, ""),
  parameters: field.optional(field.anyObject),
  code: field.text,
});

const Config = field.object({
  prompt: field.text,
  tools: field.optional(field.list(field.oneOf([field.text, CodeTool])), []),
  hooks: field.optional(field.record(field.choice(HOOKS), field.text), {}),
  state: field.optional(field.anyObject),
  ...modelOptions.schema,
});
type ChatConfig = ConfigOf<typeof Config>;

export class Chat extends LlmNode {
  static readonly type = "chat";
  static readonly palette = {
    title: "Chat",
    about: "A stage of a conversation, with tools and hooks",
    group: "Models",
    config: { prompt: "You are a helpful assistant." },
  };
  static readonly configSchema = Config;
  static readonly fields = {
    ...modelOptions.fields,
    prompt: { kind: "prose" },
    tools: { kind: "tool" },
    description: { kind: "prose" },
    code: { kind: "code" },
  } as const;
  static readonly check = ({ prompt }: ChatConfig): string | undefined => templateFault(prompt);

  getPrompt(): string {
    const state = this.graphState as unknown as Record<string, JsonObject>;
    return renderTemplate(this.#config.prompt, {
      ...state.inputs,
      ...(this.getState() as JsonObject),
      ...state,
    });
  }

  override getTools(): NodeTool[] {
    return this.#config.tools.map((tool) =>
      typeof tool === "string"
        ? tool
        : {
            ...tool,
            parameters: tool.parameters ?? undefined,
            repeatable: true,
            run: (args: Json) => this.evaluate(tool.code, { args }),
          },
    );
  }

  override getLlmConfig(): LlmConfig {
    return modelOptions.read(this.#config);
  }

  protected override async onEnter(
    message: Message | undefined,
    priorNode?: string,
  ): Promise<Message | undefined> {
    const given = this.#config.hooks.onEnter
      ? await this.#hook<Json>("onEnter", { message, priorNode })
      : message;
    if (typeof given === "string") return { role: "user", content: given };
    if (given != null && typeof Object(given).content !== "string")
      throw new Error("onEnter must return a message, text or nothing.");
    return given ? { ...(given as unknown as Message), role: "user" } : undefined;
  }

  protected override onResponse(response: string): Promise<ResponseOutcome | undefined> {
    return this.#hook("onResponse", { response });
  }

  protected override async onExit({ outcome, mode, usage }: LlmNodeExitContext): Promise<void> {
    await this.#hook("onExit", { outcome, mode, usage });
  }

  protected override checkResponse(candidate: ModelReply): Promise<boolean | string | undefined> {
    return this.#hook("checkResponse", { candidate });
  }

  protected override shouldRetryLlmError(error: LlmError, attempt: number): Promise<boolean | undefined> {
    return this.#hook("shouldRetryLlmError", { ...plain(error), attempt });
  }

  protected override onLlmBlocked(error: LlmError): Promise<Recovery | undefined> {
    return this.#hook("onLlmBlocked", plain(error));
  }

  protected override onEmptyModelResponse(): Promise<Recovery | undefined> {
    return this.#hook("onEmptyModelResponse", {});
  }

  protected override onLlmError(error: LlmError): Promise<Recovery | ModelSwitch | undefined> {
    return this.#hook("onLlmError", plain(error));
  }

  protected override onInvalidJsonResponse(text: string, fault: string): Promise<string | undefined> {
    return this.#hook("onInvalidJsonResponse", { text, fault });
  }

  get #config(): ChatConfig {
    return this.context.config as ChatConfig;
  }

  async #hook<Result>(name: keyof ChatConfig["hooks"], args: object): Promise<Result | undefined> {
    const code = this.#config.hooks[name];
    return code ? ((await this.evaluate(code, args)) as Result) : undefined;
  }
}

const plain = ({ message, fault }: LlmError): object => ({ error: { message, fault } });
