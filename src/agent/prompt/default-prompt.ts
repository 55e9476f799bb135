import { withCommas } from "../../base/wording";
import { DEFAULT_LIMITS, dollarLimit } from "../../contracts/limits";
import { type AgentInfo, PromptBuilder } from "./prompt-builder";
import { signatureOf } from "./signature";

const canDelegate = ({ depth, maxDepth }: AgentInfo): boolean => depth < maxDepth;
const lines = (...items: (string | false)[]): string => items.filter(Boolean).join("\n");

const ROLE =
  "You solve a task by writing JavaScript in a persistent REPL. Its data is in INPUTS, and may be far larger than " +
  "your context: work on it with code, and never print it whole.";

const strategy = (agent: AgentInfo): string =>
  lines(
    "Look at sizes and a sample first. Then split the task into parts, and say how you will do each:",
    "- Code searches, parses, counts and calculates.",
    "- Where meaning matters, keywords miss too much. Read a few pages yourself. Give more to llm_query_batched: " +
      "each distinct text once, in batches small enough for every item to get an answer.",
    canDelegate(agent) &&
      "- A large part with several steps of its own may go to a sub-agent. Most tasks need none.",
    "Read a sample of what was found and of what was not, and check a surprising or empty result.",
  );

const format = ({ maxOutputLength, cellTimeoutMs, cellMemoryMb }: AgentInfo): string =>
  lines(
    "Each reply is a short thought and one ```js block. You then get what console.log printed and the last value, " +
      `with the middle cut past ${maxOutputLength} characters.`,
    `Variables last, even after an error, and may be declared again. A cell may compute for ${cellTimeoutMs / 1000} s ` +
      `in ${cellMemoryMb} MB; awaiting is free. There is no network, DOM or import.`,
  );

const EXAMPLE = `How many reviews complain about delivery? Plan: number the distinct ones, label them, check, count.
\`\`\`js
const rows = INPUTS.reviews.split("\\n"), prompts = [];
const items = [...new Set(rows)].map((text, id) => ({ id, text }));
for (let i = 0; i < items.length; i += 100)
  prompts.push("By id: is it a complaint about delivery?\\n" + JSON.stringify(items.slice(i, i + 100)));
const output_schema = { type: "object", additionalProperties: { type: "boolean" } };
const replies = await llm_query_batched(prompts, { output_schema });
const byId = Object.assign({}, ...replies.filter(r => !(r instanceof Error)));
const label = new Map(items.map(({ id, text }) => [text, byId[id]]));
const [yes, no, missing] = [true, false, undefined].map(v => rows.filter(r => label.get(r) === v));
console.log(yes.length, missing.length, yes.slice(0, 5), no.slice(0, 5));
\`\`\`
Ask again for any that are missing, then answer.`;

const final = ({ answersPerson, outputSchema }: AgentInfo): string =>
  "Once you have seen the evidence, call done(answer) in a block. " +
  (answersPerson && !outputSchema
    ? "A person reads it, so unless the task names a form, write Markdown: the result, then method, caveats and sources (names, lines or quotations)."
    : "Code reads it, so give just the JSON value that the task asks for.");

const structuredOutput = ({ outputSchema }: AgentInfo): string =>
  outputSchema
    ? `The value that you give to done() must fit this JSON Schema:\n${JSON.stringify(outputSchema)}`
    : "";

const tools = (agent: AgentInfo): string =>
  lines(
    "Await these. Inside { }, a field with no type is a string.",
    ...agent.builtins.map((line) => `- ${line}`),
    ...agent.tools.map((tool) => `- ${signatureOf(tool)}: ${tool.description}`),
  );

function status(agent: AgentInfo): string {
  const { date, depth, maxDepth, maxTurns, limits, models, modelFacts } = agent;
  const dollars = dollarLimit(limits) < Infinity ? ` and $${limits.dollars}` : "";
  return lines(
    `It is ${date}, in UTC. You are at depth ${depth} of at most ${maxDepth}, and have ${maxTurns} turns.`,
    // A retry may raise the budget, which must not change the prompts whose replies a branch could take again.
    agent.answersPerson &&
      `The whole run may spend ${withCommas(limits.tokens ?? DEFAULT_LIMITS.tokens)} tokens${dollars}.`,
    ...(models.length > 1 || modelFacts[agent.model] ? models.map((name) => describeModel(name, agent)) : []),
  );
}

function describeModel(name: string, { model, helperModel, modelFacts }: AgentInfo): string {
  const { price, contextTokens, description } = modelFacts[name] ?? {};
  const facts = [
    name === model ? "you" : name === helperModel && "cheaper, the default for queries and sub-agents",
    contextTokens && `context of ${withCommas(contextTokens)} tokens`,
    price && `$${price.input} in, $${price.output} out per million tokens`,
    description,
  ].filter(Boolean);
  return `Model "${name}"${facts.length > 0 ? `: ${facts.join("; ")}` : ""}`;
}

/** The system prompt that agents get by default. Derive your own from it. */
export const DEFAULT_BUILDER: PromptBuilder = new PromptBuilder()
  .section("role", ROLE)
  .section("strategy", strategy, { title: "Strategy" })
  .section("format", format, { title: "Format" })
  .section("examples", EXAMPLE, { title: "Example" })
  .section("final", final, { title: "Answering" })
  .section("structured-output", structuredOutput, { title: "Shape of the answer" })
  .section("tools", tools, { title: "Functions" })
  .section("status", status, { title: "Status" });

/** The task, and the names, types and sizes of the inputs. Never their contents. */
export function firstPrompt({ query, inputList, fileCount }: AgentInfo): string {
  return lines(
    inputList ? `${query}\n\nThe inputs:\n${inputList}` : `${query}\n\nINPUTS is empty.`,
    fileCount > 0 && `Files in the workspace: ${fileCount}.`,
  );
}
