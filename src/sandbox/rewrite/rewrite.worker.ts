// Rewrites the cells that are not short, plain JavaScript. See prepare-cell.ts.
import { expose } from "comlink";
import { transform } from "sucrase";
import { hasTypeArguments, rewrite } from "./rewrite";

const MAX_LENGTH = 1_000_000;
const UNICODE_LINE_BREAK = /[\u2028\u2029]/;

/** Takes JavaScript or TypeScript. For code that is neither, gives a script that throws JavaScript's syntax error. */
function rewriteAny(code: string): string {
  if (code.length > MAX_LENGTH)
    return thrower(
      new Error(`A cell may have ${MAX_LENGTH} characters. Read large data from INPUTS or a file.`),
    );
  let syntaxError: unknown;
  for (const asTypeScript of hasTypeArguments(code) ? [true, false] : [false, true]) {
    try {
      return rewrite(asTypeScript ? withoutTypes(code) : code);
    } catch (error) {
      if (!asTypeScript) syntaxError = error;
    }
  }
  return thrower(syntaxError as Error);
}

function withoutTypes(code: string): string {
  const plain = transform(code, {
    transforms: ["typescript"],
    disableESTransforms: true,
    keepUnusedImports: true,
  }).code;
  // Of the line breaks inside a type, Sucrase keeps only CR and LF.
  if (plain.split(UNICODE_LINE_BREAK).length < code.split(UNICODE_LINE_BREAK).length)
    throw new RangeError("A line has moved.");
  return plain;
}

/** A script that throws the syntax error from the line where it was found. */
function thrower({ message, loc }: Error & { loc?: { line: number } }): string {
  const text = message.includes("sourceType")
    ? "A cell cannot import or export. Use the builtins and plain JavaScript."
    : /stack (size|space)|much recursion/.test(message)
      ? "The cell is nested too deeply to be read. Split its longest expression."
      : message.replace(/ \(\d+:\d+\)$/, "");
  return `${"\n".repeat((loc?.line ?? 1) - 1)}throw new SyntaxError(${JSON.stringify(text)})`;
}

export type RewriteAny = typeof rewriteAny;

expose(rewriteAny);
