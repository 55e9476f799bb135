import Mustache from "mustache";
import { asText, type Json, lookUp } from "../run/json";

/** Sections inside sections multiply, so the work of one rendering is bounded. */
const MAX_LOOKUPS = 1_000_000;

/** A view that knows only its own properties. Mustache's own reaches prototypes, and calls what it finds there. */
class OwnContext extends Mustache.Context {
  constructor(
    view: Json,
    private readonly count: () => void,
    private readonly outer?: OwnContext,
  ) {
    super(view);
  }

  override push(view: Json): OwnContext {
    this.count();
    return new OwnContext(view, this.count, this);
  }

  override lookup(name: string): Json | undefined {
    this.count();
    return name === "." ? this.view : (lookUp(this.view, name) ?? this.outer?.lookup(name));
  }
}

/** Nothing is escaped, and objects and lists are inserted as JSON. */
class PlainWriter extends Mustache.Writer {
  override unescapedValue(token: string[], context: Mustache.Context): string {
    return asText(context.lookup(token[1] ?? "") ?? "");
  }

  override escapedValue(token: string[], context: Mustache.Context): string {
    return this.unescapedValue(token, context);
  }
}

/** A name that `view` lacks is looked for in `fallback`. */
export function render(template: string, view: Json, fallback: Json = null): string {
  let lookups = 0;
  const count = (): void => {
    if (++lookups > MAX_LOOKUPS) throw new Error(`The template takes over ${MAX_LOOKUPS} steps to fill in.`);
  };
  return new PlainWriter().render(template, new OwnContext(view, count, new OwnContext(fallback, count)));
}

/** What is wrong with a template, if anything. */
export function templateFault(template: string): string | undefined {
  try {
    new PlainWriter().parse(template);
    return undefined;
  } catch (error) {
    return `has a template that does not parse: ${(error as Error).message}.`;
  }
}
