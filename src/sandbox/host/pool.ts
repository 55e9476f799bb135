import wasmUrl from "@jitl/quickjs-wasmfile-release-sync/wasm?url&no-inline";
import { type Progress, type Sandbox, type SandboxAgent, SandboxLost, type Slice } from "../runtime";
import { newKey, type PooledSandbox, PoolWorker } from "./pool-worker";
import { rewrite } from "./rewrite";

const PATIENCE_MS = 100;

let compiled: WebAssembly.Module | undefined;

async function compileQuickJs(): Promise<WebAssembly.Module> {
  if (compiled) return compiled;
  const response = await fetch(wasmUrl);
  if (!response.ok) throw new Error(`${wasmUrl} answered with status ${response.status}.`);
  compiled = await WebAssembly.compile(await response.arrayBuffer());
  return compiled;
}

interface Job {
  tenant: PooledSandbox;
  slices: Slice[];
  /** From then on, rebuilding the heap on a free worker costs less than the wait has. */
  overdueAt: number;
  resolve(progress: Progress[]): void;
  reject(error: Error): void;
}

/** Shares a few workers among any number of sandboxes. A sandbox stays with the worker that has its heap. */
export class Pool {
  readonly #jobs = new Set<Job>();
  #seats: PoolWorker[] = [];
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
    return this.#sandboxOf({ key: newKey(), agent, spentMs: 0, keptMs: 0, closed: false });
  }

  #sandboxOf(tenant: PooledSandbox): Sandbox {
    return {
      run: async (sources) => {
        const slices = await Promise.all(sources.map(prepare));
        return new Promise((resolve, reject) => {
          const overdueAt = performance.now() + PATIENCE_MS + tenant.spentMs;
          this.#jobs.add({ tenant, slices, overdueAt, resolve, reject });
          this.#dispatch();
        });
      },
      close: () => {
        if (!tenant.closed) tenant.seat?.evict(tenant);
        tenant.closed = true;
      },
    };
  }

  endWorkers(): void {
    for (const seat of this.#seats) seat.end();
  }

  #dispatch(): void {
    this.#seats = this.#seats.filter((seat) => seat.alive);
    for (const job of this.#jobs) {
      const { seat: home, closed } = job.tenant;
      const seat = home ?? (closed ? undefined : this.#vacancy());
      if (closed || home?.alive === false) this.#lose(job);
      else if (seat && !seat.running) this.#start(job, seat);
    }
    // A long cell holds up the sandboxes that share its worker. One of them moves when that pays.
    clearTimeout(this.#recheck);
    const room = this.#seats.length < this.size || this.#seats.some((seat) => !seat.running);
    if (!room || this.#jobs.size === 0) return;
    const overdue = [...this.#jobs].find((job) => job.overdueAt < performance.now());
    if (overdue) this.#lose(overdue);
    this.#recheck = setTimeout(() => this.#dispatch(), PATIENCE_MS);
  }

  /** The seat for a new sandbox: one that needs no swap, else a new one, else the least crowded. */
  #vacancy(): PoolWorker | undefined {
    const [best] = this.#seats
      .filter((seat) => !seat.running)
      .sort((a, b) => a.tenants.size - b.tenants.size);
    if (best?.tenants.size === 0 || this.#seats.length >= this.size) return best;
    const seat = new PoolWorker(this.wasm, this.memoryMb, (tenant) => this.#sandboxOf(tenant));
    this.#seats.push(seat);
    return seat;
  }

  #start(job: Job, seat: PoolWorker): void {
    this.#jobs.delete(job);
    seat
      .run(job.tenant, job.slices)
      .then(job.resolve, job.reject)
      .finally(() => this.#dispatch());
  }

  #lose(job: Job): void {
    this.#jobs.delete(job);
    job.reject(new SandboxLost());
  }
}

async function prepare(slice: Slice): Promise<Slice> {
  return slice.cell ? { ...slice, cell: { ...slice.cell, code: await rewrite(slice.cell.code) } } : slice;
}
