import { signal } from "@preact/signals";
import { formatBytes } from "../../kit/format";

/** What fits in the workbench's sandbox with room to work. */
const MAX_BYTES = 200 * 2 ** 20;

interface Attachment {
  name: string;
  bytes: number;
  /** Absent while it is being read. */
  text?: string;
}

/** The question and files in the task box. They are kept here, so that they survive a look at another screen. */
export class TaskDraft {
  readonly query = signal("");
  readonly files = signal<Attachment[]>([]);
  readonly refusals = signal<string[]>([]);

  get inputs(): Record<string, unknown> {
    return Object.fromEntries(this.files.value.map(({ name, text }) => [name, text]));
  }

  get isReady(): boolean {
    return this.query.value.trim() !== "" && this.files.value.every(({ text }) => text !== undefined);
  }

  async attach(files: Iterable<File>): Promise<void> {
    this.refusals.value = [];
    await Promise.all(Array.from(files, (file) => this.#attach(file)));
  }

  remove(attachment: Attachment): void {
    this.files.value = this.files.value.filter((other) => other !== attachment);
  }

  clear(): void {
    this.query.value = "";
    this.files.value = [];
    this.refusals.value = [];
  }

  async #attach(file: File): Promise<void> {
    const others = this.files.value;
    // macOS may give "é" as "e" and a combining accent. A model that types the name would write one character.
    const given = file.name.normalize();
    let name = given;
    for (let copy = 2; others.some((other) => other.name === name); copy++) name = `${given} (${copy})`;
    const pending = { name, bytes: file.size };
    try {
      if (others.reduce((sum, { bytes }) => sum + bytes, file.size) > MAX_BYTES) {
        throw new Error(
          `is ${formatBytes(file.size)}, and a task's files may come to ${formatBytes(MAX_BYTES)}. Split it, or keep only the part you need.`,
        );
      }
      this.files.value = [...others, pending];
      const text = await readText(file);
      this.files.value = this.files.value.map((other) => (other === pending ? { ...pending, text } : other));
    } catch (error) {
      this.remove(pending);
      this.refusals.value = [...this.refusals.value, `${file.name} ${(error as Error).message}`];
    }
  }
}

/** A file's text with plain line ends, read in pieces so that the page stays alive. */
async function readText(file: File): Promise<string> {
  const fix = /\.tabloom.*\.zip$/i.test(file.name)
    ? "To open a run, use Import."
    : "Unpack or export it as plain text first, or save it again as UTF-8.";
  const hasNul = new Error(`is not UTF-8 text: it has NUL characters near its start. ${fix}`);
  const decoder = new TextDecoder("utf-8", { fatal: true });
  let text = "";
  // A "\r" at the end of one piece may be half of a "\r\n", so it is held over for the next.
  let held = "";
  try {
    for (let start = 0; start < file.size; start += 2 ** 21) {
      const end = start + 2 ** 21;
      const piece =
        held + decoder.decode(await file.slice(start, end).arrayBuffer(), { stream: end < file.size });
      held = end < file.size && piece.endsWith("\r") ? "\r" : "";
      text += piece.slice(0, piece.length - held.length).replace(/\r\n?/g, "\n");
      // Logs have a stray NUL now and then. At the start of a file it means binary data, or UTF-16.
      if (start === 0 && piece.slice(0, 1024).includes("\0")) throw hasNul;
    }
    return text;
  } catch (error) {
    if (error === hasNul) throw error;
    throw error instanceof DOMException
      ? new Error(
          "could not be read. If it is a folder, add the files in it, or zip it if it is an exported run.",
        )
      : new Error(`is not UTF-8 text. ${fix}`);
  }
}
