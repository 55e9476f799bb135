import { LineCodec, pagesOf } from "../../base/packing/lines";
import { Overdue, Thread } from "../../base/threads/thread";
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

/**
 * How long past its time a slice may take to notice, swapping included, before its worker is terminated.
 * Each further page of its order gives it as long again, for loading.
 */
const GRACE_MS = 1000;
const TIDY_MS = 100;
/** A worker with checkpoints stays for as long as a person may take to rewind. */
const [IDLE_MS, IDLE_WITH_CHECKPOINTS_MS] = [10_000, 300_000];
const CHECKPOINT_BYTES = 128 * 2 ** 20;
/** A heap that has not grown counts as no bytes, though its copy takes tens of kilobytes. */
const MAX_CHECKPOINTS = 256;
/** A checkpoint must save this much time, and several times what its copy takes. */
const [MIN_SAVING_MS, SAVING_MS_PER_BYTE] = [100, 4e-6];

/** A sandbox, as the pool and its seats know it. */
export interface PooledSandbox {
  readonly key: number;
  /** Until it first runs. From then on its heap has the inputs, and nothing here keeps them in memory. */
  agent?: SandboxAgent;
  /** Where its heap is. Absent until it first runs. */
  seat?: PoolWorker;
  /** The time that went into its heap, and so the price of rebuilding it. */
  spentMs: number;
  /** How much of that its latest checkpoint has. */
  keptMs: number;
  /** The checkpoint that it is yet to begin from. */
  from?: number;
  closed: boolean;
}

/** The key of a new sandbox or checkpoint. */
let lastKey = 0;
export const newKey = (): number => ++lastKey;

/** One worker of the pool, and the sandboxes whose heaps it keeps. It runs one of them at a time. */
export class PoolWorker {
  readonly tenants = new Set<PooledSandbox>();
  running?: PooledSandbox;
  readonly #thread = new Thread<SandboxServer>(QuickJsWorker);
  readonly #booted: Promise<void>;
  readonly #closed: number[] = [];
  /** Their sizes by key, the longest unused first. */
  readonly #checkpoints = new Map<number, number>();
  #tidying?: ReturnType<typeof setTimeout>;
  #lastUsed = 0;

  constructor(
    wasm: WebAssembly.Module,
    memoryMb: number,
    private readonly sandboxOf: (tenant: PooledSandbox) => Sandbox,
  ) {
    this.#booted = this.#thread.call((machine) => machine.boot(wasm, memoryMb));
    this.#booted.catch((error: Error) => this.#thread.end(error));
  }

  get alive(): boolean {
    return this.#thread.alive;
  }

  async run(tenant: PooledSandbox, slices: Slice[]): Promise<Progress[]> {
    let { agent } = tenant;
    tenant.agent = undefined;
    this.running = tenant;
    tenant.seat = this;
    this.tenants.add(tenant);
    try {
      await this.#booted;
      const all: Progress[] = [];
      for (const slice of slices) {
        const began = performance.now();
        const order = { key: tenant.key, agent, from: tenant.from, slice, closed: this.#closed.splice(0) };
        const { bytes, ...progress } = await this.#send(tenant, order);
        tenant.spentMs += performance.now() - began;
        agent = tenant.from = undefined;
        // Inspecting runs getters, which may leave the heap as no replay would.
        const hasEnded = progress.ending && progress.ending.kind !== "stopped" && !slice.inspect;
        all.push(
          hasEnded && isWorthKeeping(tenant, bytes)
            ? { ...progress, checkpoint: this.#keep(tenant, bytes) }
            : progress,
        );
        if (progress.ending?.kind !== "stopped") continue;
        // Only a new worker gives back the memory of a full instance, or mends a broken one.
        if (progress.ending.cause !== "time") this.#thread.end();
        break;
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

  evict(tenant: PooledSandbox): void {
    this.tenants.delete(tenant);
    this.#closed.push(tenant.key);
    this.#tidying ??= setTimeout(() => this.#tidy(), TIDY_MS);
  }

  /** The copy is made while the main thread goes on. */
  #keep(tenant: PooledSandbox, bytes: number): Checkpoint {
    const [key, checkpoints] = [newKey(), this.#checkpoints];
    let total = checkpoints.values().reduce((sum, size) => sum + size, bytes);
    for (const [old, size] of checkpoints) {
      if (total <= CHECKPOINT_BYTES && checkpoints.size < MAX_CHECKPOINTS) break;
      checkpoints.delete(old);
      this.#closed.push(old);
      total -= size;
    }
    checkpoints.set(key, bytes);
    this.#thread.call((machine) => machine.keep(key)).catch(Boolean);
    tenant.keptMs = tenant.spentMs;
    const { spentMs } = tenant;
    return {
      open: () => {
        if (!this.alive || !checkpoints.delete(key)) return undefined;
        checkpoints.set(key, bytes);
        return this.sandboxOf({
          key: newKey(),
          seat: this,
          from: key,
          spentMs,
          keptMs: spentMs,
          closed: false,
        });
      },
    };
  }

  /** Frees the heaps that no order has carried off. Ends a worker that runs a closed sandbox, or is long idle. */
  #tidy(): void {
    this.#tidying = undefined;
    const isEmpty = this.tenants.size === 0;
    const idleMs = this.#checkpoints.size > 0 ? IDLE_WITH_CHECKPOINTS_MS : IDLE_MS;
    if (this.running?.closed || (isEmpty && performance.now() > this.#lastUsed + idleMs)) this.#thread.end();
    if (!this.alive) return;
    const closed = this.#closed.splice(0);
    // A worker that is gone has freed them too.
    if (closed.length > 0) this.#thread.call((machine) => machine.close(closed)).catch(Boolean);
    if (isEmpty) this.#tidying = setTimeout(() => this.#tidy(), 10 * TIDY_MS);
  }

  async #send(tenant: PooledSandbox, order: SliceRequest): Promise<SliceResponse> {
    try {
      const pages = [...pagesOf(new LineCodec().encode([order]))];
      const timeoutMs = order.slice.timeoutMs + GRACE_MS * pages.length;
      const last = pages.pop() ?? [];
      for (const page of pages) await this.#thread.call((machine) => machine.feed(page));
      const codec = new LineCodec<SliceResponse | null>();
      let page = await this.#thread.call((machine) => machine.run(last), timeoutMs);
      for (;;) {
        const progress = page.map((line) => codec.decode(line)).at(-1);
        if (progress === null || tenant.closed) break;
        if (progress) return progress;
        page = await this.#thread.call((machine) => machine.more());
      }
    } catch (error) {
      if (error instanceof Overdue) return { ...stopped("time"), bytes: 0 };
      this.#thread.end();
    }
    throw new SandboxLost();
  }
}

function isWorthKeeping({ spentMs, keptMs }: PooledSandbox, bytes: number): boolean {
  return (
    bytes <= CHECKPOINT_BYTES / 2 && spentMs - keptMs > Math.max(MIN_SAVING_MS, bytes * SAVING_MS_PER_BYTE)
  );
}
