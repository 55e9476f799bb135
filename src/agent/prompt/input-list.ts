// What a model is told of its inputs: their names, kinds and sizes, and never what is in them.
import type { Json, JsonObject } from "../../base/json";
import { counted, formatBytes, withCommas } from "../../base/wording";
import type { FileView } from "../../files/file-view";
import { filesOf, type Referent, referentOf, unreadOf } from "../../files/references";
import type { RunFiles } from "../../files/run-files";
import { treeOf } from "./file-tree";

const MAX_INPUTS_LISTED = 100;
const MAX_UNREAD_LISTED = 10;
/** From this size on, loading a text takes long, and code that works on it may run out of memory. */
const LARGE_BYTES = 20 * 2 ** 20;

const lists = new WeakMap<JsonObject, string>();

/** A line or a few for each input, and then how to get at those files that need more than `INPUTS`. */
export function listInputs(inputs: JsonObject, files: RunFiles): string {
  const list = lists.get(inputs) ?? makeList(inputs, files);
  lists.set(inputs, list);
  return list;
}

function makeList(inputs: JsonObject, { inputs: known }: RunFiles): string {
  const referents: Referent[] = [];
  const linesFor = (place: string, value: Json, isTop: boolean): string[] => {
    const referent = referentOf(value, known);
    if (referent) referents.push(referent);
    if (referent) return [`- ${place}: ${describeReferent(referent, place)}`];
    const parts = isTop && known.size > 0 && typeof value === "object" ? Object.entries(value ?? {}) : [];
    const files = parts.filter(([, part]) => referentOf(part, known));
    const placeOf = (key: string): string => place + (Array.isArray(value) ? `[${key}]` : accessOf(key));
    return [
      `- ${place}: ${describeValue(value)}`,
      ...files.flatMap(([key, part]) => linesFor(placeOf(key), part, false)),
    ];
  };
  const all = Object.entries(inputs).flatMap(([name, value]) =>
    linesFor(`INPUTS${accessOf(name)}`, value, true),
  );
  const rest = all.length - MAX_INPUTS_LISTED;
  return [
    ...all.slice(0, MAX_INPUTS_LISTED),
    ...(rest > 0 ? [`- and ${rest} more: see Object.keys(INPUTS)`] : []),
    ...adviceOn(referents),
  ].join("\n");
}

const accessOf = (name: string): string =>
  /^[A-Za-z_$][\w$]*$/.test(name) ? `.${name}` : `[${JSON.stringify(name)}]`;

function describeValue(value: Json): string {
  if (typeof value === "string") return `string, ${value.length} characters`;
  if (Array.isArray(value)) return `array, ${value.length} items`;
  if (value === null) return "null";
  return typeof value === "object" ? `object, ${Object.keys(value).length} keys` : typeof value;
}

function describeReferent(referent: Referent, place: string): string {
  const { input, path } = referent;
  const quoted = JSON.stringify(path);
  const named = place === `INPUTS${accessOf(path)}` ? "" : `the file ${quoted}, `;
  if ("file" in referent) {
    const { file, range } = referent;
    if (range)
      return `string, lines ${withCommas(range.start ?? 1)} to ${withCommas(Math.min(range.end ?? Infinity, file.lines))} of the file ${quoted}`;
    const readable =
      file.kind === "html" ? `. Its readable text is the file ${JSON.stringify(`${path}.md`)}` : "";
    return `${FORMS[file.kind] ?? "string"}; ${named}${file.about}${columnsOf(file)}${readable}${sizeRemarkOn(file)}`;
  }
  const workbook = input.get(path);
  const unread = unreadOf(referent);
  const size = referent.files.values().reduce((sum, file) => sum + file.size, 0);
  const head = workbook
    ? `{ sheet: csvText }; workbook, ${counted(referent.files.size, "sheet")} (rows include any headings), each also a file under ${JSON.stringify(`${path}/`)}`
    : `{ path: text }; ${counted(referent.files.size, "file")} of ${formatBytes(size)}, in the workspace under ${JSON.stringify(`${path}/`)}`;

  return [
    head + (workbook?.note ? `. ${workbook.note}` : ""),
    ...treeOf(referent.files),
    ...unread
      .slice(0, MAX_UNREAD_LISTED)
      .map(
        (file) =>
          `Not read: ${JSON.stringify(file.path.slice(path.length + 1))}. ${file.reason.replace(/\s+/g, " ")}`,
      ),
    ...(unread.length > MAX_UNREAD_LISTED ? [`Not read: ${unread.length - MAX_UNREAD_LISTED} more.`] : []),
    ...(input.leftOut > 0 && path === input.name
      ? [`Left out as .git or by .gitignore: ${input.leftOut}.`]
      : []),
  ].join("\n    ");
}

/** What `INPUTS` has for the kinds of file that are not simply their text. */
const FORMS: Partial<Record<FileView["kind"], string>> = {
  pdf: "string, each page after a line [page N]",
  document: "string of Markdown",
  image: "only a description",
  parquet: "only a description (grep and read_lines see its rows as CSV)",
};

function sizeRemarkOn({ hasText, textSize, size }: FileView): string {
  if (!hasText) return "";
  return textSize > LARGE_BYTES
    ? ". It is large"
    : textSize === size
      ? ""
      : `. Its text has ${formatBytes(textSize)}`;
}

function columnsOf({ columns }: FileView): string {
  return columns
    ? `: ${columns
        .slice(0, 100)
        .map(({ name, type }) => `${JSON.stringify(name)} ${type}`)
        .join(", ")}`
    : "";
}

function adviceOn(referents: Referent[]): string[] {
  const files = referents.flatMap(filesOf);
  const picture =
    files.find(({ kind, scans }) => kind === "image" || scans?.length) ??
    files.find(({ kind }) => kind === "pdf");
  const shown =
    picture && (picture.kind === "pdf" ? `${picture.path}#page=${picture.scans?.[0] ?? 1}` : picture.path);
  const whole = referents.filter((referent) => !("range" in referent && referent.range)).flatMap(filesOf);
  const folder = referents.find(({ input, path }) => input.isFolder && path === input.name);
  const isLarge =
    whole.reduce((sum, { textSize, hasText }) => sum + (hasText ? textSize : 0), 0) > LARGE_BYTES;
  return [
    shown &&
      `To read an image, a scan or a figure, show it to a model: llm_query(prompt, { images: [${JSON.stringify(shown)}] }).`,
    folder &&
      `A file that you add to a folder needs its whole path, as in ${JSON.stringify(`${folder.path}/notes.md`)}.`,
    isLarge &&
      "A file is loaded when code touches its value, so leave a large one alone and use grep and read_lines, which take any size. " +
        "A sub-agent's input may be { $file: path, start?, end? }, which copies nothing.",
  ].filter((line) => typeof line === "string");
}
