/** One spelling for each file: `./a//b`, `/a/b` and `a\b` are all `a/b`. */
export function normalPath(path: string): string {
  const parts: string[] = [];
  for (const part of path.split(/[/\\]/)) {
    if (part === ".." && parts.pop() === undefined) throw new Error(`"${path}" lies outside the workspace.`);
    if (part !== "" && part !== "." && part !== "..") parts.push(part);
  }
  return parts.join("/");
}

/** The path of an input, whose name may be any text. */
export function pathOfInput(name: string): string {
  return normalPath(name.normalize().replace(/(?<=^|[/\\])\.\.(?=$|[/\\])/g, "_")) || "_";
}

/** Whether a path is this file or folder, or lies in it. Everything lies in "". */
export function isWithin(path: string, folder: string): boolean {
  return !folder || path === folder || (path.startsWith(folder) && path[folder.length] === "/");
}
