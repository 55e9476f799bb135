import { TabloomError } from "../../base/errors";
import { storageFailure } from "./storage-failure";

/** Long enough for a tab that is closing, or only looking, to let go. */
const PATIENCE_MS = 500;

/** The right to write a run, which one tab has at a time. The browser takes it back when the tab closes. */
export class RunLocks {
  readonly #mine = new Set<string>();

  constructor(private readonly store: string) {}

  /** Gives the function that lets go. If the lock is taken, it calls `onWait`, waits briefly, and throws `SESSION_BUSY`. */
  acquire(id: string, onWait?: () => void): Promise<() => void> {
    return new Promise((resolve, reject) => {
      const hold = async (): Promise<void> => {
        this.#mine.add(id);
        await new Promise<void>((release) => resolve(release));
        this.#mine.delete(id);
      };
      let patience: AbortSignal | undefined;
      const wait = (): Promise<void> => {
        onWait?.();
        patience = AbortSignal.timeout(PATIENCE_MS);
        return navigator.locks.request(this.#name(id), { signal: patience }, hold);
      };
      navigator.locks
        .request(this.#name(id), { ifAvailable: true }, (lock) => (lock ? hold() : wait()))
        .catch((error: Error) => reject(patience?.aborted ? drivenElsewhere() : storageFailure(error)));
    });
  }

  async isHeldElsewhere(id: string): Promise<boolean> {
    if (this.#mine.has(id)) return false;
    const { held = [] } = await navigator.locks.query();
    // This page may have taken the lock during the query.
    return (
      !this.#mine.has(id) && held.some(({ name, mode }) => name === this.#name(id) && mode === "exclusive")
    );
  }

  /** Resolves once nobody holds the lock. It asks for a shared one, which `isHeldElsewhere` does not count. */
  async released(id: string, signal?: AbortSignal): Promise<void> {
    await navigator.locks.request(this.#name(id), { mode: "shared", signal }, () => {});
  }

  #name(id: string): string {
    return JSON.stringify(["tabloom", this.store, id]);
  }
}

export function drivenElsewhere(): TabloomError {
  return new TabloomError("SESSION_BUSY", "This run is being driven elsewhere, probably in another tab.");
}
