import { type Program, parse } from "acorn";

/**
 * Prepares a cell for a REPL: its top-level declarations become `var`, so that they outlive the cell and
 * may be made again. Types are stripped. Every line stays where it was.
 */
export async function rewrite(code: string): Promise<string> {
  try {
    return withVars(code);
  } catch (error) {
    try {
      const { transform } = await import("sucrase");
      const options = { disableESTransforms: true, keepUnusedImports: true };
      return withVars(transform(code, { transforms: ["typescript"], ...options }).code);
    } catch {
      return thrower(error as Error & { loc?: { line: number } });
    }
  }
}

function withVars(code: string): string {
  let rewritten = "";
  let copied = 0;
  const replace = (start: number, end: number, text: string): void => {
    rewritten += code.slice(copied, start) + text;
    copied = end;
  };
  const program: Program = parse(code, { ecmaVersion: "latest", allowAwaitOutsideFunction: true });
  for (const node of program.body) {
    if (node.type === "ClassDeclaration") {
      replace(node.start, node.start, `var ${node.id.name} = `);
      replace(node.end, node.end, ";");
    } else if (node.type === "VariableDeclaration" && (node.kind === "let" || node.kind === "const")) {
      replace(node.start, node.start + node.kind.length, "var".padEnd(node.kind.length));
      for (const { init, end } of node.declarations) if (!init) replace(end, end, " = undefined");
      if (code[node.end - 1] !== ";") replace(node.end, node.end, ";");
    }
  }
  return rewritten + code.slice(copied);
}

/** A cell that throws the syntax error from the line where it was found. */
function thrower({ message, loc }: Error & { loc?: { line: number } }): string {
  const text = message.includes("sourceType")
    ? "A cell cannot import or export. Use the builtins and plain JavaScript."
    : message.replace(/ \(\d+:\d+\)$/, "");
  return `${"\n".repeat((loc?.line ?? 1) - 1)}throw new SyntaxError(${JSON.stringify(text)})`;
}
