// Turns the files of an archive, of any version, into a run's events and blobs. docs/storage.md has the format.
import * as v from "valibot";
import type { RunEvent } from "../../run/events/events";
import { ArchiveContent } from "./archive-content";
import { FORMAT, type HashedBlob, MANIFEST, VALUES, VERSION } from "./archive-format";
import { ArchiveValues } from "./archive-values";
import { checkEvents, parse } from "./check-events";
import { checkFiles } from "./check-files";
import { ARCHIVE_LIMITS, type Folder, jsonLines, overLimit } from "./folder";
import { readRlmflow } from "./rlmflow";

const hash = v.pipe(v.string(), v.regex(/^[0-9a-f]{64}$/, "Expected a SHA-256"));
const Header = v.object({ format: v.literal(FORMAT), version: v.number() });
const Manifest = v.object({
  events: v.number(),
  sha256: v.record(v.string(), v.string()),
  blobs: v.optional(v.array(v.tuple([v.string(), hash])), []),
  needsBackup: v.optional(v.boolean()),
});
const Value = v.union([v.string(), v.object({ text: hash })]);
const Entry = v.object({ place: v.number(), event: v.unknown() });

/** What the archive of a run in a backup may rely on. */
export interface InBackup {
  content: ArchiveContent;
  /** The run's first events, which another run's archive has. */
  first: RunEvent[];
}

export interface ArchivedRun {
  /** All of them, also the `first`. */
  events: RunEvent[];
  /** Those that the archive's own events need. */
  blobs: HashedBlob[];
  /** About how many bytes its own events take in memory, apart from the long texts that they may share. */
  size: number;
}

/** The run in a zip: one of our archives, or an rlmflow run. */
export async function readRun(folder: Folder, backup?: InBackup): Promise<ArchivedRun> {
  if (folder.holding("backup.json").length > 0 && !folder.has(MANIFEST))
    throw new Error("It is a backup. Use Restore, under Storage in the settings.");
  const ours = folder.around(MANIFEST);
  if (ours) return readArchive(ours, backup);
  if (folder.holding("session.jsonl").length > 0 && !backup)
    return { events: await readRlmflow(folder), blobs: [], size: folder.size };
  const inner = folder.paths.find((path) => /\.zip$/i.test(path));
  if (inner) throw new Error(`It holds another zip, ${inner}. Unpack it, and open that.`);
  throw new Error("It has neither a manifest.json nor the session.jsonl files of an rlmflow run.");
}

async function readArchive(folder: Folder, backup?: InBackup): Promise<ArchivedRun> {
  const manifest = await readManifest(folder);
  if (manifest.needsBackup && !backup)
    throw new Error("It is one run of a backup, and needs the rest. Use Restore on the whole backup.");
  const { content, first } = backup ?? { content: new ArchiveContent(folder), first: [] };

  const files = new Map<string, string>();
  for (const [path, hash] of Object.entries(manifest.sha256))
    files.set(path, await folder.unaltered(path, hash));
  const listed = files.get(VALUES);
  if (listed === undefined) throw new Error(`The manifest leaves out ${VALUES}.`);
  files.delete(VALUES);
  const values = new ArchiveValues(await readTexts(listed, content));
  const entries = [...files]
    .flatMap(([path, text]) => jsonLines(path, text, (line) => parse(Entry, values.unpack(line))))
    .sort((a, b) => a.place - b.place);
  const from = first.length;
  if (from + entries.length !== manifest.events || entries.some(({ place }, index) => place !== from + index))
    throw new Error("Some of its events are missing.");
  const events = checkEvents([...first, ...entries.map(({ event }) => event)]);

  const blobs = await content.blobs(manifest.blobs);
  checkFiles(events, from, new Map(blobs.map(({ key, blob }) => [key, blob.size])));
  return { events, blobs, size: folder.size + values.parsedLength };
}

async function readManifest(folder: Folder): Promise<v.InferOutput<typeof Manifest>> {
  const { version } = await folder.json(MANIFEST, (json) => parse(Header, json));
  if (version !== 1 && version !== VERSION) {
    throw new Error(
      `Its format is version ${version}, and this Tabloom reads up to version ${VERSION}. Open it in a newer one.`,
    );
  }
  return folder.json(MANIFEST, (json) => parse(Manifest, json));
}

async function readTexts(listed: string, content: ArchiveContent): Promise<string[]> {
  const texts: string[] = [];
  let length = 0;
  for (const value of jsonLines(VALUES, listed, (line) => parse(Value, JSON.parse(line)))) {
    const text = typeof value === "string" ? value : await content.text(value.text);
    // One long text could be listed again and again.
    length += text.length;
    if (length > ARCHIVE_LIMITS.textBytes) throw overLimit("Its events and texts", ARCHIVE_LIMITS.textBytes);
    texts.push(text);
  }
  return texts;
}
