import { isObject, type Json, type JsonObject } from "../../base/json";
import type { Patch } from "../../contracts/conversation";
import type { Message, ModelReply } from "../../contracts/model";
import type { NodeContext } from "../../contracts/node";
import { type LlmConfig, LlmNode, type LlmNodeExitContext, type ResponseOutcome } from "../llm/llm-node";
import { type ModelSwitch, Outcome, type OutcomeData } from "../llm/outcomes";
import builders from "../llm/outcomes?guest";
import type { LlmError, Recovery } from "../llm/runner";
import type { NodeTool } from "../llm/tool-round";
import type { ChatConfig } from "../model-types";
import { render } from "../templates/mustache";

const IN_SCOPE =
  "stay, direct, taskResult, go, directTo, fanout, finish, retryWithModel, getState, saveState, saveContext";

/** The code comes first, so that its errors give its own line numbers. */
const program = (code: string): string => `const main = async ({ ${IN_SCOPE} }) => {${code}
};
const builders = ${builders}, patches = [];
let own = $own;
const given = await main({
  ...builders,
  getState: () => own,
  saveState: (patch) => void patches.push({ channel: "", patch: (own = { ...own, ...patch }, patch) }),
  saveContext: (patch) => void patches.push({ patch }),
});
if (given?.cleanups?.length) throw new Error("A sandbox has nothing to clean up.");
return given instanceof builders.Outcome ? { outcome: given.data, patches } : { value: given, patches };`;

/** An `LlmNode` whose prompt is a template, and whose hooks and tools are code for the sandbox. */
class ChatNode extends LlmNode {
  static readonly type = "chat";

  getPrompt(): string {
    const state = this.graphState as unknown as Record<string, JsonObject>;
    return render(this.#config.prompt, { ...state.inputs, ...(this.getState() as JsonObject), ...state });
  }

  override getTools(): NodeTool[] {
    return this.#config.tools.map((tool) =>
      typeof tool === "string"
        ? tool
        : { ...tool, repeatable: true, run: (args: Json) => this.#evaluate(tool.code, { args }) },
    );
  }

  override getLlmConfig(): LlmConfig {
    const { profile, temperature, max_tokens, effort } = this.#config;
    return {
      model: profile || undefined,
      temperature: temperature ?? undefined,
      maxTokens: max_tokens ?? undefined,
      effort: effort ?? undefined,
    };
  }

  protected override async onEnter(
    message: Message | undefined,
    priorNode?: string,
  ): Promise<Message | undefined> {
    const given = this.#config.hooks.onEnter
      ? await this.#hook<Json>("onEnter", { message, priorNode })
      : message;
    if (typeof given === "string") return { role: "user", content: given };
    if (given != null && !(isObject(given) && typeof given.content === "string"))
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
    return code ? ((await this.#evaluate(code, args)) as Result) : undefined;
  }

  async #evaluate(code: string, args: object): Promise<unknown> {
    const given = Object.fromEntries(Object.entries(args).map(([name, value]) => [name, value ?? null]));
    const ran = await this.context.evaluate(program(code), {
      ...given,
      state: this.graphState,
      $own: this.getState(),
    });
    const {
      outcome,
      value,
      patches = [],
    } = (ran ?? {}) as { outcome?: OutcomeData; value?: Json; patches?: Patch[] };
    for (const { channel, patch } of patches) {
      if (channel === undefined) this.saveContext(patch);
      else this.saveState(patch);
    }
    return outcome ? new Outcome({ ...outcome, patches: undefined }) : (value ?? undefined);
  }
}

const plain = ({ message, fault }: LlmError): object => ({ error: { message, fault } });

export const run = (_: JsonObject, context: NodeContext<ChatConfig>): Promise<JsonObject> =>
  context.fireAs(ChatNode);
