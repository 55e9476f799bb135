// The worker's side of `inWorker`.
import { expose, type Remote, releaseProxy } from "comlink";
import { UnreadableFile } from "../reader";

/** Tells how much of a job is done, from 0 to 1. It may be called as often as is handy. */
export type Progress = (share: number) => void;

/** What a worker can do, by name. Each job takes one value, and gives one. */
export type Jobs = Record<string, (input: never, progress: Progress) => unknown>;

/** An `UnreadableFile` travels as its fields, since a thrown error keeps only its message. */
export type Outcome = { value: unknown } | Pick<UnreadableFile, "fault" | "message" | "oddLine">;

export type Server = (job: string, input: unknown, progress: Progress) => Promise<Outcome>;

const PROGRESS_MS = 50;

/** Offers these jobs to the main thread. */
export function serve(jobs: Jobs): void {
  expose(async (job: string, input: never, report: Remote<Progress>): Promise<Outcome> => {
    let reportedAt = 0;
    let isOver = false;
    const progress: Progress = (share) => {
      if (isOver || Date.now() - reportedAt < PROGRESS_MS) return;
      reportedAt = Date.now();
      void report(share);
    };
    try {
      return { value: await jobs[job]?.(input, progress) };
    } catch (error) {
      if (!(error instanceof UnreadableFile)) throw error;
      return { fault: error.fault, message: error.message, oddLine: error.oddLine };
    } finally {
      isOver = true;
      report[releaseProxy]();
    }
  });
}
