import type { JsonObject } from "../base/json";
import type { AnyTool, Tool } from "../contracts/tool";
import type { Workspace } from "../files/workspace";

const TEXT = { type: "string" };
const FLAG = { type: "boolean" };
const COUNT = { type: "integer", minimum: 1 };

/** `fields` marks the optional ones with a `?`. Changes to the workspace are in the journal, so all are repeatable. */
function fileTool<Args>(
  name: string,
  description: string,
  fields: Record<string, JsonObject>,
  run: (args: Args, files: Workspace, signal: AbortSignal) => unknown,
): Tool<Args> {
  const properties = Object.fromEntries(
    Object.entries(fields).map(([key, type]) => [key.replace("?", ""), type]),
  );
  const required = Object.keys(fields).filter((key) => !key.endsWith("?"));
  const parameters = { type: "object", properties, required, additionalProperties: false };
  return {
    name,
    description,
    parameters,
    repeatable: true,
    run: (args, { files, signal }) => run(args, files, signal),
  };
}

export const ls = fileTool<{ path?: string }>(
  "ls",
  "Gives the paths of all files, or of those in a folder. INPUTS are files too, but keep their first text after an edit.",
  { "path?": TEXT },
  ({ path }, files) => files.list(path),
);

export const readLines = fileTool<{ path: string; start?: number; end?: number }>(
  "read_lines",
  "Gives lines start to end of a file as one text. Lines count from 1, and end is included.",
  { path: TEXT, "start?": COUNT, "end?": COUNT },
  ({ path, ...range }, files) => files.readLines(path, range),
);

interface GrepArgs {
  pattern: string;
  path?: string;
  glob?: string;
  ignore_case?: boolean;
  context?: number;
  count?: boolean;
  limit?: number;
}

export const grep = fileTool<GrepArgs>(
  "grep",
  "Finds lines by a JavaScript regular expression, fast at any size. Gives { matches: [{ path, line, text, before?, after? }], truncated }, or with count, { count, counts }.",
  {
    pattern: TEXT,
    "path?": TEXT,
    "glob?": TEXT,
    "ignore_case?": FLAG,
    "context?": { type: "integer" },
    "count?": FLAG,
    "limit?": { ...COUNT, default: 200 },
  },
  ({ pattern, ignore_case, ...options }, files, signal) =>
    files.grep(pattern, { ...options, ignoreCase: ignore_case, signal }),
);

export const writeFile = fileTool<{ path: string; content: string }>(
  "write_file",
  "Creates or overwrites a file.",
  { path: TEXT, content: TEXT },
  ({ path, content }, files) => files.write(path, content),
);

// The next two are only builtins. Among the `FILE_TOOLS` their names would clash with many a user's own tools.

export const deleteFile = fileTool<{ path: string }>(
  "delete_file",
  "Deletes a file.",
  { path: TEXT },
  ({ path }, files) => files.delete(path),
);

export const search = fileTool<{ words: string; path?: string; glob?: string; limit?: number }>(
  "search",
  "The passages of files that best fit some words, as [{ path, start, end, page?, text }].",
  { words: TEXT, "path?": TEXT, "glob?": TEXT, "limit?": { ...COUNT, maximum: 1000 } },
  ({ words, ...options }, files, signal) => files.search(words, { ...options, signal }),
);

/** Tools over the run's workspace, which all of its agents share and which rewinds with it. */
export const FILE_TOOLS: readonly AnyTool[] = [
  fileTool<{ path: string }>("read_file", "Gives a file's text.", { path: TEXT }, ({ path }, files) =>
    files.text(path),
  ),
  writeFile,
  fileTool<{ path: string; content: string }>(
    "append_file",
    "Adds text to the end of a file, creating it if need be.",
    { path: TEXT, content: TEXT },
    async ({ path, content }, files) => {
      if (files.isUnedited(path)) await files.text(path);
      files.append(path, content);
    },
  ),
  fileTool<{ path: string; old: string; new: string; all?: boolean }>(
    "edit_file",
    "Replaces exact text in a file, and gives the number of replacements. It must occur once, unless all is true.",
    { path: TEXT, old: { ...TEXT, minLength: 1 }, new: TEXT, "all?": FLAG },
    async ({ path, old, new: text, all }, files) => {
      const count = (await files.text(path)).split(old).length - 1;
      if (count === 0) throw new Error(`The text to replace does not occur in "${path}".`);
      if (count > 1 && !all)
        throw new Error(`The text occurs ${count} times in "${path}". Quote more, or pass all: true.`);
      files.replace(path, old, text);
      return count;
    },
  ),
  ls,
  readLines,
  fileTool<{ path: string }>(
    "line_count",
    "Gives the number of lines in a file.",
    { path: TEXT },
    ({ path }, files) => files.file(path).blocks.count,
  ),
  grep,
];
