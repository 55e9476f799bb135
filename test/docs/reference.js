// Makes the text of docs/reference.md from the public exports, as TypeScript's checker sees them.
// TypeDoc would do this, but it does not support TypeScript 7.
import { execFileSync } from "node:child_process";
import { resolve } from "node:path";
import { API, ModifierFlags, SignatureKind, SymbolFlags, TypeFormatFlags } from "typescript/sync";

export const REFERENCE = "docs/reference.md";

const INTRODUCTION = `# Reference

Every export of \`tabloom\` and \`tabloom/elements\`, with its type and its doc comment. A type that a signature names, and
that has no entry here, is not exported. \`npm run docs:reference\` writes this page from the source, so make changes there.`;

const SECTIONS = ["Classes", "Functions", "Constants", "Types", "Events", "Elements"];
const TAG_TITLES = {
  tagname: "Tag",
  attr: "Attribute",
  fires: "Event",
  csspart: "Part",
  cssprop: "CSS variable",
};
const FORMAT = TypeFormatFlags.NoTruncation | TypeFormatFlags.UseAliasDefinedOutsideCurrentScope;

/** Gives the page, and the names of the exports that have no doc comment. */
export function makeReference() {
  const api = new API({ cwd: process.cwd() });
  try {
    const [project] = api.createSnapshot({ openProjects: [resolve("tsconfig.json")] }).getProjects();
    const entries = [...entriesOf(project, "src/index.ts"), ...entriesOf(project, "src/elements/index.ts")];
    return {
      markdown: pageOf(entries),
      undocumented: entries.filter(({ comment }) => !comment).map(({ name }) => name),
    };
  } finally {
    api.close();
  }
}

function pageOf(entries) {
  const codes = formatted(entries.map(({ code }) => code));
  const parts = [INTRODUCTION, SECTIONS.map((title) => `[${title}](#${title.toLowerCase()})`).join(" · ")];
  for (const title of SECTIONS) {
    parts.push(`## ${title}`);
    for (const [index, { section, name, comment, tags }] of entries.entries())
      if (section === title) parts.push(`### ${name}`, comment, `\`\`\`ts\n${codes[index]}\n\`\`\``, tags);
  }
  return `${parts.filter((part) => part !== "").join("\n\n")}\n`;
}

/** The checker writes a type on one line, however long. Biome breaks the lines, for all entries in one call. */
function formatted(codes) {
  const separator = "\n// Next entry.\n";
  const biome = ["node_modules/@biomejs/biome/bin/biome", "format", "--stdin-file-path=reference.d.ts"];
  const text = execFileSync(process.execPath, biome, { input: codes.join(separator), encoding: "utf8" });
  return text.split(separator).map((code) => code.trim());
}

function entriesOf({ program, checker }, file) {
  const exported = exportsOf(checker, checker.getSymbolAtLocation(program.getSourceFile(resolve(file))));
  const shared = sharedByEvents(checker, exported);
  const expansions = expansionsOf(checker, exported);
  return exported.map(({ name, symbol, comment }) => ({
    name,
    section: file.includes("/elements/") ? "Elements" : sectionOf(checker, symbol),
    comment,
    code: withoutNoise(withNames(declarationOf(checker, { name, symbol }, shared), name, expansions)),
    tags: checker.getJsDocTagsOfSymbol(symbol).map(lineOfTag).join("\n"),
  }));
}

/** In alphabetical order, so that moving a file does not change the page. */
function exportsOf(checker, module) {
  return checker
    .getExportsOfModule(module)
    .map((alias) => {
      const symbol = alias.flags & SymbolFlags.Alias ? checker.getAliasedSymbol(alias) : alias;
      // In `export * as name`, the comment is on the export statement.
      const comment = isNamespace(symbol)
        ? commentOn(nodeOf(alias).parent)
        : checker.getDocumentationCommentOfSymbol(symbol);
      return { name: alias.name, symbol, comment };
    })
    .filter(({ symbol }) => isPublic(checker, symbol))
    .sort((a, b) => a.name.localeCompare(b.name, "en"));
}

/**
 * The checker forgets the name of a type that is inferred from a schema, and writes all its fields wherever it is used.
 * This gives that text for each such export, the longest first, so that the name can be put back.
 */
function expansionsOf(checker, exported) {
  return exported
    .filter(({ symbol }) => symbol.flags & SymbolFlags.TypeAlias)
    .map(({ name, symbol }) => ({
      name,
      text: checker.typeToString(checker.getDeclaredTypeOfSymbol(symbol), undefined, FORMAT),
    }))
    .filter(({ text }) => text.startsWith("{"))
    .sort((a, b) => b.text.length - a.text.length);
}

