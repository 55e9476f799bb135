/** A change to one file, as the journal records it. */
export type FileChange =
  | { op: "write" | "append"; path: string; text: string }
  | { op: "replace"; path: string; text: string; old: string };

export function changed(content: string | undefined, change: FileChange): string {
  if (change.op === "replace") return (content ?? "").replaceAll(change.old, () => change.text);
  return change.op === "append" ? (content ?? "") + change.text : change.text;
}

/** One spelling for each file: `./a//b`, `/a/b` and `a\b` are all `a/b`. */
export function normalPath(path: string): string {
  const parts: string[] = [];
  for (const part of path.split(/[/\\]/)) {
    if (part === ".." && parts.pop() === undefined) throw new Error(`"${path}" lies outside the workspace.`);
    if (part !== "" && part !== "." && part !== "..") parts.push(part);
  }
  return parts.join("/");
}

/** A run's files as one call sees them: what the journal holds, under the call's own changes. */
export class Workspace {
  readonly changes: FileChange[] = [];

  readonly #read = new Map<string, string | undefined>();

  constructor(private readonly files: ReadonlyMap<string, string>) {}

  /** Whether another call has changed a file since this one read it. */
  get isStale(): boolean {
    return this.#read.entries().some(([path, text]) => this.files.get(path) !== text);
  }

  /** @internal The texts that the call has read. */
  get textsRead(): (string | undefined)[] {
    return [...this.#read.values()];
  }

  paths(): string[] {
    return [...new Set([...this.files.keys(), ...this.changes.map(({ path }) => path)])].sort();
  }

  read(path: string): string {
    const file = normalPath(path);
    if (!this.#read.has(file)) this.#read.set(file, this.files.get(file));
    const content = this.changes
      .filter((change) => change.path === file)
      .reduce(changed, this.files.get(file));
    if (content === undefined) throw new Error(`There is no file "${path}".`);
    return content;
  }

  write(path: string, text: string): void {
    this.#stage({ op: "write", path, text });
  }

  append(path: string, text: string): void {
    this.#stage({ op: "append", path, text });
  }

  /** Replaces every occurrence of `old`. */
  replace(path: string, old: string, text: string): void {
    this.#stage({ op: "replace", path, old, text });
  }

  #stage(change: FileChange): void {
    const path = normalPath(change.path);
    if (!path) throw new Error("A file needs a name.");
    this.changes.push({ ...change, path });
  }
}
