import type { LlmOutput } from "./events/agent-events";

type Reading = Pick<LlmOutput, "code" | "codeEnd" | "flaw">;

interface Block {
  /** It is tagged as JavaScript, or has no tag. */
  runnable: boolean;
  isTagged: boolean;
  code: string;
  /** Absent if the block is never closed. */
  end?: number;
}

const RUNNABLE = /^(js|javascript|ts|typescript|repl|)$/i;
// The lookaheads leave one way to match, so that a long line is read once.
const OPENING = /^(`{3,}|~{3,}(?!~))(?=[^`]*$)[ \t]*(\S*)/;
// Models also open a block at the end of a sentence, or write a whole one on a line.
const OPENING_AFTER_PROSE = /[^`](`{3,10})(\w{1,20})\s*$/;
const ONE_LINER = /^\s*```(?:js|javascript|ts|typescript|repl)[ \t](.*)```\s*$/i;

/** Finds the cell in a model's reply: its first block of JavaScript, or if none is tagged so, its first untagged one. */
export function findCell(reply: string, truncated = false): Reading {
  if (truncated) return { code: "", flaw: "reply_cut_short" };
  const blocks = [...blocksOf(reply)].filter(({ runnable }) => runnable);
  const cell = blocks.find(({ isTagged }) => isTagged) ?? blocks[0];
  if (!cell) return { code: "", flaw: "no_code_block" };
  if (cell.end === undefined) return { code: "", flaw: "reply_cut_short" };
  return { code: cell.code, codeEnd: cell.end, ...(cell !== blocks.at(-1) && { flaw: "extra_code_block" }) };
}

function* blocksOf(reply: string): Generator<Block> {
  let open:
    | { fence: string; runnable: boolean; isTagged: boolean; lines: string[]; inComment: boolean }
    | undefined;
  // The first line that ends in a fence. It closes the block if no fence has a line to itself.
  let lastResort: { lines: number; end: number } | undefined;
  let end = -1;
  for (const raw of reply.split("\n")) {
    end += raw.length + 1;
    const line = raw.endsWith("\r") ? raw.slice(0, -1) : raw;
    const text = line.trim();
    if (!open) {
      const [, inline] = ONE_LINER.exec(line) ?? [];
      const [, fence, tag = ""] = OPENING.exec(text) ?? OPENING_AFTER_PROSE.exec(text) ?? [];
      if (inline) yield { runnable: true, isTagged: true, code: inline.trim(), end };
      else if (fence)
        open = { fence, runnable: RUNNABLE.test(tag), isTagged: tag !== "", lines: [], inComment: false };
    } else if (!open.inComment && text.startsWith(open.fence) && /^(`+|~+)$/.test(text)) {
      yield { runnable: open.runnable, isTagged: open.isTagged, code: open.lines.join("\n"), end };
      open = lastResort = undefined;
    } else if (!open.runnable && text.endsWith(open.fence) && !text.startsWith(open.fence[0] ?? ""))
      open = undefined;
    else {
      open.lines.push(line);
      open.inComment = open.runnable && (open.inComment || text.startsWith("/*")) && !text.includes("*/");
      if (text.endsWith(open.fence)) lastResort ??= { lines: open.lines.length, end };
    }
  }
  if (!open) return;
  const code = open.lines.slice(0, lastResort?.lines).join("\n").trimEnd().slice(0, -open.fence.length);
  yield { runnable: open.runnable, isTagged: open.isTagged, code, end: lastResort?.end };
}

/** A fenced block that no backticks in the text can end. */
export function fenced(text: string, tag = ""): string {
  const longest = (text.match(/`{3,}/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}${tag}\n${text}\n${fence}`;
}
