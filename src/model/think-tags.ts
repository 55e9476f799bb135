// Some servers leave a model's reasoning in its text, between <think> and </think>. Where the chat template has put
// the opening tag in the prompt, the reply has only the closing one.

const MARKS = /^[ \t]*(?<fence>`{3,}|~{3,})(?![^\n<]*`)|<(?<slash>\/?)think(?:ing)?>/gm;
const OPENING = /^\s*<think(?:ing)?>/;
const CLOSING = /<\/think(?:ing)?>/;
const LONGEST_TAG = "</thinking>".length;

interface Split {
  text: string;
  reasoning?: string;
  /** The reply ended inside its reasoning. */
  isUnfinished?: true;
}

/**
 * Takes the reasoning out of a reply. A tag in a code block, in quotes or in mid-sentence is only being talked about,
 * and stays. So does a lone closing tag, unless `mayLackOpening`.
 */
export function splitThinking(reply: string, mayLackOpening: () => boolean): Split {
  if (!reply.includes("think")) return { text: reply };
  const thoughts: string[] = [];
  let text = "";
  /** Where the text or the thought that is being read began. */
  let from = 0;
  let [isThinking, isInCode] = [false, false];
  for (const { 0: mark, index, groups: { fence, slash } = {} } of reply.matchAll(MARKS)) {
    const end = index + mark.length;
    const before = reply.slice(Math.max(0, index - 40), index);
    if (fence) isInCode = !isInCode;
    else if (!slash) {
      if (isThinking || isInCode || !(index === from || /(^|\n)[ \t]*$/.test(before))) continue;
      text += reply.slice(from, index);
      [from, isThinking] = [end, true];
    } else {
      const isQuoted = /(["']|(?<!`)`)$/.test(before) && /^["'`]/.test(reply.slice(end, end + 1));
      const isInSentence = /\S $/.test(before) && /^[ .,]/.test(reply.slice(end, end + 1));
      const isLone = from === 0 && !isThinking && !isInCode && !isInSentence && mayLackOpening();
      if (isQuoted || !(isThinking || isLone)) continue;
      thoughts.push(reply.slice(from, index).trim());
      [from, isThinking, isInCode] = [end, false, false];
    }
  }
  if (from === 0) return { text: reply };
  if (isThinking) thoughts.push(reply.slice(from).trim());
  else text += reply.slice(from);
  return {
    text: text.trim(),
    reasoning: thoughts.join("\n\n").trim(),
    isUnfinished: isThinking || undefined,
  };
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
      if (place === "start" && OPENING.test(held)) [place, held] = ["thought", held.replace(OPENING, "")];
      else if (place === "start" && !"<thinking>".startsWith(held.trimStart())) place = "text";
      const closing = place === "thought" && CLOSING.exec(held);
      if (closing) {
        release(closing.index);
        [place, held] = ["text", held.slice(closing[0].length).trimStart()];
      }
      if (place !== "start") release(place === "text" ? held.length : Math.max(0, held.length - LONGEST_TAG));
    },
    end: () => release(held.length),
  };
}
