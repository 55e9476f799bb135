import type { JsonObject } from "../base/json";
import { linesOf } from "../base/text";
import { withPatterns } from "../base/threads/patterns";
import type { AnyTool, Tool } from "../contracts/tool";
import { normalPath, type Workspace } from "../contracts/workspace";

const TEXT = { type: "string" };
const FLAG = { type: "boolean" };
const COUNT = { type: "integer", minimum: 1 };

/** `fields` marks the optional ones with a `?`. Changes to the workspace are in the journal, so all are repeatable. */
function fileTool<Args>(
  name: string,
  description: string,
  fields: Record<string, JsonObject>,
  run: (args: Args, files: Workspace) => unknown,
): Tool<Args> {
  const properties = Object.fromEntries(
    Object.entries(fields).map(([key, type]) => [key.replace("?", ""), type]),
  );
  const required = Object.keys(fields).filter((key) => !key.endsWith("?"));
  const parameters = { type: "object", properties, required, additionalProperties: false };
  return { name, description, parameters, repeatable: true, run: (args, { files }) => run(args, files) };
}

function pathsUnder(files: Workspace, path = ""): string[] {
  const folder = normalPath(path);
  const paths = files.paths().filter((file) => !folder || file === folder || file.startsWith(`${folder}/`));
  if (folder && paths.length === 0) throw new Error(`There is no file or folder "${path}".`);
  return paths;
}

/** Tools over the run's workspace, which all of its agents share and which rewinds with it. */
export const FILE_TOOLS: readonly AnyTool[] = [
  fileTool<{ path: string }>("read_file", "Gives a file's text.", { path: TEXT }, ({ path }, files) =>
    files.read(path),
  ),
  fileTool<{ path: string; content: string }>(
    "write_file",
    "Creates or overwrites a file.",
    { path: TEXT, content: TEXT },
    ({ path, content }, files) => files.write(path, content),
  ),
  fileTool<{ path: string; content: string }>(
    "append_file",
    "Adds text to the end of a file, creating it if need be.",
    { path: TEXT, content: TEXT },
    ({ path, content }, files) => files.append(path, content),
  ),
  fileTool<{ path: string; old: string; new: string; all?: boolean }>(
    "edit_file",
    "Replaces exact text in a file, and gives the number of replacements. It must occur once, unless all is true.",
    { path: TEXT, old: { ...TEXT, minLength: 1 }, new: TEXT, "all?": FLAG },
    ({ path, old, new: text, all }, files) => {
      const count = files.read(path).split(old).length - 1;
      if (count === 0) throw new Error(`The text to replace does not occur in "${path}".`);
      if (count > 1 && !all)
        throw new Error(`The text occurs ${count} times in "${path}". Quote more, or pass all: true.`);
      files.replace(path, old, text);
      return count;
    },
  ),
  fileTool<{ path?: string }>(
    "ls",
    "Gives the paths of all files, or of those in a folder. INPUTS are not files.",
    { "path?": TEXT },
    ({ path }, files) => pathsUnder(files, path),
  ),
  fileTool<{ path: string; start?: number; end?: number }>(
    "read_lines",
    "Gives lines start to end of a file as one text. Lines count from 1, and end is included.",
    { path: TEXT, "start?": COUNT, "end?": COUNT },
    ({ path, start = 1, end }, files) =>
      linesOf(files.read(path))
        .slice(start - 1, end)
        .join("\n"),
  ),
  fileTool<{ path: string }>(
    "line_count",
    "Gives the number of lines in a file.",
    { path: TEXT },
    ({ path }, files) => linesOf(files.read(path)).length,
  ),
  fileTool<{ pattern: string; path?: string; ignore_case?: boolean; limit?: number }>(
    "grep",
    "Finds lines by a regular expression. Gives { matches: [{ path, line, text }], truncated }.",
    { pattern: TEXT, "path?": TEXT, "ignore_case?": FLAG, "limit?": { ...COUNT, default: 200 } },
    async ({ pattern, path, ignore_case, limit = 200 }, files) => {
      const texts = pathsUnder(files, path).map((file): [string, string] => [file, files.read(file)]);
      const found = await withPatterns((patterns) =>
        patterns.grep(pattern, ignore_case ? "i" : "", texts, limit),
      );
      return { matches: found.slice(0, limit), truncated: found.length > limit };
    },
  ),
];
