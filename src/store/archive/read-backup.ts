// Reads and checks the files of a backup. docs/storage.md has the format.
import * as v from "valibot";
import { isObject } from "../../base/json";
import { toJson } from "../../base/packing/packing";
import type { RunEvent } from "../../run/events/events";
import { ArchiveContent } from "./archive-content";
import { BACKUP_VERSION, INDEX, runPath } from "./archive-format";
import { parse } from "./check-events";
import { Folder, type FolderLimits } from "./folder";
import { type ArchivedRun, readRun } from "./read-archive";

const LIMITS: FolderLimits = { textBytes: 2 ** 31, blobBytes: 2 ** 38, files: 500_000 };

const text = v.string();
const number = v.number();
const object = v.custom(isObject, "Expected an object");
const table = <Value extends v.GenericSchema>(value: Value) => v.array(v.tuple([text, value]));
const IndexSchema = v.object({
  version: v.picklist([1, BACKUP_VERSION], "It was written by a newer version of Tabloom"),
  runs: v.array(
    v.object({
      id: v.pipe(text, v.regex(/^\w+$/)),
      title: text,
      createdAt: number,
      origin: v.optional(v.object({ id: text, step: number })),
      /** The earlier run of the backup that has this one's first events, and how many of them. */
      base: v.optional(v.object({ id: text, events: v.pipe(number, v.integer(), v.minValue(0)) })),
    }),
  ),
  graphs: table(v.looseObject({ id: text, revision: number, updatedAt: number, graph: object })),
  records: table(v.looseObject({ memory: text, loc: text, name: text })),
  memories: table(v.picklist(["shared", "private", "locked"])),
  receipts: table(v.union([v.boolean(), number])),
  extra: v.optional(v.unknown()),
});

export type BackupIndex = v.InferOutput<typeof IndexSchema>;

/** A backup that is being read. */
export class Backup {
  readonly #content: ArchiveContent;
  /** The files of each run, by its id. macOS may unpack the runs' zips too, each into a folder of its name. */
  readonly #paths: Map<string | undefined, string[]>;
  /** The runs that are the base of another, with their events once they have been read. */
  readonly #bases: Map<string | undefined, RunEvent[] | undefined>;

  static async open(backup: Blob): Promise<Backup> {
    const whole = await Folder.unzip(backup, LIMITS);
    const folder = whole.around(INDEX);
    if (!folder) {
      const inner = whole.paths.find((path) => /\.zip$/i.test(path));
      const fix = inner ? `Unpack it, and try ${inner}.` : "To open one run, use Import.";
      throw new Error(`It has no ${INDEX}. ${fix}`);
    }
    const index = await folder.json(INDEX, (json) => {
      const read = parse(IndexSchema, json);
      // `toJson` throws for a value that is nested too deeply to store, which must be found before anything is written.
      for (const [, entry] of [...read.graphs, ...read.records])
        for (const field of Object.values(entry)) toJson(field);
      return read;
    });
    return new Backup(folder, index);
  }

  private constructor(
    private readonly folder: Folder,
    readonly index: BackupIndex,
  ) {
    this.#content = new ArchiveContent(folder);
    this.#paths = Map.groupBy(folder.paths, (path) => /^runs\/(\w+)/.exec(path)?.[1]);
    this.#bases = new Map(index.runs.map(({ base }) => [base?.id, undefined]));
  }

  /** The run at this place in the index. Its base must have been read. */
  async run(place: number): Promise<ArchivedRun> {
    const { id, base } = this.index.runs[place] as BackupIndex["runs"][number];
    const first = (base && this.#bases.get(base.id)?.slice(0, base.events)) ?? [];
    const run = await readRun(await this.#archiveOf(id), { content: this.#content, first });
    if (this.#bases.has(id)) this.#bases.set(id, run.events);
    return run;
  }

  async #archiveOf(id: string): Promise<Folder> {
    const paths = this.#paths.get(id) ?? [];
    const packed = paths.find((path) => path.toLowerCase() === runPath(id).toLowerCase());
    return packed || paths.length === 0
      ? Folder.unzip(await this.folder.blob(packed ?? runPath(id)))
      : this.folder.only(paths);
  }
}
