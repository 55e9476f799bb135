// Hands files to their readers, and keeps what those make. Readers live on the main thread, so this does too.
import * as v from "valibot";
import { abortable, Pacer } from "../../base/async";
import { contents, type StoredFile } from "../contents";
import { type Reader, type ReaderContext, type Reading, UnreadableFile } from "../reader";
import type { ForReader, Found } from "./found";
import { isFetchFailure, type Refusal, refusalOf } from "./refusal";
import { inTextWorker } from "./workers";

export interface Outcome {
  files: StoredFile[];
  unread: { path: string; refusal: Refusal }[];
}

/** A file whose text has not been stored yet. */
interface Made {
  file: StoredFile;
  text?: string | Blob;
}

/** Texts are stored in batches of about this size, each in one blob. */
const BATCH_BYTES = 8 * 2 ** 20;
const BATCH_TEXTS = 500;

/** The texts that readers make are added to `blobs`. */
export async function runReaders(
  found: Found[],
  blobs: Blob[],
  readers: readonly Reader[],
  { signal, progress }: ReaderContext,
): Promise<Outcome> {
  const outcome: Outcome = { files: [], unread: [] };
  const paths = new Set(found.map(({ path }) => path));
  const total = found.reduce((sum, each) => sum + ("reader" in each ? weightOf(each) : 0), 0);
  const batch = new TextBatch(blobs, signal);
  const pacer = new Pacer();
  let done = 0;

  async function hand(waiting: ForReader): Promise<void> {
    const [before, weight] = [done, weightOf(waiting)];
    const context = { signal, progress: (share: number) => progress((before + share * weight) / total) };
    const made = await read(waiting, readers[waiting.reader] as Reader, blobs, context);
    if ("fault" in made) outcome.unread.push({ path: waiting.path, refusal: made });
    else await keep(made);
    done += weight;
    context.progress(1);
  }

  async function keep([own, ...parts]: [Made, ...Made[]]): Promise<void> {
    const kept = [own];
    for (const part of parts) {
      const { path } = part.file;
      const clash = `It has no part "${path.slice(own.file.path.length)}", since another file has that path.`;
      if (paths.has(path)) own.file.note = notes(own.file.note, clash);
      else kept.push(part);
      paths.add(path);
    }
    for (const { file, text } of kept) {
      outcome.files.push(file);
      if (text !== undefined) await batch.add(file, text);
    }
  }

  for (const each of found) {
    if ("refusal" in each) outcome.unread.push(each);
    else if ("reader" in each) await hand(each).then(() => pacer.breathe());
    else outcome.files.push(each);
  }
  await batch.store();
  return outcome;
}

/** Even an empty file takes a reader some time. */
const weightOf = ({ original }: ForReader): number => original.size + 10_000;

const notes = (...each: (string | undefined)[]): string => each.join(" ").trim();

/** The file itself, and then its parts. */
async function read(
  { path, label, original, source }: ForReader,
  reader: Reader,
  blobs: Blob[],
  context: ReaderContext,
): Promise<[Made, ...Made[]] | Refusal> {
  const { blob, start, size } = source?.text ?? original;
  const type = source ? "text/html;charset=utf-8" : label.type;
  const file = new File([(blobs[blob] as Blob).slice(start, start + size)], label.name, { type });
  try {
    context.signal.throwIfAborted();
    const given = await abortable(reader.read(file, context), context.signal);
    const reading: Reading = typeof given === "string" ? { kind: "document", text: given } : given;
    const own = checked(reading, { path, original });
    const parts = (reading.parts ?? []).map((part) => checked(part, { path: path + part.path?.normalize() }));
    if (!source) return [own, ...parts];
    const note = notes(source.note, own.file.note);
    return [{ file: { ...source, ...(note && { note }) } }, ...parts];
  } catch (error) {
    context.signal.throwIfAborted();
    if (isFetchFailure(error)) throw error;
    const refusal = refusalOf(error);
    return source
      ? [{ file: { ...source, note: notes(source.note, `Only its source is here. ${refusal.message}`) } }]
      : refusal;
  }
}

/** A reader may be a user's, and what it gives is stored for good. */
function checked(reading: Omit<Reading, "parts">, place: Pick<StoredFile, "path" | "original">): Made {
  const { text, ...facts } = reading ?? {};
  const result = v.safeParse(contents.entries.files.item, { ...facts, original: undefined, ...place });
  const isText = text === undefined || typeof text === "string" || text instanceof Blob;
  // JSON drops the fields that are undefined.
  if (result.success && isText) return { file: JSON.parse(JSON.stringify(result.output)), text };
  const field = result.issues ? v.getDotPath(result.issues[0]) : "text";
  throw new UnreadableFile(
    "unknown",
    `Its reader must give a string or a Reading, but gave something with no valid "${field}".`,
  );
}

/** Gathers texts, and has a worker index and store them. */
class TextBatch {
  #waiting: Required<Made>[] = [];
  #size = 0;

  constructor(
    private readonly blobs: Blob[],
    private readonly signal: AbortSignal,
  ) {}

  async add(file: StoredFile, text: string | Blob): Promise<void> {
    this.#size += typeof text === "string" ? text.length : text.size;
    if (this.#waiting.push({ file, text }) >= BATCH_TEXTS || this.#size >= BATCH_BYTES) await this.store();
  }

  /** Gives each file that waits its `text`. */
  async store(): Promise<void> {
    const waiting = this.#waiting.splice(0);
    this.#size = 0;
    if (waiting.length === 0) return;
    const task = { texts: waiting.map(({ text }) => text), first: this.blobs.length };
    const { stored, blobs } = await inTextWorker("made", task, { signal: this.signal });
    this.blobs.push(...blobs);
    for (const [index, { file }] of waiting.entries()) file.text = stored[index];
  }
}
