import type { Block } from "@firecrawl/anydoc-wasm";
import type { Reading } from "../../reader";
import { pagedText } from "../paged-text";
import { damaged, type Parts, parse, rewrite } from "./parts";
import { anchorOf, toMarkdown } from "./to-markdown";

const SLIDE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/slide";

/** anydoc marks where a slide begins only if something links to it, so each is given a link to itself. */
function linkToItself(relationships: string, path: string): string {
  const slide = path.slice(path.lastIndexOf("/") + 1, -".rels".length);
  return relationships.replace(
    /<\/(\w+:)?Relationships>/,
    (end, prefix = "") => `<${prefix}Relationship Id="itself" Type="${SLIDE}" Target="${slide}"/>${end}`,
  );
}

const HIDDEN =
  "<p:sp><p:txBody><a:p><a:pPr><a:buNone/></a:pPr><a:r><a:t>[This slide is hidden.]</a:t></a:r></a:p></p:txBody></p:sp>";

/** Writes as text what anydoc would drop: that a slide is hidden, and that a run is raised, as a power is. */
function spellOut(xml: string): string {
  const marked = /<p:sld [^<>]*show="(0|false)"/.test(xml) ? xml.replace("<p:spTree>", `$&${HIDDEN}`) : xml;
  return marked.replace(/<a:r><a:rPr [^<>]*baseline="[1-9].{0,2000}?<a:t>/gs, "$&^");
}

/** Speaker notes are the only quotation that anydoc makes of a slide. */
const labelled = (block: Block): Block[] =>
  block.kind === "blockQuote"
    ? [{ kind: "paragraph", content: [{ kind: "text", text: "[speaker notes]" }] }, ...(block.blocks ?? [])]
    : [block];

export function readPptx(original: Parts): Pick<Reading, "text" | "pageStarts"> {
  const linked = rewrite(original, /(^|\/)slides\/_rels\/[^/]+\.rels$/, linkToItself);
  const parts = rewrite(linked, /(^|\/)(slides|notesSlides)\/[^/]+\.xml$/, spellOut);
  const presentation = parts.get("ppt/presentation.xml");
  const count = presentation?.match(/<(\w+:)?sldId [^<>]*:id=/g)?.length ?? 0;
  if (presentation && count === 0) return { text: "", pageStarts: [] };

  const slides: Block[][] = [];
  for (const block of parse(parts, "pptx").blocks) {
    if (anchorOf(block) === `slide-${slides.length + 1}`) slides.push([]);
    else slides.at(-1)?.push(...labelled(block));
  }
  // anydoc skips a slide that it cannot read.
  if (slides.length < Math.max(count, 1)) throw damaged();
  return pagedText(
    "slide",
    slides.map((blocks) => toMarkdown(blocks)),
  );
}
