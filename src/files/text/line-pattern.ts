// Testing a text line by line takes twice as long as one search over all of it. This makes a pattern fit for that search.

/** An escape, a class, or one of `^`, `$` and `.`. */
const TOKEN = /\\(?:[pPu]\{[^}]*\}|x\w\w|u\w{4}|c\w|0\d*|.)|\[(?:\\.|[^\]\\])*\]|[$.^]/g;

/**
 * A pattern for a text of many lines that each end with "\n". It matches once in each line that the given one would
 * match by itself, and that match reaches to the end of the line.
 */
export function linePattern({ source, flags }: RegExp): RegExp {
  const dotTakesAll = /\(\?[im]*s/.test(source);
  const takesLineBreak = (token: string): boolean =>
    token === "." ? dotTakesAll : !/^\\[1-9k]/.test(token) && new RegExp(`^${token}$`, flags).test("\n");
  const bounded = source.replace(TOKEN, (token) => {
    if (token === "^") return "(?<![^\\n])";
    if (token === "$") return "(?=\\n)";
    // A whole range, so that a "-" after it stays a plain character.
    if (token.startsWith("[^")) return `[^\\n-\\n${token.slice(2)}`;
    return takesLineBreak(token) ? `(?:(?!\\n)${token})` : token;
  });
  return new RegExp(`(?:${bounded})[^\\n]*\\n`, `${flags}g`);
}
