import { type AnyNode, type Program, parse } from "acorn";
import { full } from "acorn-walk";
import { REJECTIONS } from "./protocol";

/** `f<Type>(x)` is JavaScript too, but means something else there. */
const TYPE_ARGUMENTS = /\w<[A-Za-z{[][^\n]{0,200}?>\(/;

/** Text to put in place of `length` characters at an offset. */
type Edit = [at: number, text: string, length?: number];

/**
 * Prepares a cell for a REPL. Its top-level declarations become `var`, so that they outlive the cell and may be
 * made again; it reports what its async code throws and catches; and it loses any types. No line moves.
 */
export async function rewrite(code: string): Promise<string> {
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
  return transform(code, { transforms: ["typescript"], disableESTransforms: true, keepUnusedImports: true })
    .code;
}

function edited(code: string): string {
  const program = parse(code, {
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
    if (!param) yield [body.start, "($error) "];
    yield [
      body.start + 1,
      `${REJECTIONS}.caught(${param ? (param.type === "Identifier" ? param.name : "") : "$error"});`,
    ];
  } else if ("async" in node && node.async) {
    const { type, start, end } = node.body;
    yield [start, type === "BlockStatement" ? "{ try " : "{ try { return "];
    yield [
      end,
      `${type === "BlockStatement" ? "" : " }"} catch ($error) { throw ${REJECTIONS}.thrown($error) } }`,
    ];
  }
}

/** A cell that throws the syntax error from the line where it was found. */
function thrower({ message, loc }: Error & { loc?: { line: number } }): string {
  const text = message.includes("sourceType")
    ? "A cell cannot import or export. Use the builtins and plain JavaScript."
    : message.replace(/ \(\d+:\d+\)$/, "");
  return `${"\n".repeat((loc?.line ?? 1) - 1)}throw new SyntaxError(${JSON.stringify(text)})`;
}