function withNames(code, ownName, expansions) {
  const others = expansions.filter(({ name }) => name !== ownName);
  return others.reduce((named, { name, text }) => named.replaceAll(text, name), code);
}

/** `@attr {string} store - Its database.` becomes "- Attribute `store`: Its database." */
function lineOfTag({ name, text = "" }) {
  if (!TAG_TITLES[name]) return `- ${name}: ${text}`;
  const [subject, ...meaning] = text.replace(/^\{.*?\} /, "").split(" - ");
  return `- ${TAG_TITLES[name]} \`${subject}\`${meaning.length > 0 ? `: ${meaning.join(" - ")}` : ""}`;
}

/** Drops the `| undefined` that a `?` implies, and the underscore of a parameter that a default hook ignores. */
function withoutNoise(code) {
  return code.replace(/(\?: [^;{}\n]*?) \| undefined(?=[;,)])/g, "$1").replace(/(\(|, )_(?=\w+\??:)/g, "$1");
}

const nodeOf = (symbol) => symbol.declarations[0]?.resolve();
const isNamespace = (symbol) => (symbol.flags & SymbolFlags.ValueModule) !== 0;
const commentOn = (node) =>
  node.jsDoc
    ?.at(-1)
    ?.getText()
    .replace(/^ *(\/\*\*|\*(?!\/)) ?|\s*\*\/$/gm, "")
    .trim() ?? "";
const asComments = (text) => (text ? text.split("\n").map((line) => `// ${line}`) : []);
const callsOf = (checker, symbol) =>
  checker.getSignaturesOfType(
    checker.getNonNullableType(checker.getTypeOfSymbol(symbol)),
    SignatureKind.Call,
  );

