// Turns a run's events into the files of an archive, and back. docs/storage.md has the format.
import * as v from "valibot";
import { ENVELOPE, Packer } from "../../base/packing/packing";
import type { RunEvent } from "../../run/events/events";
import { ArchiveValues } from "./archive-values";
import { checkEvents, parse } from "./check-events";
import { type Folder, jsonLines } from "./folder";
import { readRlmflow } from "./rlmflow";

const FORMAT = "tabloom-run";
const VERSION = 1;

const Header = v.object({ format: v.literal(FORMAT), version: v.number() });
const Manifest = v.object({ events: v.number(), sha256: v.record(v.string(), v.string()) });
const Entry = v.object({ place: v.number(), event: v.unknown() });

const VALUES = "values.jsonl";

/** The files of an archive: the manifest, each agent's events, the run's own, and each large value once. */
export async function writeArchive(events: readonly RunEvent[]): Promise<Map<string, string>> {
  const packer = new Packer();
  const files = new Map<string, string>();
  // Paths that differ only in case would overwrite each other when macOS or Windows unpacks them.
  const spellings = new Map<string, string>();
  for (const [place, event] of events.entries()) {
    const own =
      event.agentId === undefined ? "run.jsonl" : `agents/${folderName(event.agentId)}/events.jsonl`;
    const path = spellings.get(own.toLowerCase()) ?? own;
    spellings.set(own.toLowerCase(), path);
    files.set(path, `${files.get(path) ?? ""}${packer.pack({ place, event }, ENVELOPE)}\n`);
  }
  files.set(VALUES, packer.texts.map((text) => `${JSON.stringify(text)}\n`).join(""));
  const sha256: Record<string, string> = {};
  for (const [path, text] of files) sha256[path] = await digest(text);
  const manifest = { format: FORMAT, version: VERSION, events: events.length, sha256 };
  return files.set("manifest.json", JSON.stringify(manifest, null, 2));
}

/** The events in a zip: one of our archives, or an rlmflow run. */
export async function readRun(folder: Folder): Promise<RunEvent[]> {
  if (folder.holding("backup.json").length > 0 && !folder.has("manifest.json"))
    throw new Error("It is a backup. Use Restore, under Storage in the settings.");
  const ours = folder.around("manifest.json");
  if (ours) return readArchive(ours);
  if (folder.holding("session.jsonl").length > 0) return readRlmflow(folder);
  const inner = folder.paths.find((path) => /\.zip$/i.test(path));
  if (inner) throw new Error(`It holds another zip, ${inner}. Unpack it, and open that.`);
  throw new Error("It has neither a manifest.json nor the session.jsonl files of an rlmflow run.");
}

async function readArchive(folder: Folder): Promise<RunEvent[]> {
  const { version } = folder.json("manifest.json", (json) => parse(Header, json));
  if (version !== VERSION) {
    throw new Error(
      `Its format is version ${version}, and this Tabloom reads version ${VERSION}. Open it in a newer one.`,
    );
  }
  const manifest = folder.json("manifest.json", (json) => parse(Manifest, json));
  const texts = new Map<string, string>();
  for (const [path, expected] of Object.entries(manifest.sha256)) {
    // Editors add and drop line breaks at the end.
    const lines = folder.text(path).trimEnd();
    const text = lines && `${lines}\n`;
    if ((await digest(text)) !== expected) throw new Error(`${path} was altered after the export.`);
    texts.set(path, text);
  }
  const listed = texts.get(VALUES);
  if (listed === undefined) throw new Error(`The manifest leaves out ${VALUES}.`);
  texts.delete(VALUES);
  const values = new ArchiveValues(jsonLines(VALUES, listed, (line) => parse(v.string(), JSON.parse(line))));
  const entries = [...texts]
    .flatMap(([path, text]) => jsonLines(path, text, (line) => parse(Entry, values.unpack(line))))
    .sort((a, b) => a.place - b.place);
  if (entries.length !== manifest.events || entries.some(({ place }, index) => place !== index)) {
    throw new Error("Some of its events are missing.");
  }
  return checkEvents(entries.map(({ event }) => event));
}

/** An id as a name that every file system takes and no path reads anything into. */
function folderName(id: string): string {
  const safe = id.replace(/[^\w.-]|^\.|\.$/g, (char) => `%${char.charCodeAt(0).toString(16)}`);
  return safe.length > 200 ? `${safe.slice(0, 100)}~${safe.slice(-100)}` : safe;
}

async function digest(text: string): Promise<string> {
  const bytes = new Uint8Array(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text)));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
