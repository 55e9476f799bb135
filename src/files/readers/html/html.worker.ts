// A worker has no DOMParser. domino stands in for it, and neither runs nor fetches anything.
import { createDocument } from "@mixmark-io/domino/lib/index.js";
import { MathMLToLaTeX } from "mathml-to-latex";
import Turndown from "turndown";
import { withCommas } from "../../../base/wording";
import type { Reading } from "../../reader";
import { markdownLink, markdownTable, pictureMark, superscript } from "../markdown";
import { serve } from "../serve";

const MAX_MB = 64;
const MAX_TAGS = 1_000_000;

const UNSEEN = "script, style, template, svg, iframe, rp, annotation, annotation-xml, [hidden]";

const turndown = new Turndown({
  headingStyle: "atx",
  codeBlockStyle: "fenced",
  bulletListMarker: "-",
  hr: "---",
  br: "",
});
turndown.escape = (text) => text;

const rule = (filter: Turndown.Filter, replacement: Turndown.ReplacementFunction): void =>
  void turndown.addRule(String(filter), { filter, replacement });

rule(["b", "strong", "i", "em"], (text) => text);
rule(["s", "del"], (text) => `~~${text}~~`);
rule("sup", superscript);
rule(
  (element) => element.localName === "math",
  (_, math) => `$${math.getAttribute("alttext") ?? MathMLToLaTeX.convert(math.outerHTML)}$`,
);
rule("rt", (text) => `(${text})`);
rule("img", (_, image) => pictureMark(image.getAttribute("alt") ?? ""));
rule("a", (text, link) => (text.includes("\n") ? text : markdownLink(text, link.getAttribute("href") ?? "")));
rule(["option", "button"], (text) => ` ${text} `);
rule("pre", (text) => `\n\n\`\`\`\n${text.trimEnd()}\n\`\`\`\n\n`);
rule(["td", "th", "caption"], (text, cell) => {
  cellTexts.set(cell, text);
  return `\n\n${text}\n\n`;
});
rule("table", (text, table) => `\n\n${tableText(table as HTMLTableElement) ?? text}\n\n`);

/** Turndown writes a table's cells before the table. */
const cellTexts = new WeakMap<Element, string>();

/** The most columns that one cell is taken to span. */
const MAX_SPAN = 100;

/** Gives nothing for a table that only lays out the page. */
function tableText(table: HTMLTableElement): string | undefined {
  if (table.querySelector("table") || table.getAttribute("role") === "presentation") return undefined;
  const rows = Array.from(table.getElementsByTagName("tr"));
  const grid = rows.map((): string[] => []);
  for (const [top, row] of rows.entries()) {
    let left = 0;
    for (const cell of Array.from(row.children)) {
      while (grid[top]?.[left] !== undefined) left++;
      const span = (name: string): number =>
        Math.max(1, Number.parseInt(cell.getAttribute(name) ?? "", 10) || 1);
      const right = left + Math.min(span("colspan"), MAX_SPAN);
      for (const covered of grid.slice(top, top + span("rowspan")))
        for (let column = left; column < right; column++) covered[column] = "";
      grid[top]?.splice(left, 1, cellTexts.get(cell) ?? "");
    }
  }
  if (grid.length < 2 || grid.every(({ length }) => length < 2)) return undefined;
  const caption = table.querySelector("caption");
  const cells = grid.map((row) => Array.from(row, (text) => text ?? ""));
  return `${(caption && cellTexts.get(caption)) ?? ""}\n\n${markdownTable(cells)}`.trim();
}

const jobs = {
  async read(file: Blob): Promise<Reading> {
    const source = file.size <= MAX_MB * 2 ** 20 ? await file.text() : undefined;
    if (source === undefined || source.split("<", MAX_TAGS + 1).length > MAX_TAGS)
      return {
        kind: "html",
        note: `It has no readable copy, since it is over ${MAX_MB} MB or ${withCommas(MAX_TAGS)} tags.`,
      };
    const page = createDocument(source, true);
    for (const element of Array.from(page.querySelectorAll(UNSEEN))) element.remove();
    const text = `${page.title}\n\n${turndown.turndown(page.body)}\n`.trimStart();
    return { kind: "html", parts: [{ path: ".md", kind: "readable", text }] };
  },
};

export type HtmlJobs = typeof jobs;

serve(jobs);
