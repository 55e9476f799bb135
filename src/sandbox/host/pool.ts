import wasmUrl from "@jitl/quickjs-wasmfile-release-sync/wasm?url&no-inline";
import { type Progress, type Sandbox, type SandboxAgent, SandboxLost, type Slice } from "../runtime";
import { newKey, type PooledSandbox, PoolWorker } from "./pool-worker";

/** How long a sandbox waits for its busy worker, at the least, before it is rebuilt on another. */
const MIN_WAIT_MS = 100;

let compiled: WebAssembly.Module | undefined;

async function compileQuickJs(): Promise<WebAssembly.Module> {
  if (compiled) return compiled;
  const response = await fetch(wasmUrl);
  if (!response.ok) throw new Error(`${wasmUrl} answered with status ${response.status}.`);
  compiled = await WebAssembly.compile(await response.arrayBuffer());
  return compiled;
}

/** A call of `Sandbox.run` that waits for a worker. */
interface Job {
  sandbox: PooledSandbox;
  slices: Slice[];
  /** By this time it has waited longer than it would take to rebuild its heap on a free worker. */
  rebuildAt: number;
  resolve(progress: Progress[]): void;
  reject(error: Error): void;
}

/** Shares a few workers among any number of sandboxes. A sandbox stays with the worker that has its heap. */
export class Pool {
  readonly #jobs = new Set<Job>();
  #workers: PoolWorker[] = [];
  #recheck?: ReturnType<typeof setTimeout>;

  static async create(size: number, memoryMb: number): Promise<Pool> {
    return new Pool(size, await compileQuickJs(), memoryMb);
  }

  private constructor(
    private readonly size: number,
    private readonly wasm: WebAssembly.Module,
    private readonly memoryMb: number,
  ) {}

  open(agent: SandboxAgent): Sandbox {
    return this.#handleOf({ key: newKey(), origin: agent, spentMs: 0, checkpointedMs: 0, closed: false });
  }

  #handleOf(sandbox: PooledSandbox): Sandbox {
    return {
      run: (slices) =>
        new Promise((resolve, reject) => {
          const rebuildAt = performance.now() + MIN_WAIT_MS + sandbox.spentMs;
          this.#jobs.add({ sandbox, slices, rebuildAt, resolve, reject });
          this.#dispatch();
        }),
      close: () => {
        if (!sandbox.closed) sandbox.worker?.evict(sandbox);
        sandbox.closed = true;
      },
    };
  }

  endWorkers(): void {
    for (const worker of this.#workers) worker.end();
  }

  /** Starts every job whose worker is free. */
  #dispatch(): void {
    this.#workers = this.#workers.filter((worker) => worker.alive);
    for (const job of this.#jobs) {
      const { worker: home, closed } = job.sandbox;
      const worker = home ?? (closed ? undefined : this.#workerForNewSandbox());
      if (closed || home?.alive === false) this.#askForRebuild(job);
      else if (worker && !worker.running) this.#start(job, worker);
    }
    this.#rebalance();
  }

  /** A long cell holds up the sandboxes that share its worker. If another worker is free, one of them moves there. */
  #rebalance(): void {
    clearTimeout(this.#recheck);
    const hasFreeWorker = this.#workers.length < this.size || this.#workers.some((worker) => !worker.running);
    if (!hasFreeWorker || this.#jobs.size === 0) return;
    const overdue = [...this.#jobs].find((job) => job.rebuildAt < performance.now());
    if (overdue) this.#askForRebuild(overdue);
    this.#recheck = setTimeout(() => this.#dispatch(), MIN_WAIT_MS);
  }

  /** An empty worker, or else a new one, or else the free one with the fewest sandboxes. */
  #workerForNewSandbox(): PoolWorker | undefined {
    const [best] = this.#workers
      .filter((worker) => !worker.running)
      .sort((a, b) => a.sandboxes.size - b.sandboxes.size);
    if (best?.sandboxes.size === 0 || this.#workers.length >= this.size) return best;
    const worker = new PoolWorker(this.wasm, this.memoryMb, (sandbox) => this.#handleOf(sandbox));
    this.#workers.push(worker);
    return worker;
  }

  #start(job: Job, worker: PoolWorker): void {
    this.#jobs.delete(job);
    worker
      .run(job.sandbox, job.slices)
      .then(job.resolve, job.reject)
      .finally(() => this.#dispatch());
  }

  /** The caller then opens a new sandbox, and replays into it. */
  #askForRebuild(job: Job): void {
    this.#jobs.delete(job);
    job.reject(new SandboxLost());
  }
}
