import { parse } from "acorn";
import { prepareCell } from "../../src/sandbox/rewrite/prepare-cell";
import { ensure, ensureClear, nested, times } from "./verdict.js";

const GRAMMAR = {
  cell: ["§statement", "§statement§end§cell", "§statement§end§statement§end§cell", "#!x\n§cell"],
  end: [";", "\n", ";\r\n", " // c\n", "/*\n*/", "\u2028", ";\n\n"],
  name: ["a", "b", "c", "d", "f", "g", "$error", "async", "of", "type", "é"],
  pattern: ["§name", "§name", "[§name, ...§name]", "{ §name = §value }", "{ k: §name }"],
  statement: [
    "§value",
    "let §name",
    "const §pattern = §value",
    "let §name, §name = §value",
    "let[§name]=§value",
    "var §pattern = §value",
    "class §name { §member }",
    "function §name() { §body }",
    "async function §name(§pattern) {§body}",
    "async function* §name() {§body}",
    "try { §body } catch {§body}",
    "try {} catch (§pattern) {§body} finally {}",
    "if (§value) §value\nelse {§body}",
    "for (const §pattern of §value) {§body}",
    "for await (§name of §value);",
    "l: function §name() {}",
    "{§body}",
    "do §value\nwhile (0)",
    "switch (§value) { case 1: §body }",
    "using §name = §value",
    "§typed",
  ],
  typed: [
    "const §name: Array<string> = §value",
    "interface I {\n a: 1\n}",
    "§name<T>(§value)",
    "enum E {\nA,\nB }",
    "§value as T",
    "import x from 'y'",
    "export const x = 1",
  ],
  body: [
    "",
    "§statement",
    "§statement§end§body",
    "'use strict'§end§body",
    "function §name() {}§body",
    "var §name§end§body",
  ],
  member: [
    "",
    "async m() {§body}",
    "x = §value§end§member",
    "static async *#p() {}",
    "static {§body}",
    "y\n§member",
  ],
  value: [
    "§mark",
    "§name",
    "async () => §value",
    "async §name =>\n§value",
    "async (§pattern) => {§body}",
    "async () => ({})",
    "(§value)",
    "await §name",
    "§name(§value,\n§mark)",
    "§name ? §value : §value",
    `\`a\n\${§value}\``,
    "/[/]`/g",
    "{ async m() {§body} }",
    "[async function () {§body}]",
    "§name < §name",
    "§name<§name>(§mark)",
    "§name++",
    "class { §member }",
    "§name?.[§value]",
  ],
  mark: ["424242"],
};
const OPTIONS = { ecmaVersion: "latest", allowAwaitOutsideFunction: true };

export const rewrite = (code) => prepareCell(code, 30_000);

/** The line of each mark, or nothing if the code is not JavaScript. */
function marksIn(code) {
  const lines = [];
  const onToken = ({ value, loc }) => value === 424242 && lines.push(loc.start.line);
  try {
    const { loc } = parse(code, { ...OPTIONS, locations: true, onToken });
    return [...lines, loc.end.line];
  } catch {
    return undefined;
  }
}

async function read(code) {
  const rewritten = await rewrite(code);
  const [, thrown] = /^\n*throw new SyntaxError\((".*")\)$/s.exec(rewritten) ?? [];
  if (thrown) ensureClear(JSON.parse(thrown).replace(/Cannot use/, ""));
  if (thrown && /too deeply|may have/.test(thrown)) return "refused";
  const [before, after] = [marksIn(code), marksIn(rewritten)];
  ensure(after, `The rewrite is not JavaScript: ${rewritten.slice(0, 1000)}`);
  if (before)
    ensure(!thrown && String(before) === String(after), `A line has moved: ${rewritten.slice(0, 1000)}`);
  return thrown ? "refused" : "read";
}

export const cells = {
  make(dice) {
    const code = dice.expand(GRAMMAR, "cell", 3 + dice.below(4));
    return dice.oneIn(4)
      ? dice.mutateText(code, [..."(){}[]`'/<>:;", "async ", "=>", "let ", "catch"])
      : code;
  },
  read,
  /** The check above parses twice more, which is not the reader's cost. */
  measured: rewrite,
  shapes: {
    "async functions": (n) => "f(async()=>1);".repeat(n / 16),
    "nested async functions": (n) => nested("async function f(){function g(){};", "", "}", n / 2048),
    "a long sum": (n) => `1${"+1".repeat(n / 4)}`,
    "a long chain": (n) => `a${".b".repeat(n / 4)}`,
    brackets: (n) => nested("[", "", "]", n / 4),
    "open type arguments": (n) => `f<T>(1);${"a<".repeat(n / 4)}`,
    "typed statements": (n) => "x = <T,>(a: T): T => a;\n".repeat(n / 32),
  },
  /** These take a parser quadratic or exponential time, which only the watchdog bounds. */
  slowShapes: {
    declarations: (n) => times(n / 16, (i) => `let a${i};`).join(""),
    "declarations in one statement": (n) => `let ${times(n / 8, (i) => `a${i.toString(36)}`)}`,
    "typed arrows in defaults": (n) => `let a: T = ${nested("(a = ", "1", ") => 1", n / 2048)}`,
    "typed conditionals": (n) => `let a: T = ${nested("a ? (b) : c => (", "1", ")", n / 2048)}`,
    "generic arrows": (n) => `f<T>(${nested("<T>(", "1", ")", n / 2048)})`,
  },
};
