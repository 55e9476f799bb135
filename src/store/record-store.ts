import { invalid } from "../base/errors";

import { toJson } from "../base/packing/packing";
import { type Access, Denied, type RecordFields, type StoredRecord } from "../contracts/records";
import { type TableAccess, type Transact, tablesInMemory } from "./database/tables";

export const DEFAULT_MEMORY = "default";

/** The run that asks for a record. */
export interface Requester {
  runId: string;
  /** The memory that a bare `loc` is in. */
  memory: string;
  /** It may reach private memories. */
  asSelf: boolean;
}

type Place = Pick<StoredRecord, "urn" | "memory" | "loc">;

/** A store's records, grouped in named memories. These methods reach them all, and a run only what `setAccess` allows. */
export class Records {
  /** @internal */
  constructor(
    private readonly storeName: string,
    private readonly transact: Transact,
  ) {}

  /** The record at an address: `store::memory::loc`, `memory::loc`, or a `loc` in the default memory. */
  async get(urn: string): Promise<StoredRecord | undefined> {
    const place = this.#locate(urn);
    return this.transact((tables) => tables.get("records", place.urn));
  }

  /** The records of one memory, or of all. */
  async list(memory?: string): Promise<StoredRecord[]> {
    const all = await this.transact((tables) => tables.list("records"));
    return all
      .map(([, record]) => record)
      .filter((record) => memory === undefined || record.memory === memory);
  }

  /** Creates a record, or changes the fields that are given. */
  async put(urn: string, fields: RecordFields): Promise<StoredRecord> {
    const place = this.#locate(urn);
    return this.transact((tables) => write(tables, place, () => toJson(fields) as RecordFields));
  }

  /** Deletes the record at an address, if there is one. */
  async delete(urn: string): Promise<void> {
    const place = this.#locate(urn);
    await this.transact((tables) => tables.delete("records", place.urn));
  }

  /** Sets which runs may reach a memory. It is `shared` until this says otherwise. */
  async setAccess(memory: string, access: Access): Promise<void> {
    if (!["shared", "private", "locked"].includes(access))
      throw invalid('A memory is "shared", "private" or "locked".');
    await this.transact((tables) => tables.put("memories", memory, access));
  }

  /** Which runs may reach a memory. */
  async accessOf(memory: string): Promise<Access> {
    return (await this.transact((tables) => tables.get("memories", memory))) ?? "shared";
  }

  /** @internal Like `get`, for a run. */
  async read(requester: Requester, urn: string): Promise<StoredRecord | undefined> {
    const place = this.#locate(urn, requester.memory);
    return this.transact(async (tables) => {
      await checkAccess(tables, requester, place);
      return tables.get("records", place.urn);
    });
  }

  /** @internal Changes a record for a run, and gives its URN. A second call with the same `receipt` changes nothing. */
  async change(
    requester: Requester,
    receipt: string | undefined,
    urn: string,
    fieldsFor: (old?: StoredRecord) => RecordFields,
  ): Promise<string> {
    const place = this.#locate(urn, requester.memory);
    await this.transact(async (tables) => {
      if (receipt && (await tables.get("receipts", receipt))) return;
      await checkAccess(tables, requester, place);
      await write(tables, place, (old) => ({
        ...(!old && { createdBy: `run:${requester.runId}` }),
        ...fieldsFor(old),
      }));
      if (receipt) await tables.put("receipts", receipt, true);
    });
    return place.urn;
  }

  /** @internal Claims one tick of a schedule. Of all the tabs that ask, only the first is given `true`. */
  claim(schedule: string, tick: number): Promise<boolean> {
    return this.transact(async (tables) => {
      const key = `schedule:${schedule}`;
      const isNew = tick > Number((await tables.get("receipts", key)) ?? 0);
      if (isNew) await tables.put("receipts", key, tick);
      return isNew;
    });
  }

  #locate(urn: string, home = DEFAULT_MEMORY): Place {
    const own = `${this.storeName}::`;
    const namesStore = urn.startsWith(own) && urn.includes("::", own.length);
    const parts = (namesStore ? urn.slice(own.length) : urn).split("::");
    if (parts.length > 2) throw new Denied(`"${urn}" belongs to another store than "${this.storeName}".`);
    const [loc, memory = home] = parts.reverse();
    if (!loc || !memory) throw invalid(`"${urn}" is no record's address. Write it as memory::loc.`);
    return { urn: `${own}${memory}::${loc}`, memory, loc };
  }
}

/** Throws unless the run may reach the memory. */
async function checkAccess(tables: TableAccess, { asSelf }: Requester, { memory }: Place): Promise<void> {
  const access = await tables.get("memories", memory);
  if (access === "locked") throw new Denied(`The memory "${memory}" is locked, and no run may reach it.`);
  if (access === "private" && !asSelf)
    throw new Denied(`The memory "${memory}" is private. Only a run that is started asSelf may reach it.`);
}

async function write(
  tables: TableAccess,
  place: Place,
  fieldsFor: (old?: StoredRecord) => RecordFields,
): Promise<StoredRecord> {
  const old = await tables.get("records", place.urn);
  const now = Date.now();
  const fresh = { name: place.loc.split(":").at(-1) ?? "", nodeType: "record", createdAt: now };
  const record = { ...(old ?? fresh), ...fieldsFor(old), ...place, updatedAt: now };
  await tables.put("records", place.urn, record);
  return record;
}

/** The records of a Flow that has no store. They last as long as it does. */
export function recordsInMemory(): Records {
  return new Records("local", tablesInMemory());
}
