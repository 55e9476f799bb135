import { LineCodec, pagesOf } from "../../base/packing/lines";
import { Thread, WorkerTimeout } from "../../base/threads/thread";
import { prepareCell } from "../rewrite/prepare-cell";
import {
  type Checkpoint,
  type Progress,
  type Sandbox,
  type SandboxAgent,
  SandboxLost,
  type Slice,
  stopped,
} from "../runtime";
import QuickJsWorker from "../worker/quickjs.worker?worker&inline";
import type { SandboxServer, SliceRequest, SliceResponse } from "../worker/sandbox-server";
import { BlobIds } from "./blob-ids";

/**
 * A slice stops itself when its time is up. One that is stuck in native code, such as a regex, cannot, and its
 * worker is terminated this much later. Each further page of a large request adds as much again, for loading it.
 */
const GRACE_MS = 1000;
/** The parser's worker may have to start first, which is not the cell's doing. */
const PARSER_START_MS = 5000;
/** How long closed sandboxes wait for a request to carry the news, before it gets a message of its own. */
const TIDY_MS = 100;
const IDLE_CHECK_MS = 1000;
const IDLE_MS = 10_000;
/** A worker with checkpoints stays for as long as a person may take to rewind. */
const IDLE_WITH_CHECKPOINTS_MS = 300_000;
const MAX_CHECKPOINT_BYTES = 128 * 2 ** 20;
/**
 * A heap that has not grown counts as no bytes, though its copy takes tens of kilobytes. So the number is bounded
 * too.
 */
const MAX_CHECKPOINTS = 256;
/** A checkpoint must spare a replay this much time, and several times what it takes to copy the heap. */
const MIN_SAVING_MS = 100;
const MIN_SAVING_MS_PER_BYTE = 4e-6;

/** What the pool knows of a sandbox. */
export interface PooledSandbox {
  readonly key: number;
  /**
   * What its heap is to be made from: its agent, or the key of a checkpoint. Dropped at its first slice, as inputs
   * may be large.
   */
  origin?: SandboxAgent | number;
  /** Where its heap is. Absent until it first runs. */
  worker?: PoolWorker;
  /** The time that went into its heap, and so the price of rebuilding it. */
  spentMs: number;
  /** How much of that time its latest checkpoint covers. */
  checkpointedMs: number;
  closed: boolean;
}

let lastKey = 0;
/** A key for a new sandbox or checkpoint. */
export const newKey = (): number => ++lastKey;

/**
 * The page's side of one worker, whose own side is a `SandboxServer`. It holds many sandboxes, and runs one at a
 * time.
 */
export class PoolWorker {
  readonly sandboxes = new Set<PooledSandbox>();
  running?: PooledSandbox;
  readonly #thread = new Thread<SandboxServer>(QuickJsWorker);
  readonly #booted: Promise<void>;
  readonly #blobs = new BlobIds();
  /** The keys of closed sandboxes and checkpoints that the worker has not yet been told to free. */
  readonly #closed: number[] = [];
  /** The size of each checkpoint by its key, the least recently used first. */
  readonly #checkpoints = new Map<number, number>();
  #tidying?: ReturnType<typeof setTimeout>;
  #lastUsed = 0;

  constructor(
    wasm: WebAssembly.Module,
    memoryMb: number,
    private readonly handleOf: (sandbox: PooledSandbox) => Sandbox,
  ) {
    this.#booted = this.#thread.call((server) => server.boot(wasm, memoryMb));
    this.#booted.catch((error: Error) => this.#thread.end(error));
  }

  get alive(): boolean {
    return this.#thread.alive;
  }

  async run(sandbox: PooledSandbox, slices: Slice[]): Promise<Progress[]> {
    this.running = sandbox;
    sandbox.worker = this;
    this.sandboxes.add(sandbox);
    try {
      await this.#booted;
      const all: Progress[] = [];
      for (const slice of slices) {
        const progress = await this.#runSlice(sandbox, slice);
        all.push(progress);
        if (progress.ending?.kind === "stopped") break;
      }
      return all;
    } finally {
      this.running = undefined;
      this.#lastUsed = performance.now();
    }
  }

  end(): void {
    this.#thread.end(new SandboxLost());
  }

  evict(sandbox: PooledSandbox): void {
    this.sandboxes.delete(sandbox);
    this.#closed.push(sandbox.key);
    this.#tidying ??= setTimeout(() => this.#tidy(), TIDY_MS);
  }

  async #runSlice(sandbox: PooledSandbox, slice: Slice): Promise<Progress> {
    const began = performance.now();
    const prepared = await prepare(slice);
    if (!prepared) return stopped("time");
    const { heapBytes, ...progress } = await this.#send(sandbox, prepared);
    sandbox.spentMs += performance.now() - began;
    const { ending } = progress;
    if (ending?.kind === "stopped") {
      // Only a new worker gives back the memory of a full interpreter, or mends a broken one.
      if (ending.cause !== "time") this.#thread.end();
      return progress;
    }
    // Inspecting variables runs getters, which may leave the heap as no replay would.
    if (!ending || slice.inspect || !isWorthACheckpoint(sandbox, heapBytes)) return progress;
    return { ...progress, checkpoint: this.#checkpoint(sandbox, heapBytes) };
  }

