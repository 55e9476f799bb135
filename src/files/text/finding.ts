// The page's side of `grep` and `search`: it picks the files, and feeds the worker a batch of their blocks at a time.
import { listPages } from "../describe";
import type { FileView } from "../file-view";
import { blocksOfRange, type LineRange } from "./lines";
import type { FileBlock, FoundLine } from "./match-lines";
import { bestOf, type Candidate, type Corpus } from "./ranking";
import { batchesOf, withText } from "./text-thread";

/** The most text that the matches of one `grep` may have. */
const MAX_FOUND_CHARACTERS = 2 ** 24;
const MAX_UNSEARCHED_LISTED = 10;
/** How much text `search` ranks at a time, all of which is then in memory. */
const RANKED_BYTES = 2 ** 23;

/** The files to look in, and what lies among them that is none, each with the reason. */
export interface Searched {
  files: FileView[];
  unread: [path: string, reason: string][];
  /** For the files of which only some lines are to be searched. */
  ranges?: ReadonlyMap<FileView, LineRange[]>;
}

/** Where `search` looks, and how many passages it gives. */
export interface SearchOptions {
  /** A file or a folder. By default the whole workspace. */
  path?: string;
  /** Such as `*.{ts,tsx}` or `src/**`. */
  glob?: string;
  /** By default 8 passages, or for `grep`, 200 lines. */
  limit?: number;
  signal?: AbortSignal;
}

/** Where `grep` looks, and what it gives. */
export interface GrepOptions extends SearchOptions {
  ignoreCase?: boolean;
  /** How many lines to give before and after each match. */
  context?: number;
  /** Counts all the lines that match, and gives none of them. */
  count?: boolean;
}

/** A line that `grep` has found. */
export interface Match {
  path: string;
  line: number;
  /** In a PDF or a presentation. */
  page?: number;
  text: string;
  before?: string[];
  after?: string[];
}

/** What `grep` gives. */
export type GrepResult = (
  | { matches: Match[] /** There are more. */; truncated: boolean }
  | { count: number /** By path, for the files that have any. */; counts: Record<string, number> }
) & {
  /** What may hold further matches and has no text to look in, such as a scan. */
  unsearched?: string[];
};

/** Some lines that `search` has found. */
export interface Passage {
  path: string;
  /** Its first and last lines. */
  start: number;
  end: number;
  /** In a PDF or a presentation. */
  page?: number;
  text: string;
}

export async function grep(searched: Searched, pattern: string, options: GrepOptions): Promise<GrepResult> {
  const { files, unread } = await narrowed(searched, options.glob);
  // A page is searched once: in its source, unless only its readable text is asked for.
  const texts = textsAmong(files, (file) => file.kind === "readable" && file.path.slice(0, -".md".length));
  const found = await (options.count ? countIn : findIn)(
    { ...searched, files: texts },
    ...regexOf(pattern, options),
    options,
  );
  const unsearched = unsearchedIn({ files, unread });
  return unsearched.length > 0 ? { ...found, unsearched } : found;
}

export async function search(
  searched: Searched,
  words: string,
  { glob, limit = 8, signal }: SearchOptions,
): Promise<Passage[]> {
  const { files, unread } = await narrowed(searched, glob);
  const texts = textsAmong(files, (file) => file.kind === "html" && `${file.path}.md`);
  const corpus: Corpus = { passages: 0, characters: 0, having: [] };
  const candidates: Candidate[] = [];
  for (const batch of batchesOf(blocksOf({ ...searched, files: texts }), RANKED_BYTES)) {
    // A batch ranks by its own figures, so it gives more than are wanted, to be ranked again by those of all.
    const { passages, characters, having, best } = await withText(
      batch,
      (worker) => worker.findPassages(batch, words, 4 * limit),
      signal,
    );
    corpus.passages += passages;
    corpus.characters += characters;
    corpus.having = having.map((count, word) => count + (corpus.having[word] ?? 0));
    candidates.push(...best);
  }
  const unsearched = candidates.length === 0 ? unsearchedIn({ files, unread }) : [];
  if (unsearched.length > 0)
    throw new Error(`No passage has these words, but not all could be searched:\n${unsearched.join("\n")}`);
  return bestOf(candidates, corpus, limit).map(({ file, start, end, text }) => {
    const view = texts[file] as FileView;
    return { path: view.path, start, end, page: view.pageOf(start), text };
  });
}

