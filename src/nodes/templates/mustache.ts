import Mustache from "mustache";
import { asText, type Json, lookUp } from "../../base/json";
import { looksLikeReference } from "../../files/references";
import { isImage, measurer } from "./placeholders";

const MAX_LENGTH = 2_000_000;
const MAX_DEPTH = 100;
/** Mustache looks for a tag's end afresh from each space in it. */
const LONG_BLANK = /(?<!\s)\s{1001}/;
/** Sections inside sections multiply, so the work of one rendering is bounded. */
const MAX_STEPS = 4_000_000;

type Count = (steps: number) => void;

/** A view that knows only its own properties. Mustache's own reaches prototypes, and calls what it finds there. */
class OwnContext extends Mustache.Context {
  constructor(
    view: Json,
    private readonly count: Count,
    private readonly outer?: OwnContext,
  ) {
    super(view);
  }

  override push(view: Json): OwnContext {
    this.count(1);
    return new OwnContext(view, this.count, this);
  }

  override lookup(name: string): Json | undefined {
    this.count(1 + (name.length >> 4));
    return name === "." ? this.view : (lookUp(this.view, name) ?? this.outer?.lookup(name));
  }
}

/** Nothing is escaped, and objects and lists are inserted as JSON. */
class PlainWriter extends Mustache.Writer {
  readonly #measure = measurer();

  constructor(private readonly count: Count) {
    super();
  }

  override renderTokens(...args: Parameters<Mustache.Writer["renderTokens"]>): string {
    this.count(args[0].length);
    return super.renderTokens(...args);
  }

  override rawValue(token: string[]): string {
    return this.#measure(token[1] ?? "");
  }

  override unescapedValue(token: string[], context: Mustache.Context): string {
    const [, name = ""] = token;
    const value: Json = context.lookup(name) ?? "";
    if (isImage(value))
      throw new Error(`{{${name}}} is an image, which a conversation takes only as a message's attachment.`);
    if (looksLikeReference(value))
      throw new Error(
        `{{${name}}} is a file that is too large for a prompt. Give it to an agent, or give this node the tool grep.`,
      );
    return this.#measure(asText(value));
  }

  override escapedValue(token: string[], context: Mustache.Context): string {
    return this.unescapedValue(token, context);
  }
}

/** Fills a Mustache template that `templateFault` has passed. A name that `view` lacks is looked for in `fallback`. */
export function renderTemplate(template: string, view: Json, fallback: Json = null): string {
  let steps = 0;
  const count: Count = (more) => {
    steps += more;
    if (steps > MAX_STEPS) throw new Error(`The template takes over ${MAX_STEPS} steps to fill in.`);
  };
  return new PlainWriter(count).render(
    template,
    new OwnContext(view, count, new OwnContext(fallback, count)),
  );
}

/** What is wrong with a Mustache template, if anything, worded for the `check` of a node type. */
export function templateFault(template: string): string | undefined {
  if (template.length > MAX_LENGTH || LONG_BLANK.test(template))
    return `has a template of over ${MAX_LENGTH} characters, or 1000 blanks in a row.`;
  try {
    let tokens: Mustache.TemplateSpans = new Mustache.Writer().parse(template);
    for (let depth = 0; tokens.length > 0; depth++) {
      if (depth > MAX_DEPTH) return `has a template nested more than ${MAX_DEPTH} deep.`;
      tokens = tokens.flatMap(([, , , , inner]) => (Array.isArray(inner) ? inner : []));
    }
    return undefined;
  } catch (error) {
    return `has a template that does not parse: ${(error as Error).message.slice(0, 200)}.`;
  }
}

/** The names that a sound Mustache template looks up outside its sections. */
export function templateNames(template: string): string[] {
  const tokens: Mustache.TemplateSpans = new Mustache.Writer().parse(template);
  return [
    ...new Set(tokens.filter(([kind]) => ["name", "&", "#", "^"].includes(kind)).map(([, name]) => name)),
  ];
}
