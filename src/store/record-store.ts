import { invalid } from "../base/errors";
import type { Json } from "../base/json";
import { toJson } from "../base/packing/packing";
import { type Access, Denied, type RecordFields, type StoredRecord } from "../contracts/records";
import type { TableAccess, Tables, Transact } from "./database/tables";

export const DEFAULT_MEMORY = "default";

/** A run, as far as records go. */
export interface Requester {
  runId: string;
  /** The memory that a bare `loc` is in. */
  memory: string;
  asSelf: boolean;
}

type Place = Pick<StoredRecord, "urn" | "memory" | "loc">;

/** A store's records and memories. Its own methods reach all of them; a run reaches what `Access` allows. */
export class Records {
  /** @internal */
  constructor(
    private readonly storeName: string,
    private readonly transact: Transact,
  ) {}

  /** Takes `store::memory::loc`, `memory::loc`, or a `loc` in the default memory. */
  async get(urn: string): Promise<StoredRecord | undefined> {
    const place = this.#locate(urn);
    return this.transact((desk) => desk.get("records", place.urn));
  }

  async list(memory?: string): Promise<StoredRecord[]> {
    const all = await this.transact((desk) => desk.list("records"));
    return all
      .map(([, record]) => record)
      .filter((record) => memory === undefined || record.memory === memory);
  }

  /** Creates a record, or changes the fields that are given. */
  async put(urn: string, fields: RecordFields): Promise<StoredRecord> {
    const place = this.#locate(urn);
    return this.transact((desk) => write(desk, place, () => toJson(fields) as RecordFields));
  }

  async delete(urn: string): Promise<void> {
    const place = this.#locate(urn);
    await this.transact((desk) => desk.put("records", place.urn));
  }

  /** A memory is `shared` until this says otherwise. */
  async setAccess(memory: string, access: Access): Promise<void> {
    if (!["shared", "private", "locked"].includes(access))
      throw invalid('A memory is "shared", "private" or "locked".');
    await this.transact((desk) => desk.put("memories", memory, access));
  }

  async accessOf(memory: string): Promise<Access> {
    return (await this.transact((desk) => desk.get("memories", memory))) ?? "shared";
  }

  /** @internal */
  async read(requester: Requester, urn: string): Promise<StoredRecord | undefined> {
    const place = this.#locate(urn, requester.memory);
    return this.transact(async (desk) => {
      await admit(desk, requester, place);
      return desk.get("records", place.urn);
    });
  }

  /** @internal Changes a record and gives its URN. However often it is asked with one receipt, it does so once. */
  async change(
    requester: Requester,
    receipt: string,
    urn: string,
    fieldsFor: (old?: StoredRecord) => RecordFields,
  ): Promise<string> {
    const place = this.#locate(urn, requester.memory);
    await this.transact(async (desk) => {
      if (await desk.get("receipts", receipt)) return;
      await admit(desk, requester, place);
      await write(desk, place, (old) => ({
        ...(!old && { createdBy: `run:${requester.runId}` }),
        ...fieldsFor(old),
      }));
      await desk.put("receipts", receipt, true);
    });
    return place.urn;
  }

  /** @internal Tells the first to ask about a tick of a schedule, in any tab, that it is theirs. */
  claim(schedule: string, tick: number): Promise<boolean> {
    return this.transact(async (desk) => {
      const key = `schedule:${schedule}`;
      const isNew = tick > Number((await desk.get("receipts", key)) ?? 0);
      if (isNew) await desk.put("receipts", key, tick);
      return isNew;
    });
  }

  #locate(urn: string, home = DEFAULT_MEMORY): Place {
    const own = `${this.storeName}::`;
    const parts = (urn.startsWith(own) && urn.includes("::", own.length) ? urn.slice(own.length) : urn).split(
      "::",
    );
    if (parts.length > 2) throw new Denied(`"${urn}" belongs to another store than "${this.storeName}".`);
    const [loc, memory = home] = parts.reverse();
    if (!loc || !memory) throw invalid(`"${urn}" is no record's address. Write it as memory::loc.`);
    return { urn: `${own}${memory}::${loc}`, memory, loc };
  }
}

async function admit(desk: TableAccess, { asSelf }: Requester, { memory }: Place): Promise<void> {
  const access = await desk.get("memories", memory);
  if (access === "locked") throw new Denied(`The memory "${memory}" is locked, and no run may reach it.`);
  if (access === "private" && !asSelf)
    throw new Denied(`The memory "${memory}" is private. Only a run that is started asSelf may reach it.`);
}

async function write(
  desk: TableAccess,
  place: Place,
  fieldsFor: (old?: StoredRecord) => RecordFields,
): Promise<StoredRecord> {
  const old = await desk.get("records", place.urn);
  const now = Date.now();
  const fresh = { name: place.loc.split(":").at(-1) ?? "", nodeType: "record", createdAt: now };
  const record = { ...(old ?? fresh), ...fieldsFor(old), ...place, updatedAt: now };
  await desk.put("records", place.urn, record);
  return record;
}

/** The records of a Flow that has no store. They last as long as it does. */
export function recordsInMemory(): Records {
  const tables = {
    graphs: new Map(),
    records: new Map(),
    memories: new Map(),
    receipts: new Map(),
  } satisfies Record<keyof Tables, Map<string, Json>>;
  const desk: TableAccess = {
    get: async (table, key) => structuredClone(tables[table].get(key)),
    list: async (table) => structuredClone([...tables[table]]),
    put: async (table, key, value) =>
      void (value === undefined ? tables[table].delete(key) : tables[table].set(key, structuredClone(value))),
  };
  let queue: Promise<unknown> = Promise.resolve();
  return new Records("local", (work) => {
    const result = queue.then(() => work(desk));
    queue = result.catch(Boolean);
    return result;
  });
}
