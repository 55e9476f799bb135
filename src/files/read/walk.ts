// Goes through a folder or an archive, and picks the files that are to be read.
import ignore, { type Ignore } from "ignore";
import { withCommas } from "../../base/wording";
import type { Advance } from "./advance";
import { bytesOf, type Content } from "./content";
import { MAX_PATH_LENGTH } from "./limits";

export interface Opened {
  content: Content;
  type: string;
}

interface FileItem {
  /** For a file that opening unpacks: how large that makes it. */
  size?: number;
  open(advance: Advance): Promise<Opened>;
}

/** Something in a folder. An archive lists all its files at once, so a `path` may have slashes. */
export type Item = { path: string } & (FileItem | { list(): Promise<Item[]> } | { reason: string });

/** Paths begin with a slash. */
export interface Selection {
  /** In the order of their paths. */
  files: (FileItem & { path: string })[];
  unread: { path: string; reason: string }[];
  leftOut: number;
}

export const LINK = "It is a link to another file.";

/** The rules of one .gitignore, and the folder that they are for. */
interface Rules {
  folder: string;
  patterns: Ignore;
}

const MAX_GITIGNORE_BYTES = 2 ** 20;

/** Git's own folder, and what macOS puts beside files. */
const isMetadata = (name: string): boolean => /^(\.git|\.DS_Store|__MACOSX|\._.*)$/.test(name);

export const byPath = (a: { path: string }, b: { path: string }): number =>
  a.path < b.path ? -1 : +(a.path > b.path);

/** `count` is called for each file and folder that is not left out. `dropsTop` skips a folder that holds all else. */
export async function select(
  items: Item[],
  { dropsTop, count }: { dropsTop: boolean; count(): void },
): Promise<Selection> {
  const selection: Selection = { files: [], unread: [], leftOut: 0 };
  const refuse = (path: string, reason: string): void => {
    count();
    selection.unread.push({ path, reason });
  };

  async function visit(folder: string, named: Map<string, Item[]>, outer: Rules[]): Promise<void> {
    const rules = [...(await rulesIn(folder, named.get(".gitignore"))), ...outer];
    for (const [name, items] of named) {
      const path = `${folder}/${name}`;
      const isInside = (item: Item): boolean => "list" in item || item.path !== name;
      const inside = items.filter(isInside);
      const [file, twin] = items.filter((item) => !isInside(item));
      if (isMetadata(name) || isIgnored(inside.length > 0 ? `${path}/` : path, rules)) {
        selection.leftOut++;
        continue;
      }
      if (file && (twin || inside.length > 0))
        refuse(path, "Another file or a folder has the same path. Rename one of them.");
      else if (file && "reason" in file) refuse(path, file.reason);
      else if (file && "open" in file) {
        count();
        selection.files.push({ ...file, path });
      }
      if (inside.length > 0)
        await visit(
          path,
          await enter(path, name, inside),
          rules.map((each) => admitting(path, each)),
        );
    }
  }

  async function enter(path: string, name: string, inside: Item[]): Promise<Map<string, Item[]>> {
    const items: Item[][] = [];
    for (const item of inside) {
      if (!("list" in item)) {
        items.push([{ ...item, path: item.path.slice(name.length + 1) }]);
        continue;
      }
      count();
      try {
        items.push(tidied(path, await item.list()));
      } catch {
        refuse(path, "The browser cannot list this folder.");
      }
    }
    return byName(items.flat());
  }

  /** Gives each path one spelling, and refuses those that cannot be kept. */
  function tidied(folder: string, items: Item[]): Item[] {
    return items.flatMap((item) => {
      const names = item.path
        .normalize()
        .split("/")
        .filter((name) => name !== "" && name !== ".");
      const path = names.join("/");
      const whole = `${folder}/${path}`;
      if (whole.length > MAX_PATH_LENGTH)
        refuse(`${whole.slice(0, 200)}…`, `Its path is over ${withCommas(MAX_PATH_LENGTH)} characters long.`);
      else if (names.includes("..")) refuse(whole, "Its path leads out of the folder.");
      else if (path === "") refuse(whole, "It has no name.");
      else return { ...item, path };
      return [];
    });
  }

  let named = byName(tidied("", items));
  const [top, ...others] = [...named].filter(([name]) => !isMetadata(name));
  if (dropsTop && top && others.length === 0 && top[1].every(({ path }) => path !== top[0])) {
    selection.leftOut += named.size - 1;
    named = await enter("", ...top);
  }
  await visit("", named, []);
  selection.files.sort(byPath);
  return selection;
}

/** Groups items by the first name in their paths. */
const byName = (items: Item[]): Map<string, Item[]> =>
  Map.groupBy(items, ({ path }) => path.split("/", 1)[0] as string);

async function rulesIn(folder: string, [item]: Item[] = []): Promise<Rules[]> {
  if (item?.path !== ".gitignore" || !("open" in item) || (item.size ?? 0) > MAX_GITIGNORE_BYTES) return [];
  try {
    const { content } = await item.open(() => {});
    const text = new TextDecoder().decode(await bytesOf(content, 0, MAX_GITIGNORE_BYTES));
    return [{ folder, patterns: noPatterns().add(text.normalize()) }];
  } catch {
    // It fails again when it is read as a file, and is listed then.
    return [];
  }
}

const noPatterns = (): Ignore => ignore({ ignoreCase: false, allowRelativePaths: true });

const within = ({ folder }: Rules, path: string): string => path.slice(folder.length + 1);

/** The nearest .gitignore that has a rule for a path decides. A folder's path ends with a slash. */
function isIgnored(path: string, rules: Rules[]): boolean {
  for (const each of rules) {
    const { ignored, unignored } = each.patterns.test(within(each, path));
    if (ignored || unignored) return ignored;
  }
  return false;
}

/** A nearer .gitignore may have brought back a folder that these rules name. They must then not hide all that is in it. */
function admitting(folder: string, rules: Rules): Rules {
  const path = `${within(rules, folder)}/`;
  if (!rules.patterns.ignores(path)) return rules;
  return { ...rules, patterns: noPatterns().add([rules.patterns, `!/${path.replace(/[\\*?[]/g, "\\$&")}`]) };
}
