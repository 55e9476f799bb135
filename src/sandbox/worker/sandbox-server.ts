import { type Line, LineCodec, pagesOf } from "../../base/packing/lines";
import type { SentInputs, SentSlice } from "../protocol";
import { type Progress, type SandboxAgent, stopped } from "../runtime";
import { CellRunner } from "./cell-runner";
import { blobs } from "./file-texts";
import { BOOTED, type Image } from "./heap";
import { Interpreter } from "./interpreter";
import { installClock } from "./recorded-clock";

/** Past this, the heaps that have been parked the longest are dropped. Their sandboxes are rebuilt by replay. */
const MAX_PARKED_BYTES = 384 * 2 ** 20;
/** While no more memory than this is in use, the stack included, garbage is not worth collecting before each cell. */
const SMALL_HEAP_BYTES = 8 * 2 ** 20;

/** One slice to run. A message costs more than a small cell does, so opening and closing sandboxes ride along. */
export interface SliceRequest {
  /** Which sandbox. */
  key: number;
  /** With a sandbox's first slice: the agent to open it for, or the key of the checkpoint to begin from. */
  origin?: (Omit<SandboxAgent, "texts"> & SentInputs) | number;
  slice: SentSlice;
  /** The keys of sandboxes and checkpoints to free. */
  closed: number[];
}

export interface SliceResponse extends Progress {
  /** How far the heap has grown, which is about what a checkpoint would take. */
  heapBytes: number;
}

/**
 * What a worker does for its `PoolWorker`. It has one QuickJS interpreter and any number of sandboxes. One of them is
 * loaded in the interpreter's memory, and the others are parked as images of that memory.
 */
export class SandboxServer {
  #interpreter!: Interpreter;
  #loaded?: { key: number; cell?: CellRunner };
  readonly #parked = new Map<number, { image: Image; cell?: CellRunner }>();
  #parkedBytes = 0;
  readonly #checkpoints = new Map<number, Image>();
  #incoming = new LineCodec<SliceRequest>();
  #outgoing?: Iterator<Line[], undefined>;

  async boot(wasm: WebAssembly.Module, memoryMb: number): Promise<void> {
    this.#interpreter = await Interpreter.boot(wasm, memoryMb);
    this.#interpreter.heap.markBooted();
    installClock(() => this.#loaded?.cell?.clock);
  }

  /** Takes blobs that requests will refer to by these ids. They are kept for as long as the worker is. */
  takeBlobs(given: [id: string, blob: Blob][]): void {
    for (const [id, blob] of given) blobs.set(id, blob);
  }

  /** Takes a page of a request that has more to come. */
  takePage(page: Line[]): void {
    for (const line of page) this.#incoming.decode(line);
  }

  /** Takes the last page of a request, runs it, and gives the first page of the response. */
  run(page: Line[]): Line[] {
    const request = page.map((line) => this.#incoming.decode(line)).at(-1) as SliceRequest;
    this.#incoming = new LineCodec();
    this.close(request.closed);
    this.#outgoing = pagesOf(new LineCodec().encode([this.#runSlice(request)]));
    return this.nextPage();
  }

  nextPage(): Line[] {
    return this.#outgoing?.next().value ?? [];
  }

  /** Keeps a copy of the heap as the last slice left it, until `key` is closed. */
  checkpoint(key: number): void {
    this.#checkpoints.set(key, this.#interpreter.heap.save());
  }

  close(keys: number[]): void {
    for (const key of keys) {
      this.#checkpoints.delete(key);
      this.#unpark(key);
      if (this.#loaded?.key === key) this.#loaded = undefined;
    }
  }

  /** Gives null if the sandbox's heap is no longer here. */
  #runSlice({ key, origin, slice }: SliceRequest): SliceResponse | null {
    const interpreter = this.#interpreter;
    const { heap } = interpreter;
    if (this.#loaded?.key !== key) {
      const parked = this.#unpark(key);
      const image =
        typeof origin === "number" ? this.#checkpoints.get(origin) : origin ? BOOTED : parked?.image;
      if (!image) return null;
      this.#parkLoaded();
      heap.restore(image);
      this.#loaded = { key, cell: parked?.cell };
    }
    if (typeof origin === "object") {
      interpreter.handler = undefined;
      interpreter.command("open", origin);
      if (heap.exhausted) return { ...stopped("inputs"), heapBytes: 0 };
    }
    if (slice.cell) {
      this.#loaded.cell = new CellRunner(interpreter, slice.cell);
      if (heap.top > SMALL_HEAP_BYTES) interpreter.collectSoon();
    }
    const { cell } = this.#loaded;
    interpreter.handler = cell;
    return cell ? { ...cell.run(slice), heapBytes: heap.grownBytes } : null;
  }

  #parkLoaded(): void {
    if (!this.#loaded) return;
    const image = this.#interpreter.heap.save();
    for (const key of this.#parked.keys()) {
      if (this.#parkedBytes + sizeOf(image) <= MAX_PARKED_BYTES) break;
      this.#unpark(key);
    }
    this.#parked.set(this.#loaded.key, { image, cell: this.#loaded.cell });
    this.#parkedBytes += sizeOf(image);
  }

  #unpark(key: number): { image: Image; cell?: CellRunner } | undefined {
    const parked = this.#parked.get(key);
    this.#parked.delete(key);
    if (parked) this.#parkedBytes -= sizeOf(parked.image);
    return parked;
  }
}

function sizeOf({ changes, growth }: Image): number {
  return changes.byteLength + growth.byteLength;
}