/** Leaves out what is private, marked `@internal`, or inherited from a class such as `HTMLElement`. */
function isPublic(checker, symbol) {
  if (/^(#|__[#@])/.test(symbol.name) || symbol.name === "prototype") return false;
  if (symbol.declarations[0]?.path.includes("/node_modules/")) return false;
  if (nodeOf(symbol)?.modifierFlags & ModifierFlags.Private) return false;
  return !checker.getJsDocTagsOfSymbol(symbol).some(({ name }) => name === "internal");
}

function sectionOf(checker, symbol) {
  if (symbol.declarations[0].path.includes("/events/")) return "Events";
  if (symbol.flags & SymbolFlags.Class) return "Classes";
  if (!(symbol.flags & SymbolFlags.Value)) return "Types";
  return isNamespace(symbol) || callsOf(checker, symbol).length > 0 ? "Functions" : "Constants";
}

function declarationOf(checker, { name, symbol }, shared) {
  if (isNamespace(symbol)) {
    const lines = exportsOf(checker, symbol).flatMap((inner) => [
      ...asComments(inner.comment),
      declarationOf(checker, inner, shared),
    ]);
    return [`namespace ${name} {`, ...lines, "}"].join("\n");
  }
  const node = nodeOf(symbol);
  if (!(symbol.flags & SymbolFlags.Type)) {
    const calls = callsOf(checker, symbol).map((call) => checker.signatureToString(call, node, FORMAT));
    if (calls.length > 0) return calls.map((call) => `function ${name}${call};`).join("\n");
    const value = checker.getTypeOfSymbol(symbol);
    const text = checker.typeToString(value, node, FORMAT);
    return `const ${name}: ${/^\{.*\bv\.\w+Schema/.test(text) ? outlineOfSchemas(checker, value) : text};`;
  }
  const parameters = node.typeParameters?.map((parameter) => parameter.getText()).join(", ");
  const generic = parameters ? `${name}<${parameters}>` : name;
  const type = checker.getDeclaredTypeOfSymbol(symbol);
  const block = (head, members, firstLines = []) =>
    [`${head} {`, ...firstLines, ...members.flatMap((member) => linesOfMember(checker, member)), "}"].join(
      "\n",
    );

  if (symbol.flags & SymbolFlags.Class) {
    const statics = checker.getTypeOfSymbol(symbol);
    const base = node.heritageClauses?.[0]?.getText().match(/^extends \w*Error$/);
    const head = `class ${generic} ${base ?? ""}`;
    const members = [...membersOf(checker, statics), ...membersOf(checker, type)];
    return block(head, members, constructorOf(checker, statics));
  }
  if (symbol.flags & SymbolFlags.Interface || isPlainObject(checker, type)) {
    const members = membersOf(checker, type);
    const own = members.filter((member) => !shared.some((other) => nodeOf(other) === nodeOf(member)));
    const base = own.length < members.length ? "extends EveryEvent" : "";
    const indexes = checker
      .getIndexInfosOfType(type)
      .map(
        ({ keyType, valueType }) =>
          `[key: ${checker.typeToString(keyType)}]: ${checker.typeToString(valueType)};`,
      );
    return block(`interface ${generic} ${base}`, own, indexes);
  }
  const alias = `type ${generic} = ${checker.typeToString(type, node, FORMAT | TypeFormatFlags.InTypeAlias)};`;
  if (name !== "RunEvent") return alias;
  return `${alias}\n\n// This page's name for the fields that all events have.\n${block("interface EveryEvent", shared)}`;
}

/** An object of valibot schemas, and of functions that make them. Their full types would fill a screen and say little. */
function outlineOfSchemas(checker, type) {
  const lines = checker.getPropertiesOfType(type).flatMap((member) => {
    const parameters = callsOf(checker, member)[0]
      ?.getParameters()
      .map((parameter) => parameter.name + (checker.isOptionalParameter(nodeOf(parameter)) ? "?" : ""));
    const head = parameters ? `${member.name}(${parameters.join(", ")})` : member.name;
    return [...asComments(checker.getDocumentationCommentOfSymbol(member)), `${head}: Schema;`];
  });
  return ["{", ...lines, "}"].join("\n");
}

function isPlainObject(checker, type) {
  if (type.isIntersectionType()) return type.getTypes().every((part) => part.isObjectType());
  return type.isObjectType() && !checker.isArrayLikeType(type) && membersOf(checker, type).length > 0;
}

/** The fields that all events share. They are listed once, under `RunEvent`. */
function sharedByEvents(checker, exported) {
  const event = exported.find(({ name }) => name === "RunEvent");
  if (!event) return [];
  return membersOf(checker, checker.getDeclaredTypeOfSymbol(event.symbol)).filter(
    (member) => member.name !== "type" && member.declarations.length === 1,
  );
}

function membersOf(checker, type) {
  const members = checker.getPropertiesOfType(type).filter((member) => isPublic(checker, member));
  // The field that tells a union's members apart reads best at the top.
  return members.sort((a, b) => (b.name === "type") - (a.name === "type"));
}

/** Nothing for a class that only the library makes, or that takes no arguments. */
function constructorOf(checker, statics) {
  const [signature] = checker.getSignaturesOfType(statics, SignatureKind.Construct);
  const node = signature?.declaration?.resolve();
  if (
    !node?.parameters?.length ||
    commentOn(node).includes("@internal") ||
    node.modifierFlags & ModifierFlags.Private
  )
    return [];
  const parameters = signature.getParameters().map((parameter) => {
    const mark = checker.isOptionalParameter(nodeOf(parameter)) ? "?" : "";
    return `${parameter.name}${mark}: ${checker.typeToString(checker.getTypeOfSymbol(parameter), node, FORMAT)}`;
  });
  return [`constructor(${parameters.join(", ")});`];
}

function linesOfMember(checker, member) {
  const node = nodeOf(member);
  const has = (flag) => (node?.modifierFlags & flag) !== 0;
  const isGetterOnly = member.flags & SymbolFlags.GetAccessor && !(member.flags & SymbolFlags.SetAccessor);
  const isOptional = member.flags & SymbolFlags.Optional;
  const head = [
    has(ModifierFlags.Protected) ? "protected " : "",
    has(ModifierFlags.Static) ? "static " : "",
    has(ModifierFlags.Readonly) || isGetterOnly ? "readonly " : "",
    /^[\w$]+$/.test(member.name) ? member.name : JSON.stringify(member.name),
    isOptional ? "?" : "",
  ].join("");
  const comments = asComments(checker.getDocumentationCommentOfSymbol(member));
  if (member.flags & SymbolFlags.Method) {
    const calls = callsOf(checker, member);
    return [...comments, ...calls.map((call) => `${head}${checker.signatureToString(call, node, FORMAT)};`)];
  }
  const type = checker.typeToString(checker.getTypeOfSymbol(member), node, FORMAT);
  return [...comments, `${head}: ${isOptional ? type.replace(/ \| undefined$/, "") : type};`];
}
