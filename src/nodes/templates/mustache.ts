import Mustache from "mustache";
import { asText, type Json, lookUp } from "../../base/json";
import { measurer } from "./template";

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
    return this.#measure(asText(context.lookup(token[1] ?? "") ?? ""));
  }

  override escapedValue(token: string[], context: Mustache.Context): string {
    return this.unescapedValue(token, context);
  }
}

/** Fills a template that `templateFault` has passed. A name that `view` lacks is looked for in `fallback`. */
export function render(template: string, view: Json, fallback: Json = null): string {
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
