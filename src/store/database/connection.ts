import { RunFailure } from "../../base/errors";
import { type Database, LOST, openDatabase, storageFailure } from "./database";

const OUTDATED =
  "A newer version of Tabloom has taken over the store in another tab, so this page saves nothing more. Export any run that it was driving, then reload.";

/**
 * A store's way to its database. The browser may close that by force, as when the site's data is cleared, and
 * the next use then opens it again. Once a newer version wants it, this page gives way for good.
 */
export class Connection {
  /** How often the database has been taken away. */
  losses = 0;
  /** Called when it is taken away, for now or for good. */
  onGone?: () => void;
  #database?: Database;
  #opening?: Promise<Database>;
  /** Why it will not be opened again. */
  #ended?: string;

  constructor(readonly name: string) {}

  /** What the browser refuses becomes `STORAGE_FAILED`. Any other error is the work's own. */
  async use<T>(work: (database: Database) => Promise<T>): Promise<T> {
    if (this.#ended) throw new RunFailure("STORAGE_FAILED", this.#ended);
    try {
      return await work(this.#database ?? (await this.#open()));
    } catch (error) {
      throw error instanceof DOMException ? storageFailure(error) : error;
    }
  }

  /** Throws if the database has been taken away since `losses` had this value. */
  checkKeptSince(losses: number): void {
    if (losses !== this.losses) throw new RunFailure("STORAGE_FAILED", this.#ended ?? LOST);
  }

  /** Transactions that have begun still complete. */
  close(reason = "The store has been closed."): void {
    this.#ended ??= reason;
    this.#database?.close();
  }

  #open(): Promise<Database> {
    this.#opening ??= openDatabase(this.name, (isOutdated) => this.#lose(isOutdated))
      .then((database) => {
        this.#database = database;
        if (this.#ended) database.close();
        return database;
      })
      .finally(() => {
        this.#opening = undefined;
      });
    return this.#opening;
  }

  #lose(isOutdated: boolean): void {
    if (isOutdated) this.#ended ??= OUTDATED;
    this.#database?.close();
    this.#database = undefined;
    this.losses++;
    this.onGone?.();
  }
}
