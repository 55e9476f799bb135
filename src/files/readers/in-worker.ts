import { sharedThread } from "../../base/threads/shared-thread";
import { type ReaderContext, UnreadableFile } from "../reader";
import type { Jobs, Outcome, Server } from "./serve";

/** How long a job may go on without telling of any progress. */
const STALL_MINUTES = 2;

type Call<Served extends Jobs> = <Name extends keyof Served & string>(
  job: Name,
  input: Parameters<Served[Name]>[0],
  context?: Partial<ReaderContext>,
) => Promise<Awaited<ReturnType<Served[Name]>>>;

/**
 * Calls the jobs that a worker offers with `serve`. The worker is fetched at the first call, takes one job at a time,
 * and is ended by a stop, by a stall, or when it has been idle for a while.
 *
 * ```ts
 * const call = inWorker<PdfJobs>(() => import("./pdf.worker?worker&inline"));
 * const reader: Reader = { extensions: ["pdf"], read: (file, context) => call("read", file, context) };
 * ```
 */
export function inWorker<Served extends Jobs>(
  load: () => Promise<{ default: new () => Worker }>,
): Call<Served> {
  const inTurn = sharedThread<Server>(load);

  return async (job, input, { signal, progress } = {}): Promise<never> => {
    const { proxy } = await import("comlink");
    const stall = new AbortController();
    let watchdog: ReturnType<typeof setTimeout> | undefined;
    let isOver = false;
    const advance = (share: number): void => {
      if (isOver) return;
      clearTimeout(watchdog);
      watchdog = setTimeout(() => stall.abort(stalled()), STALL_MINUTES * 60_000);
      progress?.(share);
    };
    try {
      const outcome = await inTurn<Outcome>(
        (server) => {
          advance(0);
          return server(job, input, proxy(advance));
        },
        undefined,
        AbortSignal.any(signal ? [signal, stall.signal] : [stall.signal]),
      );
      if ("fault" in outcome) throw new UnreadableFile(outcome.fault, outcome.message, outcome.oddLine);
      return outcome.value as never;
    } finally {
      isOver = true;
      clearTimeout(watchdog);
    }
  };
}

const stalled = (): UnreadableFile =>
  new UnreadableFile(
    "damaged",
    `Reading it made no progress for ${STALL_MINUTES} minutes. Save it again, or divide it into smaller files.`,
  );
