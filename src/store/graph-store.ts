import { newId } from "../base/hash";
import type { JsonObject } from "../base/json";
import { toJson } from "../base/packing/packing";
import type { SavedGraph, Transact } from "./database/tables";

/** A store's graphs. */
export class Graphs {
  /** @internal */
  constructor(
    private readonly transact: Transact,
    private readonly changed: (id: string) => void,
  ) {}

  /** The most recently changed first. */
  async list(): Promise<SavedGraph[]> {
    const all = await this.transact((desk) => desk.list("graphs"));
    return all.map(([, saved]) => saved).sort((a, b) => b.updatedAt - a.updatedAt);
  }

  get(id: string): Promise<SavedGraph | undefined> {
    return this.transact((desk) => desk.get("graphs", id));
  }

  /**
   * Saves a new graph, or a change to the `revision` that was read. If the store has a later one, as from
   * another tab, that stays, and this is saved under a new id.
   */
  async save(given: Partial<Omit<SavedGraph, "graph">> & { graph: object }): Promise<SavedGraph> {
    const { id = newId(), revision = 0, lastRun, typed } = given;
    const fields = { graph: toJson(given.graph) as JsonObject, lastRun, typed, updatedAt: Date.now() };
    const saved = await this.transact(async (desk) => {
      const isBehind = ((await desk.get("graphs", id))?.revision ?? revision) !== revision;
      const row = { ...fields, id: isBehind ? newId() : id, revision: revision + 1 };
      await desk.put("graphs", row.id, row);
      return row;
    });
    this.changed(saved.id);
    return saved;
  }

  async delete(id: string): Promise<void> {
    await this.transact((desk) => desk.put("graphs", id));
    this.changed(id);
  }
}
