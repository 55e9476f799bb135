import { ModelError } from "../model/failure";
import { RunFailure } from "../run/errors";
import { isObject } from "../run/json";
import type { Message } from "../run/model";
import { Workspace } from "../run/workspace";
import { toJson } from "../sandbox/packing";
import type { Call } from "../sandbox/runtime";
import { check } from "../tools/schema";
import type { CallPlan } from "./calls";
import type { Host } from "./host";
import { DEFAULT_MODEL } from "./models";
import type { Task } from "./task";

/** What a call from sandboxed code means. Throws what the code should see as a rejection. */
export async function planCall(host: Host, task: Task, agentId: string, call: Call): Promise<CallPlan> {
  if (call.name === "llm_query") return planQuery(host, task, agentId, call);
  if (call.name !== "ask_user") return planTool(host, task, agentId, call);
  if (!host.askUser) throw new Error("Nobody can answer questions here. Decide for yourself.");
  if (typeof call.args !== "string") throw new Error("ask_user takes the question as a string.");
  return { kind: "question" };
}

async function planTool(
  { tools }: Host,
  { journal }: Task,
  agentId: string,
  { name, args }: Call,
): Promise<CallPlan> {
  const tool = tools.get(name);
  if (!tool) throw new Error(`The tool ${name} is not available here.`);
  // The tool gets a copy of its own: the journal holds the arguments too.
  const checked = tool.parameters ? await check(tool.parameters, toJson(args)) : { value: toJson(args) };
  if ("fault" in checked) throw new Error(`${name} takes one object that fits its schema:\n${checked.fault}`);
  return {
    kind: "work",
    repeatable: tool.repeatable === true,
    needsApproval: tool.needsApproval,
    async perform(signal) {
      const files = new Workspace(journal.state.files);
      const value = await tool.run(checked.value, { runId: journal.id, agentId, signal, files });
      return {
        value: value === undefined ? value : toJson(value),
        changes: files.changes[0] && [...files.changes],
      };
    },
  };
}

function planQuery({ models }: Host, task: Task, agentId: string, { id, args }: Call): CallPlan {
  const own = task.journal.state.agents.get(agentId)?.origin.model ?? DEFAULT_MODEL;
  const { prompt, system, model = own, temperature, max_tokens, ...unknown } = isObject(args) ? args : {};
  const [stray] = Object.keys(unknown);
  if (stray)
    throw new Error(`llm_query has no option "${stray}". It has system, model, temperature and max_tokens.`);
  if (typeof prompt !== "string" || !prompt) throw new Error("llm_query takes its prompt as a string.");
  if (typeof model !== "string" || (model !== own && !models.names.includes(model))) {
    throw new Error(
      `There is no model ${JSON.stringify(model)}. The models are: ${models.names.join(", ")}.`,
    );
  }
  const messages: Message[] = [{ role: "user", content: prompt }];
  if (typeof system === "string") messages.unshift({ role: "system", content: system });
  const number = (value: unknown): number | undefined => (typeof value === "number" ? value : undefined);
  const question = {
    agentId,
    call: id,
    messages,
    temperature: number(temperature),
    maxTokens: number(max_tokens),
  };
  return {
    kind: "work",
    repeatable: true,
    async perform() {
      try {
        const { text, usage, truncated } = await models.ask(task, model, question);
        if (!truncated || max_tokens) return { value: text, usage };
        return {
          error: { message: "The reply was cut off at the model's output limit. Ask for less." },
          usage,
        };
      } catch (error) {
        // No other call would fare better, so the agent is not left to try.
        const hopeless = error instanceof ModelError && ["key", "quota", "cors"].includes(error.fault);
        throw hopeless ? new RunFailure("LLM_FAILED", error.message) : error;
      }
    },
  };
}
