import { messageOf, RunFailure, TabloomError } from "../../base/errors";

export const LOST =
  "The browser has closed the store, perhaps because the site's data was cleared. Retry to save the run again, or export it.";

/** By the name of the browser's error. */
const ADVICE: Record<string, string> = {
  QuotaExceededError: "The browser's storage for this site is full. Delete some runs, then retry.",
  VersionError: "The store was written by a newer version of Tabloom. Reload the page.",
  InvalidStateError: LOST,
  // What a request gets if it is under way when the browser closes the database.
  AbortError: LOST,
  SecurityError: "The browser denies this page storage. Allow site data for it.",
};

/** An error as `STORAGE_FAILED`, with advice. One that has a code of ours already stays as it is. */
export function storageFailure(error: unknown): TabloomError {
  if (error instanceof TabloomError) return error;
  const advice = ADVICE[(error as Error | null)?.name ?? ""] ?? "The store could not be used.";
  return new RunFailure("STORAGE_FAILED", `${advice} (${messageOf(error)})`);
}