/** Models also write the patterns of other languages, some of which JavaScript would take and never match. */
function regexOf(pattern: string, { ignoreCase }: GrepOptions): [source: string, flags: string] {
  if (/\[\^?\[:[a-z]+:\]/.test(pattern))
    throw new Error("JavaScript has no classes such as [[:digit:]]. Use \\d, \\w or \\s.");
  const source = pattern.replace(/^\(\?i\)/, "");
  return [
    source,
    (ignoreCase || source !== pattern ? "i" : "") + (/(?<!\\)\\[pPu]\{/.test(source) ? "u" : ""),
  ];
}

async function narrowed({ files, unread }: Searched, glob?: string): Promise<Searched> {
  if (!glob) return { files, unread };
  const paths = [...files.map(({ path }) => path), ...unread.map(([path]) => path)];
  const fitting = new Set(await withText([], (worker) => worker.fitting(paths, glob)));
  if (fitting.size === 0) throw new Error(`No file fits the glob "${glob}". See ls().`);
  return {
    files: files.filter(({ path }) => fitting.has(path)),
    unread: unread.filter(([path]) => fitting.has(path)),
  };
}

/** The files that have text, but for each whose `betterForm`, a path, is among them too. */
function textsAmong(files: FileView[], betterForm: (file: FileView) => string | false): FileView[] {
  const paths = new Set<unknown>(files.map(({ path }) => path));
  return files.filter((file) => file.hasText && !paths.has(betterForm(file)));
}

function* blocksOf({ files, ranges }: Searched): Generator<FileBlock> {
  for (const [file, view] of files.entries()) {
    const lines = view.blocks;
    for (const block of ranges?.get(view)?.flatMap((range) => blocksOfRange(lines, range)) ?? lines.blocks)
      yield { ...block, file };
  }
}

async function countIn(
  searched: Searched,
  pattern: string,
  flags: string,
  { signal }: GrepOptions,
): Promise<GrepResult> {
  const counts = new Map<string, number>();
  let count = 0;
  for (const batch of batchesOf(blocksOf(searched))) {
    const inBlocks = await withText(batch, (worker) => worker.countLines(batch, pattern, flags), signal);
    for (const [index, { file }] of batch.entries()) {
      const { path } = searched.files[file] as FileView;
      const more = inBlocks[index] ?? 0;
      if (more > 0) counts.set(path, (counts.get(path) ?? 0) + more);
      count += more;
    }
  }
  return { count, counts: Object.fromEntries(counts) };
}

async function findIn(
  searched: Searched,
  pattern: string,
  flags: string,
  { context = 0, limit = 200, signal }: GrepOptions,
): Promise<GrepResult> {
  const matches: Match[] = [];
  let characters = MAX_FOUND_CHARACTERS;
  for (const batch of batchesOf(blocksOf(searched))) {
    const room = { lines: limit + 1 - matches.length, characters };
    for (const found of await withText(
      batch,
      (worker) => worker.findLines(batch, { pattern, flags, context, room }),
      signal,
    )) {
      if (matches.length === limit) return { matches, truncated: true };
      matches.push(await matchOf(searched.files[found.file] as FileView, found, context));
      characters -= found.length;
    }
    if (characters <= 0) return { matches, truncated: true };
  }
  return { matches, truncated: false };
}

/** The worker has given the lines around a match only as far as the match's block goes. */
async function matchOf(
  file: FileView,
  { line, text, before, after }: FoundLine,
  context: number,
): Promise<Match> {
  const match = { path: file.path, line, page: file.pageOf(line), text };
  if (context === 0) return match;
  const earlier = await file.readLines({ start: line - context, end: line - before.length - 1 });
  const later = await file.readLines({ start: line + after.length + 1, end: line + context });
  return { ...match, before: [...earlier, ...before], after: [...after, ...later] };
}

function unsearchedIn({ files, unread }: Searched): string[] {
  const all = [
    ...files.flatMap(({ path, scans }) =>
      scans?.length ? `${path}: page ${listPages(scans)} has no text, only a scan.` : [],
    ),
    ...unread.map(([path, reason]) => `${path}: ${reason}`),
    ...files.flatMap(({ path, kind }) => (kind === "image" ? `${path}: It is an image.` : [])),
  ];
  const rest = all.length - MAX_UNSEARCHED_LISTED;
  return rest > 0 ? [...all.slice(0, MAX_UNSEARCHED_LISTED), `and ${rest} more`] : all;
}
