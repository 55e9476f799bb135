import Mustache from "mustache";

const MAX_LENGTH = 2_000_000;
const MAX_DEPTH = 100;
/** Mustache looks for a tag's end afresh from each space in it. */
const LONG_BLANK = /(?<!\s)\s{1001}/;

/** What is wrong with a template, if anything. */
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

/** The names that a sound template looks up outside its sections. */
export function namesIn(template: string): string[] {
  const tokens: Mustache.TemplateSpans = new Mustache.Writer().parse(template);
  return [
    ...new Set(tokens.filter(([kind]) => ["name", "&", "#", "^"].includes(kind)).map(([, name]) => name)),
  ];
}
