import { TabloomError } from "../run/errors";

/** Long enough for a tab that is closing, or only looking, to let go. */
const PATIENCE_MS = 500;

/** The right to write a run, which one tab has at a time. The browser takes it back when the tab closes. */
export class RunLocks {
  readonly #mine = new Set<string>();

  constructor(private readonly store: string) {}

  /** Gives the function that lets go. */
  acquire(id: string): Promise<() => void> {
    return new Promise((resolve, reject) => {
      const hold = async (): Promise<void> => {
        this.#mine.add(id);
        await new Promise<void>((release) => resolve(release));
        this.#mine.delete(id);
      };
      const busy = new TabloomError(
        "SESSION_BUSY",
        "This run is being driven elsewhere, probably in another tab.",
      );
      const wait = (): Promise<void> =>
        navigator.locks.request(this.#name(id), { signal: AbortSignal.timeout(PATIENCE_MS) }, hold);
      navigator.locks
        .request(this.#name(id), { ifAvailable: true }, (lock) => (lock ? hold() : wait()))
        .catch((error: Error) => reject(error.name === "TimeoutError" ? busy : error));
    });
  }

  async isHeldElsewhere(id: string): Promise<boolean> {
    if (this.#mine.has(id)) return false;
    const { held = [] } = await navigator.locks.query();
    return (
      !this.#mine.has(id) && held.some(({ name, mode }) => name === this.#name(id) && mode === "exclusive")
    );
  }

  async released(id: string, signal?: AbortSignal): Promise<void> {
    await navigator.locks.request(this.#name(id), { mode: "shared", signal }, () => {});
  }

  #name(id: string): string {
    return JSON.stringify(["tabloom", this.store, id]);
  }
}
