import {
  type AnyNode,
  type BlockStatement,
  type Identifier,
  Parser,
  type Program,
  type Statement,
} from "acorn";
import { full, recursive } from "acorn-walk";
import { REJECTIONS } from "../protocol";

/** `f<Type>(x)` is JavaScript too, but means something else there. */
const TYPE_ARGUMENTS = /\w<[A-Za-z{[][^\n]{0,200}?>\(/;

const RARE_BREAK = /[\u2028\u2029]/;

const MAX_LENGTH = 1_000_000;
const MAX_NAMES = 10_000;
/** How often, on average, Sucrase may read each character. Ordinary code takes under ten. */
const MAX_READS = 50;
/** A name that a cell has no reason to use, so that it hides none of the cell's own. */
const ERROR = `${REJECTIONS}$error`;

type Declaring = new (...args: unknown[]) => { declareName(...args: unknown[]): void };

/** Acorn compares each name with all others in its scope, so their number is bounded. */
const CellParser = Parser.extend(
  (Base) =>
    class extends (Base as unknown as Declaring) {
      #names = 0;

      override declareName(...args: unknown[]): void {
        if (++this.#names > MAX_NAMES) throw new RangeError(`A cell may have ${MAX_NAMES} declarations.`);
        super.declareName(...args);
      }
    } as unknown as typeof Parser,
);

/** Text to put in place of `length` characters at an offset. */
type Edit = [at: number, text: string, length?: number];

/**
 * Prepares a cell for a REPL. Its top-level declarations become `var`, so that they outlive the cell and may be
 * made again; it reports what its async code throws and catches; and it loses any types. No line moves.
 */
export async function rewrite(code: string): Promise<string> {
  if (code.length > MAX_LENGTH)
    return thrower(
      new Error(`A cell may have ${MAX_LENGTH} characters. Read large data from INPUTS or a file.`),
    );
  let fault: unknown;
  for (const typed of TYPE_ARGUMENTS.test(code) ? [true, false] : [false, true]) {
    try {
      return edited(typed ? await withoutTypes(code) : code);
    } catch (error) {
      if (!typed) fault = error;
    }
  }
  return thrower(fault as Error);
}

async function withoutTypes(code: string): Promise<string> {
  const { transform } = await import("sucrase");
  // Sucrase reads again whatever may be an arrow function or a type, which nesting makes exponential.
  // Its reads are counted, and not timed, so that a replay ends the same way.
  let reads = MAX_READS * code.length + 100_000;
  const counted = Object.assign(Object(code), {
    charCodeAt(index: number): number {
      if (--reads < 0) throw new RangeError();
      return code.charCodeAt(index);
    },
  });
  const plain = transform(counted, {
    transforms: ["typescript"],
    disableESTransforms: true,
    keepUnusedImports: true,
  }).code;
  // Of the line breaks inside a type, Sucrase keeps only CR and LF.
  if (plain.split(RARE_BREAK).length < code.split(RARE_BREAK).length) throw new RangeError();
  return plain;
}

function edited(code: string): string {
  const program = CellParser.parse(code, {
    ecmaVersion: "latest",
    allowAwaitOutsideFunction: true,
    preserveParens: true,
  });
  const edits: Edit[] = [];
  // Inner nodes come first, so that where several end together they are closed in the right order.
  full(program, (node) => edits.push(...followingErrors(node as AnyNode)));
  edits.push(...asVars(program, code));
  let [text, copied] = ["", 0];
  for (const [at, insert, length = 0] of edits.sort(([a], [b]) => a - b)) {
    text += code.slice(copied, at) + insert;
    copied = at + length;
  }
  return text + code.slice(copied);
}

function* asVars({ body }: Program, code: string): Generator<Edit> {
  for (const node of body) {
    if (node.type === "ClassDeclaration") {
      yield [node.start, `var ${node.id.name} = `];
      yield [node.end, ";"];
    } else if (node.type === "VariableDeclaration" && (node.kind === "let" || node.kind === "const")) {
      yield [node.start, "var", node.kind.length];
      for (const { init, end } of node.declarations) if (!init) yield [end, " = undefined"];
      if (code[node.end - 1] !== ";") yield [node.end, ";"];
    }
  }
}

function* followingErrors(node: AnyNode): Generator<Edit> {
  if (node.type === "CatchClause") {
    const { param, body } = node;
    if (!param) yield [body.start, `(${ERROR}) `];
    yield [
      body.start + 1,
      `${REJECTIONS}.caught(${param ? (param.type === "Identifier" ? param.name : "") : ERROR});`,
    ];
  } else if ("async" in node && node.async) {
    const { body } = node;
    const handler = ` catch (${ERROR}) { throw ${REJECTIONS}.thrown(${ERROR}) } }`;
    if (body.type !== "BlockStatement") {
      yield [body.start, "{ try { return "];
      yield [body.end, ` }${handler}`];
    } else if (fitsInBlock(body)) {
      // A directive such as "use strict" counts only at the very start.
      const directive = body.body.findLast((statement) => "directive" in statement);
      yield [directive?.end ?? body.start + 1, "; try {"];
      yield [body.end, handler];
    }
  }
}

/** A function's body may declare a function's name a second time, and a `try` block may not. */
function fitsInBlock(body: BlockStatement): boolean {
  const names = body.body.flatMap(functionNamed);
  if (names.length === 0) return true;
  const functions = new Set(names);
  let fits = functions.size === names.length;
  recursive(body, undefined, {
    Function() {},
    Expression() {},
    VariableDeclaration({ kind, declarations }) {
      if (kind !== "var") return;
      for (const { id } of declarations)
        full(id, (part) => {
          if (part.type === "Identifier" && functions.has((part as Identifier).name)) fits = false;
        });
    },
  });
  return fits;
}

function functionNamed(statement: Statement): string[] {
  if (statement.type === "LabeledStatement") return functionNamed(statement.body);
  return statement.type === "FunctionDeclaration" ? [statement.id.name] : [];
}

/** A cell that throws the syntax error from the line where it was found. */
function thrower({ message, loc }: Error & { loc?: { line: number } }): string {
  const text = message.includes("sourceType")
    ? "A cell cannot import or export. Use the builtins and plain JavaScript."
    : /stack (size|space)|much recursion/.test(message)
      ? "The cell is nested too deeply to be read. Split its longest expression."
      : message.replace(/ \(\d+:\d+\)$/, "");
  return `${"\n".repeat((loc?.line ?? 1) - 1)}throw new SyntaxError(${JSON.stringify(text)})`;
}
