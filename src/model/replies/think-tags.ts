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
/** A tag is a copy of one in the prompt if this much of the text inside it is the same. */
const ECHO_LENGTH = 16;
/** A reply with more tags than this is about them. */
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
 * Takes the reasoning out of a reply. A tag that is in quotes, or is copied from the prompt, is the user's data and
 * stays. `isApart` says that the provider has sent reasoning in a field of its own, and so has dealt with the tags.
 */
export function splitThinking(reply: string, isInPrompt: (text: string) => boolean, isApart: boolean): Split {
  const tags = tagsIn(reply, isInPrompt);
  const thoughts: string[] = [];
  let text = "";
  let from = 0;
  for (const [index, tag] of tags.entries()) {
    if (tag.start < from) continue;
    const before = reply.slice(from, tag.start);
    const isFirst = !(text + before).trim();
    const isInCode = before.split("```").length % 2 === 0;
    const counts = tag.opens
      ? isFirst || (!isApart && !tag.isMentioned && !isInCode && /\n[ \t]*$/.test(before))
      : index === 0 && !isApart && (tag.isAtLineEdge || !(tag.isMentioned || isInCode));
    if (!counts) continue;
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

function tagsIn(reply: string, isInPrompt: (text: string) => boolean): Tag[] {
  return [...reply.matchAll(TAG).take(MAX_TAGS)].flatMap(({ 0: tag, index: start }) => {
    const end = start + tag.length;
    const [before, after] = [
      reply.slice(Math.max(0, start - ECHO_LENGTH), start),
      reply.slice(end, end + ECHO_LENGTH),
    ];
    const opens = OPENINGS.includes(tag);
    const isMentioned = isInPrompt(tag);
    const isQuoted = /(["']|(?<!`)`)$/.test(before) && /^["'`]/.test(after);
    const isEcho =
      isMentioned && (opens ? after : before).trim() !== "" && isInPrompt(opens ? tag + after : before + tag);
    const isAtLineEdge = /(^|\n)$/.test(before) || /^(\r?\n|$)/.test(after);
    return isQuoted || isEcho ? [] : [{ opens, start, end, isAtLineEdge, isMentioned }];
  });
}

/** A thought may itself speak of its closing tag. So it ends at the first that is at a line's edge, or else at the last. */
function closingAmong(tags: Tag[]): Tag | undefined {
  const first = tags.findIndex(({ opens }) => !opens);
  const nextOpening = tags.findIndex(({ opens }, index) => opens && index > first);
  const closings = first < 0 ? [] : tags.slice(first, nextOpening < 0 ? undefined : nextOpening);
  return closings.find(({ isAtLineEdge }) => isAtLineEdge) ?? closings.at(-1);
}

/** Sorts a stream's pieces while they come. Only reasoning that opens the reply with a tag can be told so early. */
export function sortThinking(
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
        if (opening) [place, held] = ["thought", start.slice(opening.length)];
        else if (OPENINGS.some((tag) => tag.startsWith(start))) return;
        else place = "text";
      }
      const closing = place === "thought" && CLOSING.exec(held);
      if (closing) {
        release(closing.index);
        [place, held] = ["text", held.slice(closing[0].length).trimStart()];
      }
      release(place === "text" ? held.length : Math.max(0, held.length - LONGEST_TAG));
    },
    end: () => release(held.length),
  };
}
