/** The first and last `limit / 2` characters of a text. Half of a surrogate pair is never left behind. */
function ends(text: string, limit: number): [head: string, tail: string] {
  const half = limit >> 1;
  return [
    text.slice(0, half).replace(/[\ud800-\udbff]$/, ""),
    text.slice(text.length - half).replace(/^[\udc00-\udfff]/, ""),
  ];
}

/** Shortens a text to its head and tail. `length` is its true length, where its middle is gone already. */
export function clip(text: string, limit: number, length = text.length): string {
  if (length <= limit) return text;
  const [head, tail] = ends(text, limit);
  const cut = length - head.length - tail.length;
  return `${head}\n[… ${cut} characters cut …]\n${tail}`;
}

/** A text's lines, without their endings. A final line break does not begin another line. */
export function linesOf(text: string): string[] {
  const lines = text.split(/\r?\n/);
  if (lines.at(-1) === "") lines.pop();
  return lines;
}
