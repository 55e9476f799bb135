// Reads and checks the files of a backup. docs/storage.md has the format.
import * as v from "valibot";
import { isObject } from "../../base/json";
import { toJson } from "../../base/packing/packing";
import { parse } from "./check-events";
import { Folder } from "./folder";

export const BACKUP_VERSION = 1;
export const INDEX = "backup.json";
const LIMITS = { bytes: 2 ** 31, files: 500_000 };

const text = v.string();
const number = v.number();
const object = v.custom(isObject, "Expected an object");
const table = <Value extends v.GenericSchema>(value: Value) => v.array(v.tuple([text, value]));
const IndexSchema = v.object({
  version: v.literal(BACKUP_VERSION, "It was written by a newer version of Tabloom"),
  runs: v.array(
    v.object({
      id: v.pipe(text, v.regex(/^\w+$/)),
      title: text,
      createdAt: number,
      origin: v.optional(v.object({ id: text, step: number })),
    }),
  ),
  graphs: table(v.looseObject({ id: text, revision: number, updatedAt: number, graph: object })),
  records: table(v.looseObject({ memory: text, loc: text, name: text })),
  memories: table(v.picklist(["shared", "private", "locked"])),
  receipts: table(v.union([v.boolean(), number])),
  extra: v.optional(v.unknown()),
});

/** A run that a backup or a restore has left out. */
export interface SkippedRun {
  /** The id of the run. */
  id: string;
  /** Its title in the list of runs. */
  title: string;
  /** Why it could not be read. */
  reason: string;
}

interface Backup {
  index: v.InferOutput<typeof IndexSchema>;
  /** A run's archive. */
  archiveOf(id: string): Blob;
}

export async function readBackup(backup: Blob): Promise<Backup> {
  const whole = await Folder.unzip(backup, LIMITS);
  const folder = whole.around(INDEX);
  if (!folder) {
    const inner = whole.paths.find((path) => /\.zip$/i.test(path));
    const fix = inner ? `Unpack it, and try ${inner}.` : "To open one run, use Import.";
    throw new Error(`It has no ${INDEX}. ${fix}`);
  }
  const index = folder.json(INDEX, (json) => {
    const read = parse(IndexSchema, json);
    // `toJson` throws for a value that is nested too deeply to store, which must be found before anything is written.
    for (const [, entry] of [...read.graphs, ...read.records])
      for (const field of Object.values(entry)) toJson(field);
    return read;
  });
  // macOS may unpack the runs' zips too, each into a folder of its name.
  const byRun = Map.groupBy(folder.paths, (path) => /^runs\/(\w+)/.exec(path)?.[1]);
  return {
    index,
    archiveOf(id) {
      const paths = byRun.get(id) ?? [];
      const packed = paths.find((path) => path.toLowerCase() === `runs/${id}.zip`.toLowerCase());
      return packed || paths.length === 0
        ? new Blob([folder.bytes(packed ?? `runs/${id}.zip`)])
        : folder.zipOf(paths);
    },
  };
}
