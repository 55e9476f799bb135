import * as is from "../base/options";
import type { Pool } from "./host/pool";
import type { Runtime, Sandbox, SandboxAgent } from "./runtime";

/** The options of `quickJs`. */
export interface QuickJsOptions {
  /** The most workers to start. By default one a core, from two to four. */
  workers?: number;
}

/** The default runtime. Give one to several Flows as their `runtime`, and they share its workers. */
export interface QuickJs extends Runtime {
  /** Ends its workers now. Nothing is lost: a run that goes on starts new ones, and replays its cells. */
  close(): void;
}

const OPTIONS = is.optionsOf({ workers: is.number(1) });

/** QuickJS in a pool of workers. Nothing is fetched or started until a cell runs, and idle workers end. */
export function quickJs(options: QuickJsOptions = {}): QuickJs {
  const { workers } = is.checked("quickJs", OPTIONS, options);
  // A worker's memory is fixed when it starts, so each size has a pool of its own.
  const pools = new Map<number, Promise<Pool>>();

  function poolFor(memoryMb: number): Promise<Pool> {
    let pool = pools.get(memoryMb);
    if (!pool) {
      const size = workers ?? Math.max(2, Math.min(4, navigator.hardwareConcurrency));
      pool = import("./host/pool").then(({ Pool }) => Pool.create(size, memoryMb));
      pool.catch(() => pools.delete(memoryMb));
      pools.set(memoryMb, pool);
    }
    return pool;
  }

  return {
    open(agent: SandboxAgent): Sandbox {
      const sandbox = poolFor(agent.memoryMb).then((pool) => pool.open(agent));
      return {
        run: (slices) => sandbox.then((opened) => opened.run(slices)),
        // A pool that failed to load has nothing to close, and `run` reports the failure.
        close: () => void sandbox.then((opened) => opened.close()).catch(() => {}),
      };
    },
    close(): void {
      for (const pool of pools.values()) pool.then((opened) => opened.endWorkers()).catch(() => {});
    },
  };
}
