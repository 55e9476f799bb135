// Turns a run's events and blobs into the files of an archive. docs/storage.md has the format.
import { ENVELOPE, Packer } from "../../base/packing/packing";
import type { RunEvent } from "../../run/events/events";
import { LONG_TEXT, sha256 } from "../content";
import {
  blobName,
  blobPath,
  FORMAT,
  type HashedBlob,
  MANIFEST,
  textPath,
  VALUES,
  VERSION,
} from "./archive-format";
import { ZipBuilder } from "./zip-builder";

/** About how many characters of events go into one file. Each file is read as one string. */
const FILE_LENGTH = 2 ** 24;

/** A zip that takes long texts and blobs, each once. */
export class ContentZip extends ZipBuilder {
  readonly #paths = new Set<string>();

  /** Gives the text's hash. As JSON, it keeps its lone surrogates, and its line ends whatever an editor does. */
  async shareText(text: string): Promise<string> {
    const json = `${JSON.stringify(text)}\n`;
    const hash = await sha256(json);
    if (this.#isNew(textPath(hash))) await this.addText(textPath(hash), json);
    return hash;
  }

  /** Gives the blob's name. */
  async shareBlob({ blob, hashes }: HashedBlob): Promise<string> {
    const name = await blobName(hashes);
    if (this.#isNew(blobPath(name))) await this.addBlob(blobPath(name), blob);
    return name;
  }

  /** True only the first time that it is asked about a path. */
  #isNew(path: string): boolean {
    if (this.#paths.has(path)) return false;
    this.#paths.add(path);
    return true;
  }
}

/** The events of a run from the place `from` on, and the blobs that those need. */
export interface RunPart {
  from: number;
  events: RunEvent[];
  blobs: HashedBlob[];
}

/** With a `backup`, the long texts and the blobs go into that, and not into the archive. */
export async function writeArchive({ from, events, blobs }: RunPart, backup?: ContentZip): Promise<Blob> {
  const zip = new ContentZip();
  const content = backup ?? zip;
  const hashes: Record<string, string> = {};
  const add = async (path: string, text: string): Promise<void> => {
    hashes[path] = await sha256(text);
    await zip.addText(path, text);
  };

  const packer = new Packer();
  let lines = "";
  let files = 0;
  for (const [index, event] of events.entries()) {
    lines += `${packer.pack({ place: from + index, event }, ENVELOPE)}\n`;
    if (lines.length < FILE_LENGTH && index < events.length - 1) continue;
    await add(`events/${++files}.jsonl`, lines);
    lines = "";
  }

  const values: (string | { text: string })[] = [];
  for (const text of packer.texts)
    values.push(text.length < LONG_TEXT ? text : { text: await content.shareText(text) });
  await add(VALUES, values.map((value) => `${JSON.stringify(value)}\n`).join(""));

  const names: [key: string, name: string][] = [];
  for (const blob of blobs) names.push([blob.key, await content.shareBlob(blob)]);

  const sharesAny = from > 0 || names.length > 0 || values.some((value) => typeof value === "object");
  const manifest = {
    format: FORMAT,
    version: VERSION,
    events: from + events.length,
    sha256: hashes,
    blobs: names,
    ...(backup && sharesAny && { needsBackup: true }),
  };
  await zip.addText(MANIFEST, JSON.stringify(manifest, null, 2));
  return zip.close();
}
