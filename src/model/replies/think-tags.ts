// Some servers leave a model's reasoning in its text, between tags. Where the chat template has put the opening tag
// in the prompt, the reply has only the closing one.

const OPENINGS = [
  "<think>",
  "<thinking>",
  "<thought>",
  "[THINK]",
  "◁think▷",
  "<|channel>thought",
  "<|channel|>analysis<|message|>",
];
const CLOSINGS = [
  "</think>",
  "</thinking>",
  "</thought>",
  "[/THINK]",
  "◁/think▷",
  "<channel|>",
  "<|end|><|start|>assistant<|channel|>final<|message|>",
  "<|channel|>final<|message|>",
];

const anyOf = (texts: string[]): string => texts.map((text) => text.replace(/[|[\]]/g, "\\$&")).join("|");
const TAG = new RegExp(anyOf([...OPENINGS, ...CLOSINGS]), "g");
const CLOSING = new RegExp(anyOf(CLOSINGS));
const LONGEST_TAG = Math.max(...CLOSINGS.map(({ length }) => length));
/**
 * A tag is copied from the prompt if the prompt has it with the same text on its inner side, for this many
 * characters.
 */
const ECHO_LENGTH = 16;
/** Later tags are ignored: a reply with so many is discussing them. */
const MAX_TAGS = 50;

interface Split {
  text: string;
  reasoning?: string;
  /** The reply ended inside its reasoning. */
  isUnfinished?: true;
}

interface Tag {
  opens: boolean;
  start: number;
  end: number;
  isAtLineEdge: boolean;
  /** The prompt has such a tag, so the reply may be talking about it. */
  isMentioned: boolean;
}

/**
 * Takes the reasoning out of a reply: `<think>Add them.</think>4` has the text "4". A tag that is in quotes, or is
 * copied from the prompt, is the user's data and stays. With `hasReasoningField` the provider has sent the
 * reasoning apart, so only a tag that opens the reply is believed.
 */
export function splitThinking(
  reply: string,
  isInPrompt: (text: string) => boolean,
  hasReasoningField: boolean,
): Split {
  const tags = tagsIn(reply, isInPrompt);
  const thoughts: string[] = [];
  let text = "";
  let from = 0;
  for (const [index, tag] of tags.entries()) {
    if (tag.start < from) continue;
    const before = reply.slice(from, tag.start);
    const isFirst = !(text + before).trim();
    const isInCode = before.split("```").length % 2 === 0;
    // An opening tag must begin the reply or a line. A closing tag without one must be the reply's first tag.
    const isDelimiter = tag.opens
      ? isFirst || (!hasReasoningField && !tag.isMentioned && !isInCode && /\n[ \t]*$/.test(before))
      : index === 0 && !hasReasoningField && (tag.isAtLineEdge || !(tag.isMentioned || isInCode));
    if (!isDelimiter) continue;
    const closing = closingAmong(tags.slice(tag.opens ? index + 1 : index));
    if (!closing && isFirst)
      return {
        text: "",
        reasoning: [...thoughts, reply.slice(tag.end).trim()].join("\n\n"),
        isUnfinished: true,
      };
    if (!closing) continue;
    if (tag.opens) text += before;
    thoughts.push(reply.slice(tag.opens ? tag.end : from, closing.start).trim());
    from = closing.end;
  }
  return from === 0
    ? { text: reply }
    : { text: (text + reply.slice(from)).trim(), reasoning: thoughts.join("\n\n").trim() };
}

/** The tags of a reply that are neither quoted nor copied from the prompt. */
function tagsIn(reply: string, isInPrompt: (text: string) => boolean): Tag[] {
  return [...reply.matchAll(TAG).take(MAX_TAGS)].flatMap(({ 0: tag, index: start }) => {
    const end = start + tag.length;
    const before = reply.slice(Math.max(0, start - ECHO_LENGTH), start);
    const after = reply.slice(end, end + ECHO_LENGTH);
    const opens = OPENINGS.includes(tag);
    const isMentioned = isInPrompt(tag);
    const isQuoted = /(["']|(?<!`)`)$/.test(before) && /^["'`]/.test(after);
    const isEcho =
      isMentioned && (opens ? after : before).trim() !== "" && isInPrompt(opens ? tag + after : before + tag);
    const isAtLineEdge = /(^|\n)$/.test(before) || /^(\r?\n|$)/.test(after);
    return isQuoted || isEcho ? [] : [{ opens, start, end, isAtLineEdge, isMentioned }];
  });
}

/**
 * Reasoning may mention its own closing tag. So it ends at the first that begins or ends a line, or else at the
 * last.
 */
function closingAmong(tags: Tag[]): Tag | undefined {
  const first = tags.findIndex(({ opens }) => !opens);
  const nextOpening = tags.findIndex(({ opens }, index) => opens && index > first);
  const closings = first < 0 ? [] : tags.slice(first, nextOpening < 0 ? undefined : nextOpening);
  return closings.find(({ isAtLineEdge }) => isAtLineEdge) ?? closings.at(-1);
}

/** Splits a reply while it arrives. That early, reasoning can be recognised only if its tag opens the reply. */
export function splitThinkingLive(
  onText: (text: string) => void,
  onReasoning: (text: string) => void,
): { write(piece: string): void; end(): void } {
  let place: "start" | "thought" | "text" = "start";
  /** What may be the start of a tag. */
  let held = "";
  const release = (length: number): void => {
    if (length > 0) (place === "thought" ? onReasoning : onText)(held.slice(0, length));
    held = held.slice(length);
  };
  return {
    write(piece) {
      held += piece;
      if (place === "start") {
        const start = held.trimStart();
        const opening = OPENINGS.find((tag) => start.startsWith(tag));
        if (opening) {
          place = "thought";
          held = start.slice(opening.length);
        } else if (OPENINGS.some((tag) => tag.startsWith(start))) return;
        else place = "text";
      }
      const closing = place === "thought" && CLOSING.exec(held);
      if (closing) {
        release(closing.index);
        place = "text";
        held = held.slice(closing[0].length).trimStart();
      }
      release(place === "text" ? held.length : Math.max(0, held.length - LONGEST_TAG));
    },
    end: () => release(held.length),
  };
}
