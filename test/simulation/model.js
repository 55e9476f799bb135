// A scripted model: it supplies replies and nothing else. It streams them, so that a stream can be cut.
import { hash } from "./random.js";

/** Every reply costs this many tokens. Its `outputTokens` are its serial number, by which a journal shows it. */
export const COST = 500;

const textOf = ({ content }) =>
  typeof content === "string"
    ? content
    : content
        .map((part) => part.text ?? part.output?.value ?? "")
        .join("")
        .replace(/this cell was run for you.*\/\/ Edited/s, "");

/** Prompts end with this, which some pages change with every call, as the time of day would. */
export const worded = (prompt, wording) => `${prompt} (wording ${wording})`;
const unworded = (text) => text.replace(/ \(wording \d+\)/, "");

/** The next of some tool calls, given the answers so far. It looks into a payment whose outcome is unknown. */
function nextCall(names, key, answers) {
  let done = 0;
  for (const answer of answers) if (!/may or may not|^false$/.test(answer)) done++;
  const [name, own] = [names[done], `${key}:${done}`];
  if (/may or may not/.test(answers.at(-1))) return { name: "paid", args: { key: own } };
  if (name === "create_record") return { name, args: { urn: hash(own), name: own } };
  if (name === "terminate_session") return { name, args: { message: key } };
  return name && { name, args: { key: own, attempt: answers.length } };
}

function replyTo(program, prompt) {
  const from = prompt.findLastIndex((message) => message.role === "user" && /task:/.test(textOf(message)));
  const [, kind, id, value] = /task:(\w+):(\w+):(\w+)/.exec(textOf(prompt[from]));
  const key = `${id}:${value}`;
  const since = prompt.slice(from + 1);
  if (kind === "agent") {
    const turn = since.filter(({ role }) => role === "assistant").length;
    const isHeldBack = /Your answer was held back/.test(textOf(prompt.at(-1)));
    const code = isHeldBack ? "done(value)" : (program.cells[id][turn] ?? 'done("a cell has failed")');
    return {
      key: `${key}/${isHeldBack ? "again" : turn}`,
      text: `\`\`\`js\n${turn ? "" : `let value = "${value}";`}${code}\n\`\`\``,
    };
  }
  if (kind === "query") return { key, text: hash(key) };
  if (kind === "choose") return { key, text: JSON.stringify({ side: hash(key).charCodeAt(1) % 2 }) };
  const answers = since
    .filter(({ role }) => role === "tool")
    .flatMap(({ content }) => content.map(({ output }) => output.value));
  const call = nextCall(kind === "clerk" ? ["create_record", "pay"] : program.turns[id], key, answers);
  const said = prompt
    .filter(({ role }) => role === "system" || role === "user")
    .map(textOf)
    .map(unworded);
  return { key: `${key}/${hash(answers)}`, text: call ? "" : hash(said), call };
}

const REFUSALS = {
  "model refuses": [400, ""],
  "model rejects the key": [401, ""],
  "model is busy": [503, "Try again in 1ms."],
  "model is limited for a while": [429, "Try again in 1ms."],
  "model is limited for hours": [429, "Try again in 2h."],
  "model will not take the prompt": [400, "It was filtered by the content management policy."],
  "stream breaks": [undefined, "Try again in 1ms."],
};

function failure({ kind, label }) {
  const [status, words] = REFUSALS[kind];
  return Object.assign(new Error(`${label} ${words}`), { status });
}

export function scriptedModel(program, page) {
  async function doStream({ prompt }) {
    const { key, text, call } = replyTo(program, prompt);
    const { serial, fault } = await page.askModel(key, prompt.map(textOf));
    if (fault?.kind.startsWith("model")) throw failure(fault);
    const parts = [{ type: "text-delta", delta: text.slice(0, 5) }];
    if (fault?.kind === "stream breaks") parts.push({ type: "error", error: failure(fault) });
    if (!fault) {
      parts.push({ type: "text-delta", delta: text.slice(5) });
      if (call) parts.push({ type: "tool-call", toolName: call.name, input: JSON.stringify(call.args) });
      const usage = { inputTokens: COST - serial, outputTokens: serial };
      parts.push({ type: "finish", finishReason: "stop", usage });
    }
    const start = (controller) => {
      for (const part of parts) controller.enqueue(part);
      controller.close();
    };
    return { stream: new ReadableStream({ start }) };
  }
  return { specificationVersion: "v2", provider: "scripted", modelId: "scripted", doStream };
}
