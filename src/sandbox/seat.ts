import { type Progress, type SandboxAgent, SandboxLost, type Slice, stopped } from "./runtime";
import { Overdue, Thread } from "./thread";
import type { Machine } from "./worker/machine";
import QuickJsWorker from "./worker/main?worker&inline";

/** How long past its time a slice may take to notice, swapping included, before its worker is terminated. */
const GRACE_MS = 1000;
const IDLE_MS = 10_000;

/** A sandbox, as the pool and its seats know it. */
export interface Tenant {
  readonly key: number;
  readonly agent: SandboxAgent;
  /** Where its heap is. Absent until it first runs. */
  seat?: Seat;
  /** The time that went into its heap, and so the price of rebuilding it. */
  spentMs: number;
  closed: boolean;
}

/** One worker of the pool, and the sandboxes whose heaps it keeps. It runs one of them at a time. */
export class Seat {
  readonly tenants = new Set<Tenant>();
  running?: Tenant;
  readonly #thread = new Thread<Machine>(QuickJsWorker);
  readonly #booted: Promise<void>;
  #idle?: ReturnType<typeof setTimeout>;

  constructor(wasm: WebAssembly.Module, memoryMb: number) {
    this.#booted = this.#thread.call((machine) => machine.boot(wasm, memoryMb));
    this.#booted.catch((error: Error) => this.#thread.end(error));
  }

  get alive(): boolean {
    return this.#thread.alive;
  }

  async run(tenant: Tenant, slices: Slice[]): Promise<Progress[]> {
    this.running = tenant;
    try {
      if (!tenant.seat && !(await this.#admit(tenant))) return [stopped("inputs")];
      const all: Progress[] = [];
      for (const slice of slices) {
        const progress = await this.#runSlice(tenant, slice);
        all.push(progress);
        tenant.spentMs += progress.spentMs;
        if (progress.ending?.kind !== "stopped") continue;
        // Only a new worker gives back the memory of a full instance, or mends a broken one.
        if (progress.ending.cause !== "time") this.#thread.end();
        break;
      }
      return all;
    } finally {
      this.running = undefined;
    }
  }

  evict(tenant: Tenant): void {
    this.tenants.delete(tenant);
    const closed = this.#thread.call(
      (machine) => machine.close(tenant.key),
      this.running === tenant ? 100 : 0,
    );
    // A worker that is gone has freed the heap too.
    closed.catch(Boolean);
    if (this.tenants.size === 0) this.#idle = setTimeout(() => this.#thread.end(), IDLE_MS);
  }

  async #admit(tenant: Tenant): Promise<boolean> {
    clearTimeout(this.#idle);
    tenant.seat = this;
    this.tenants.add(tenant);
    await this.#booted;
    if (tenant.closed) throw new SandboxLost();
    const began = performance.now();
    const fits = await this.#thread.call((machine) => machine.open(tenant.key, tenant.agent));
    tenant.spentMs += performance.now() - began;
    if (!fits) this.#thread.end();
    return fits;
  }

  async #runSlice(tenant: Tenant, slice: Slice): Promise<Progress> {
    try {
      const progress = await this.#thread.call((m) => m.run(tenant.key, slice), slice.timeoutMs + GRACE_MS);
      if (progress) return progress;
    } catch (error) {
      if (error instanceof Overdue) return stopped("time");
      this.#thread.end();
    }
    throw new SandboxLost();
  }
}
