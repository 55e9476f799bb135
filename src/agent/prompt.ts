import type { Json } from "../run/json";
import { type AgentInfo, PromptBuilder } from "./prompt-builder";

const MAX_INPUTS_LISTED = 100;

const canDelegate = ({ depth, maxDepth }: AgentInfo): boolean => depth < maxDepth;
const lines = (...items: (string | false)[]): string => items.filter(Boolean).join("\n");

const ROLE =
  "You solve a task by writing JavaScript in a persistent REPL. The task's data is in the variable INPUTS. " +
  "It may be far larger than your context, so you work on it with code and never print it whole.";

const strategy = (agent: AgentInfo): string =>
  lines(
    "1. Look first: print the sizes of the inputs and a small sample.",
    "2. Use plain code for whatever code can do: searching, counting, parsing, arithmetic.",
    "3. Where text must be read for its meaning, cut it into pieces and use llm_query_batched. That is the cheap way.",
    canDelegate(agent) &&
      "4. Sub-agents are optional. Launch them for parts that each need several steps of their own.",
    "Check a surprising or empty result before you rely on it.",
  );

const format = ({ maxOutputLength }: AgentInfo): string =>
  lines(
    "Each reply is a short thought and exactly one ```js block. Stop there: the block's output comes in the next message.",
    "Top-level await works. Variables and functions last from cell to cell, and may be declared again.",
    `You see what console.log prints and the last expression's value, up to ${maxOutputLength} characters.`,
    "There is no network, DOM or import. The time zone is UTC.",
  );

const EXAMPLE = `Task: which reviews in INPUTS.reviews complain about delivery?
\`\`\`js
const rows = INPUTS.reviews.split("\\n");
console.log(rows.length, rows.slice(0, 3));
\`\`\`
Having seen the sample:
\`\`\`js
const pieces = [];
for (let i = 0; i < rows.length; i += 200) pieces.push(rows.slice(i, i + 200).join("\\n"));
const found = await llm_query_batched(pieces.map((p) => "List the ids of reviews about late delivery:\\n" + p));
console.log(found);
\`\`\`
Having read those answers, call done() with the list.`;

const FINAL =
  "Finish by calling done(answer) in a code block, with any JSON value. Nothing after it runs. " +
  "Words outside the block are not an answer. Do not call done() before you have seen what it rests on.";

const structuredOutput = ({ outputSchema }: AgentInfo): string =>
  outputSchema
    ? `The value that you give to done() must fit this JSON Schema:\n${JSON.stringify(outputSchema)}`
    : "";

const tools = (agent: AgentInfo): string =>
  lines(
    "- await llm_query(prompt, { system?, model? }): one model call, which sees only the prompt. Gives a string.",
    "- await llm_query_batched(prompts, options?): many at once, in order. A failed one is an Error in its slot.",
    canDelegate(agent) &&
      "- await launch_subagents([{ query, name?, inputs?, model?, output_schema? }, …]): agents like you, run side by side. " +
        "Each sees only its query and its own inputs. Gives their answers in order; a failed one is an Error in its slot.",
    agent.canAskUser && "- await ask_user(question): the user's answer. Ask only what you cannot find out.",
    ...agent.tools.map(({ name, description, parameters }) => {
      const schema = parameters ? ` Arguments: ${JSON.stringify({ ...parameters, $schema: undefined })}` : "";
      return `- await ${name}(${parameters ? "args" : ""}): ${description}${schema}`;
    }),
    agent.models.length > 1 && `The models are: ${agent.models.join(", ")}.`,
  );

const status = ({ depth, maxDepth, maxTurns }: AgentInfo): string =>
  `You are at depth ${depth} of at most ${maxDepth}, and have ${maxTurns} turns.`;

export const DEFAULT_BUILDER: PromptBuilder = new PromptBuilder()
  .section("role", ROLE)
  .section("strategy", strategy, { title: "Strategy" })
  .section("format", format, { title: "Format" })
  .section("examples", EXAMPLE, { title: "Example" })
  .section("final", FINAL, { title: "Answering" })
  .section("structured-output", structuredOutput, { title: "Shape of the answer" })
  .section("tools", tools, { title: "Functions" })
  .section("status", status, { title: "Status" });

/** The task, and the names, types and sizes of the inputs. Never their contents. */
export function firstPrompt({ query, inputs }: AgentInfo): string {
  const entries = Object.entries(inputs);
  if (entries.length === 0) return `${query}\n\nINPUTS is empty.`;
  const listed = entries.slice(0, MAX_INPUTS_LISTED).map(([name, value]) => {
    const path = /^[A-Za-z_$][\w$]*$/.test(name) ? `.${name}` : `[${JSON.stringify(name)}]`;
    return `- INPUTS${path}: ${describe(value)}`;
  });
  const rest = entries.length - listed.length;
  return lines(
    `${query}\n\nThe inputs:`,
    ...listed,
    rest > 0 && `- and ${rest} more: see Object.keys(INPUTS)`,
  );
}

function describe(value: Json): string {
  if (typeof value === "string") return `string, ${value.length} characters`;
  if (Array.isArray(value)) return `array, ${value.length} items`;
  if (value === null) return "null";
  return typeof value === "object" ? `object, ${Object.keys(value).length} keys` : typeof value;
}
