import { RunFailure } from "../../base/errors";
import { type Database, openDatabase, RUNS, type Scope, TABLE_NAMES, type Transaction } from "./database";
import { LOST, storageFailure } from "./storage-failure";
import type { TableAccess } from "./tables";

const OUTDATED =
  "A newer version of Tabloom has taken over the store in another tab, so this page saves nothing more. Export any run that it was driving, then reload.";

/**
 * A store's way to its database. The browser may close that by force, as when the site's data is cleared, and
 * the next use then opens it again. Once a newer version wants it, this page gives way for good.
 */
export class Connection {
  /** How often the database has been taken away. */
  losses = 0;
  /** Called when the database is taken away, for now or for good. */
  onGone?: () => void;
  #database?: Database;
  #opening?: Promise<Database>;
  /** Why it will not be opened again. */
  #ended?: string;

  constructor(readonly name: string) {}

  /** `work` sees the runs as they were at one moment. */
  read<T>(work: (tx: Transaction<"readonly">) => Promise<T>, scope: Scope = RUNS): Promise<T> {
    return this.use((database) => {
      const tx = database.transaction(scope);
      // An abort fails the work's own requests too, so the caller hears of it from those.
      tx.done.catch(() => {});
      return work(tx);
    });
  }

  /** All that `work` writes to the runs is on disk when this resolves. If this rejects, none of it is. */
  write<T>(work: (tx: Transaction<"readwrite">) => Promise<T>, scope: Scope = RUNS): Promise<T> {
    return this.use((database) => {
      const tx = database.transaction(scope, "readwrite", { durability: "strict" });
      return allOrNothing(tx, work(tx));
    });
  }

  /** Like `write`, for the tables of graphs and records. */
  transact<T>(work: (tables: TableAccess) => Promise<T>): Promise<T> {
    return this.use((database) => {
      const tx = database.transaction(TABLE_NAMES, "readwrite", { durability: "strict" });
      // The casts are needed because idb cannot type a store whose name is a type parameter.
      const tables: TableAccess = {
        get: (table, key) => tx.objectStore(table).get(key as never) as never,
        async list(table) {
          const store = tx.objectStore(table);
          const [keys, values] = await Promise.all([store.getAllKeys(), store.getAll()]);
          return keys.map((key, index) => [key, values[index]]) as never;
        },
        async put(table, key, value) {
          await tx.objectStore(table).put(value as never, key as never);
        },
        delete: (table, key) => tx.objectStore(table).delete(key as never),
      };
      return allOrNothing(tx, work(tables));
    });
  }

  /** Opens the database if need be. What the browser refuses becomes `STORAGE_FAILED`, and other errors pass. */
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

/** Gives the work's result once the transaction has committed, and aborts the transaction if the work fails. */
async function allOrNothing<T>(
  tx: Pick<Transaction<"readwrite">, "abort" | "error" | "done">,
  work: Promise<T>,
): Promise<T> {
  const { done } = tx;
  // Where the work fails, its error is the one to throw, and not that of the abort which follows.
  done.catch(() => {});
  const result = await work.catch((error) => {
    const cause = tx.error ?? error;
    try {
      tx.abort();
    } catch {
      // It has ended already.
    }
    throw cause;
  });
  await done;
  return result;
}
