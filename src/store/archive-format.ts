import * as v from "valibot";
import type { RunEvent } from "../run/events";
import { Packer } from "../sandbox/packing";
import { checkEvents, parse } from "./event-schema";
import type { Folder } from "./zip";

const FORMAT = "tabloom-run";
const VERSION = 1;

const Header = v.object({ format: v.literal(FORMAT), version: v.number() });
const Manifest = v.object({
  events: v.number(),

  sha256: v.record(v.string(), v.string()),
});
const Entry = v.object({ place: v.number(), event: v.unknown() });

const VALUES = "values.jsonl";

/** The files of an archive: the manifest, each agent's events, the run's own, and each large value once. */
export async function writeArchive(events: readonly RunEvent[]): Promise<Map<string, string>> {
  const packer = new Packer();
  const files = new Map<string, string>();
  for (const [place, event] of events.entries()) {
    const path =
      event.agentId === undefined ? "run.jsonl" : `agents/${folderName(event.agentId)}/events.jsonl`;
    files.set(path, `${files.get(path) ?? ""}${packer.pack({ place, event })}\n`);
  }
  files.set(VALUES, packer.texts.map((text) => `${JSON.stringify(text)}\n`).join(""));
  const sha256: Record<string, string> = {};
  for (const [path, text] of files) sha256[path] = await digest(text);
  const manifest = {
    format: FORMAT,
    version: VERSION,
    events: events.length,

    sha256,
  };
  return files.set("manifest.json", JSON.stringify(manifest, null, 2));
}

export async function readArchive(folder: Folder): Promise<RunEvent[]> {
  const { version } = folder.json("manifest.json", (json) => parse(Header, json));
  if (version !== VERSION) {
    throw new Error(
      `Its format is version ${version}, and this Tabloom reads version ${VERSION}. Open it in a newer one.`,
    );
  }
  const manifest = folder.json("manifest.json", (json) => parse(Manifest, json));
  for (const [path, expected] of Object.entries(manifest.sha256)) {
    if ((await digest(folder.text(path))) !== expected)
      throw new Error(`${path} was altered after the export.`);
  }
  if (!(VALUES in manifest.sha256)) throw new Error(`The manifest leaves out ${VALUES}.`);
  const packer = new Packer(folder.jsonLines(VALUES, (line) => parse(v.string(), JSON.parse(line))));
  const entries = Object.keys(manifest.sha256)
    .filter((path) => path !== VALUES)
    .flatMap((path) => folder.jsonLines(path, (line) => parse(Entry, packer.unpack(line))))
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
