import { type FailureCode, messageOf, RunFailure } from "../../../base/errors";
import type { JsonObject } from "../../../base/json";
import { mismatch } from "../../../base/threads/patterns";
import type { ToolCallNote } from "../../../contracts/hop";
import type { ToolCall } from "../../../contracts/model";
import type { NodeContext } from "../../../contracts/node";
import { ALWAYS_ON, HOP_TOOLS } from "../../../tools/record-tools";
import { type Outcome, stay } from "../../llm/outcomes";
import { type LlmError, LlmRunner } from "../../llm/runner";
import { outcomeOf } from "../../llm/tool-round";
import type { PromptConfig } from "../../model-types";
import { render } from "../../templates/mustache";
import { extract, instructionFor, schemaOf } from "./extraction";

const SEPARATOR = "\n\n---\n\n";
const MAX_REPLY_TOKENS = 32_000;

type Context = NodeContext<PromptConfig>;

/** One hop of a routed flow: charge, render, call the model, merge the extraction, route, then write. */
export async function run(inputs: JsonObject, context: Context): Promise<JsonObject> {
  const { hop, config } = context;
  if (!hop.isFirst) hop.charge("another hop");
  const toolCalls: ToolCallNote[] = [];
  const text = await ask(promptOf(inputs, context), context, toolCalls);
  const data =
    config.extractionSpec.length > 0 ? extract(config.extractionSpec, text, context.incomplete) : undefined;
  const outputs = { text, ...(data && { data }) };
  const goesOn = await hop.route(outputs, data);
  const wrote = config.output || !goesOn ? await writeOutput(text, context) : undefined;
  hop.report({ toolCalls: toolCalls[0] && toolCalls, wrote });
  return outputs;
}

/** References are added after the rendering, so that nothing in them is expanded. */
function promptOf(inputs: JsonObject, { hop, config, scene }: Context): string {
  const { data } = hop;
  const message = { data, content: scene.message?.content ?? null };
  return [
    render(config.content, { ...data, ...inputs }, { message }),
    ...hop.references.map(({ name, content }) => `## ${name}\n${content}`),
    ...(config.extractionSpec.length > 0 ? [instructionFor(config.extractionSpec)] : []),
  ].join("\n\n");
}

async function ask(content: string, context: Context, notes: ToolCallNote[]): Promise<string> {
  const { hop, config, scene } = context;
  const names =
    config.tools.length > 0 ? [...new Set([...config.tools, ...ALWAYS_ON.map(({ name }) => name)])] : [];
  try {
    const { response, isAtLimit } = await LlmRunner.run(context, {
      history: [{ role: "user", content }],
      model: config.profile || undefined,
      temperature: config.temperature ?? undefined,
      maxTokens: config.max_tokens ?? undefined,
      effort: config.effort ?? undefined,
      tokenCap: MAX_REPLY_TOKENS,
      responseSchema: config.extractionSpec.length > 0 ? schemaOf(config.extractionSpec) : undefined,
      // The runner only describes a hop's own tools: `execute` makes their calls.
      tools: names.map(
        (name) => (HOP_TOOLS.has(name) ? { ...HOP_TOOLS.get(name), run: () => {} } : name) as string,
      ),
      execute: (call, proceed) =>
        names.includes(call.name) ? noted(call, notes, context, proceed) : proceed(),
      // A model that has done its work through tools may have nothing to add.
      lifecycle: { onEmptyModelResponse: () => (notes.length > 0 ? "" : undefined) },
      policy: { ...scene.role.policy, ...(names.length > 0 && { emptyResponseRetries: 0 }) },
      maxRounds: hop.toolSteps,
      endAtLimit: true,
    });
    if (isAtLimit)
      context.incomplete(
        `The model was still calling tools after ${hop.toolSteps} rounds, which is limits.toolStepsPerHop.`,
      );
    return response;
  } catch (error) {
    throw (error as LlmError).fault === "no_tools"
      ? causedBy(error, "NO_TOOL_SUPPORT", messageOf(error))
      : error;
  }
}

/** Makes a tool call, charges for it, and notes it for the trail. */
async function noted(
  { name, args }: ToolCall,
  notes: ToolCallNote[],
  context: Context,
  proceed: () => Promise<Outcome>,
): Promise<Outcome> {
  const own = HOP_TOOLS.get(name);
  const began = performance.now();
  try {
    const fault = own && (await mismatch(own.parameters, args));
    if (!fault && (own ? own.cost > 0 : context.tools.find((tool) => tool.name === name)?.hasEffects))
      context.hop.charge(`tool.${name}`);
    const outcome = fault
      ? stay(`The arguments do not fit:\n${fault}`).with({ refused: true })
      : own
        ? outcomeOf(await own.call(args as JsonObject, context))
        : await proceed();
    notes.push({ name, ok: !outcome.data.refused, ms: Math.round(performance.now() - began) });
    return outcome;
  } catch (error) {
    if (error instanceof RunFailure) throw error;
    throw causedBy(
      error,
      codeOf(error) === "DENIED" ? "ACTIVATION_DENIED" : "TOOL_FAILED",
      `${name}: ${messageOf(error)}`,
    );
  }
}

async function writeOutput(text: string, { hop, config: { output }, runId }: Context): Promise<string> {
  const mode = output?.mode ?? "replace";
  hop.charge("writing the output");
  try {
    // The default place is left out of what is recorded, since a branch has another id.
    return await hop.write(
      "write_output",
      { writeTo: output?.writeTo ?? null, mode },
      output?.writeTo ?? `runs:${runId}`,
      (old) => ({
        content: mode === "append" && old?.content ? old.content + SEPARATOR + text : text,
      }),
    );
  } catch (error) {
    throw causedBy(error, "OUTPUT_WRITE_FAILED", `Its output could not be written. ${messageOf(error)}`);
  }
}

/** By its cause, a retry knows which call to make again. */
function causedBy(cause: unknown, code: FailureCode, message: string): RunFailure {
  return Object.assign(new RunFailure(code, message), { cause });
}

const codeOf = (error: unknown): unknown => (error as { code?: unknown }).code;
