import type { Block } from "@firecrawl/anydoc-wasm";
import type { Reading } from "../../reader";
import { pagedText } from "../paged-text";
import { damaged, type Parts, parse, rewrite } from "./parts";
import { anchorOf, LOWER, RAISE, toMarkdown } from "./to-markdown";

const SCHEMAS = "http://schemas.openxmlformats.org";

/** anydoc marks where a slide begins only if something links to it, so each is given a link to itself. */
function linkToItself(parts: Parts, slide: string): void {
  const name = slide.slice(slide.lastIndexOf("/") + 1);
  const path = `${slide.slice(0, -name.length)}_rels/${name}.rels`;
  const link = `<Relationship xmlns="${SCHEMAS}/package/2006/relationships" Id="itself" Target="${name}"
    Type="${SCHEMAS}/officeDocument/2006/relationships/slide"/>`;
  const links = parts.get(path) ?? "";
  const end = links.lastIndexOf("</");
  parts.set(
    path,
    end < 0 ? `<Relationships>${link}</Relationships>` : links.slice(0, end) + link + links.slice(end),
  );
}

const HIDDEN =
  "<p:sp><p:txBody><a:p><a:pPr><a:buNone/></a:pPr><a:r><a:t>[This slide is hidden.]</a:t></a:r></a:p></p:txBody></p:sp>";

/** Writes as text what anydoc would drop: that a slide is hidden, and that a run is raised, as a power is. */
function spellOut(xml: string): string {
  const marked = /<p:sld [^<>]*show="(0|false)"/.test(xml) ? xml.replace("<p:spTree>", `$&${HIDDEN}`) : xml;
  return marked.replace(
    /(<a:r><a:rPr [^<>]*baseline="[1-9].{0,2000}?<a:t>)([^<]*)/gs,
    `$1${RAISE}$2${LOWER}`,
  );
}

/** Speaker notes are the only quotation that anydoc makes of a slide. */
const labelled = (block: Block): Block[] =>
  block.kind === "blockQuote"
    ? [{ kind: "paragraph", content: [{ kind: "text", text: "[speaker notes]" }] }, ...(block.blocks ?? [])]
    : [block];

export function readPptx(original: Parts): Pick<Reading, "text" | "pageStarts"> {
  const parts = rewrite(original, /\.xml$/, spellOut);
  for (const [path, xml] of original) if (/<(\w+:)?sld\s/.test(xml.slice(0, 500))) linkToItself(parts, path);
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
