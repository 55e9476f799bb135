import type { Reading } from "../reader";
import { breaksIn } from "../text/lines";

/** Joins pages into one text, each after a line such as `[page 3]`. */
export function pagedText(word: "page" | "slide", pages: string[]): Pick<Reading, "text" | "pageStarts"> {
  const sections = pages.map((page, index) =>
    `[${word} ${index + 1}]\n${page}`.replace(/\r\n?/g, "\n").trimEnd(),
  );
  const pageStarts: number[] = [];
  let line = 1;
  for (const section of sections) {
    pageStarts.push(line);
    line += breaksIn(section) + 2;
  }
  return { text: `${sections.join("\n\n")}\n`, pageStarts };
}