  /** A request and its response travel in pages, so that a large value never holds up the page for long. */
  async #send(sandbox: PooledSandbox, slice: Slice): Promise<SliceResponse> {
    const { key, origin } = sandbox;
    const { cell } = slice;
    const request: SliceRequest = {
      key,
      origin: typeof origin === "object" ? this.#blobs.replaceIn(origin) : origin,
      slice: { ...slice, cell: cell && { ...cell, added: cell.added && this.#blobs.replaceIn(cell.added) } },
      closed: this.#closed.splice(0),
    };
    sandbox.origin = undefined;
    try {
      const blobs = this.#blobs.takeUnsent();
      if (blobs.length > 0) await this.#thread.call((server) => server.takeBlobs(blobs));
      const pages = [...pagesOf(new LineCodec().encode([request]))];
      const timeoutMs = slice.timeoutMs + GRACE_MS * pages.length;
      const last = pages.pop() ?? [];
      for (const page of pages) await this.#thread.call((server) => server.takePage(page));
      const codec = new LineCodec<SliceResponse | null>();
      let page = await this.#thread.call((server) => server.run(last), timeoutMs);
      for (;;) {
        // This is undefined until the last page, and null if the worker has dropped the heap.
        const response = page.map((line) => codec.decode(line)).at(-1);
        if (response === null || sandbox.closed) break;
        if (response) return response;
        page = await this.#thread.call((server) => server.nextPage());
      }
    } catch (error) {
      if (error instanceof WorkerTimeout) return { ...stopped("time"), heapBytes: 0 };
      this.#thread.end();
    }
    throw new SandboxLost();
  }

  #checkpoint(sandbox: PooledSandbox, bytes: number): Checkpoint {
    const key = newKey();
    const { spentMs } = sandbox;
    this.#makeRoomFor(bytes);
    this.#checkpoints.set(key, bytes);
    sandbox.checkpointedMs = spentMs;
    // The worker copies its heap while the page goes on. Should it end first, `open` gives nothing.
    this.#thread.call((server) => server.checkpoint(key)).catch(() => {});
    return {
      open: () => {
        // Setting it again makes it the most recently used.
        if (!this.alive || !this.#checkpoints.delete(key)) return undefined;
        this.#checkpoints.set(key, bytes);
        return this.handleOf({
          key: newKey(),
          origin: key,
          worker: this,
          spentMs,
          checkpointedMs: spentMs,
          closed: false,
        });
      },
    };
  }

  #makeRoomFor(bytes: number): void {
    let total = this.#checkpoints.values().reduce((sum, size) => sum + size, bytes);
    for (const [key, size] of this.#checkpoints) {
      if (total <= MAX_CHECKPOINT_BYTES && this.#checkpoints.size < MAX_CHECKPOINTS) break;
      this.#checkpoints.delete(key);
      this.#closed.push(key);
      total -= size;
    }
  }

  /** Has the worker free what is closed. Ends it if it is long idle, or is still running a sandbox that is closed. */
  #tidy(): void {
    this.#tidying = undefined;
    const isEmpty = this.sandboxes.size === 0;
    const idleMs = this.#checkpoints.size > 0 ? IDLE_WITH_CHECKPOINTS_MS : IDLE_MS;
    if (this.running?.closed || (isEmpty && performance.now() > this.#lastUsed + idleMs)) this.#thread.end();
    if (!this.alive) return;
    const closed = this.#closed.splice(0);
    // This fails only if the worker has ended, which frees them too.
    if (closed.length > 0) this.#thread.call((server) => server.close(closed)).catch(() => {});
    if (isEmpty) this.#tidying = setTimeout(() => this.#tidy(), IDLE_CHECK_MS);
  }
}

/**
 * Gives nothing if the cell's time is up before it is parsed. Like any cell that is stopped, it is then never
 * replayed.
 */
async function prepare(slice: Slice): Promise<Slice | undefined> {
  const { cell, timeoutMs } = slice;
  try {
    return cell
      ? { ...slice, cell: { ...cell, code: await prepareCell(cell.code, timeoutMs + PARSER_START_MS) } }
      : slice;
  } catch (error) {
    if (error instanceof WorkerTimeout) return undefined;
    throw error;
  }
}

function isWorthACheckpoint({ spentMs, checkpointedMs }: PooledSandbox, bytes: number): boolean {
  const savedMs = spentMs - checkpointedMs;
  return (
    bytes <= MAX_CHECKPOINT_BYTES / 2 && savedMs > Math.max(MIN_SAVING_MS, bytes * MIN_SAVING_MS_PER_BYTE)
  );
}
