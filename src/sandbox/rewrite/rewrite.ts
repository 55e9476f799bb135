// Turns a cell into a script that behaves as it would in a REPL.
import {
  type AnyNode,
  type BlockStatement,
  type Identifier,
  type Program,
  parse,
  type Statement,
} from "acorn";
import { full, recursive } from "acorn-walk";
import { REJECTIONS } from "../protocol";

/** A name that a cell has no reason to use, so that it hides none of the cell's own. */
const ERROR = `${REJECTIONS}$error`;

/** Text to put in place of `length` characters at an offset. */
type Edit = [at: number, text: string, length?: number];

/** `f<Type>(x)` is valid JavaScript too, as two comparisons. A cell that has it is read as TypeScript first. */
export function hasTypeArguments(code: string): boolean {
  return /\w<[A-Za-z{[][^\n]{0,200}?>\(/.test(code);
}

/** Rewrites JavaScript, or throws its syntax error. No line moves, so errors name the lines that the model wrote. */
export function rewrite(code: string): string {
  const program = parse(code, {
    ecmaVersion: "latest",
    allowAwaitOutsideFunction: true,
    preserveParens: true,
  });
  const edits: Edit[] = [];
  // Inner nodes come first, so that where several end together they are closed in the right order.
  full(program, (node) => edits.push(...reportErrors(node as AnyNode)));
  edits.push(...declareWithVar(program, code));
  let text = "";
  let copied = 0;
  for (const [at, insert, length = 0] of edits.sort(([a], [b]) => a - b)) {
    text += code.slice(copied, at) + insert;
    copied = at + length;
  }
  return text + code.slice(copied);
}

/**
 * Top-level declarations become `var`, so that a later cell may make them again. `const a = 1` becomes `var a = 1;`,
 * `let b` becomes `var b = undefined;`, and `class C {}` becomes `var C = class C {};`.
 */
function* declareWithVar({ body }: Program, code: string): Generator<Edit> {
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

/**
 * Has async functions report what they throw, and `catch` clauses what they catch, so that the guest can tell
 * which rejections went unhandled. `async () => f()` becomes, in short,
 * `async () => { try { return f() } catch (e) { throw thrown(e) } }`.
 */
function* reportErrors(node: AnyNode): Generator<Edit> {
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

/** `function g() {} var g` is allowed in a function's body, but not in a `try` block. Such a body is left as it is. */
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
