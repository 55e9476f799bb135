import { newId } from "../base/hash";
import type { JsonObject } from "../base/json";
import { toJson } from "../base/packing/packing";
import type { SavedGraph, Transact } from "./database/tables";

/** The graphs that are saved in a store, as `store.graphs`. */
export class Graphs {
  /** @internal */
  constructor(
    private readonly transact: Transact,
    private readonly changed: (id: string) => void,
  ) {}

  /** All of them, the most recently changed first. */
  async list(): Promise<SavedGraph[]> {
    const all = await this.transact((tables) => tables.list("graphs"));
    return all.map(([, saved]) => saved).sort((a, b) => b.updatedAt - a.updatedAt);
  }

  /** The graph with this id, if there is one. */
  get(id: string): Promise<SavedGraph | undefined> {
    return this.transact((tables) => tables.get("graphs", id));
  }

  /**
   * Saves a new graph, or a change to the `revision` that was read. If the store has a later one, as from
   * another tab, that stays, and this is saved under a new id.
   */
  async save(given: Partial<Omit<SavedGraph, "graph">> & { graph: object }): Promise<SavedGraph> {
    const { id = newId(), revision = 0, lastRun, typed } = given;
    const fields = { graph: toJson(given.graph) as JsonObject, lastRun, typed, updatedAt: Date.now() };
    const saved = await this.transact(async (tables) => {
      const isBehind = ((await tables.get("graphs", id))?.revision ?? revision) !== revision;
      const row = { ...fields, id: isBehind ? newId() : id, revision: revision + 1 };
      await tables.put("graphs", row.id, row);
      return row;
    });
    this.changed(saved.id);
    return saved;
  }

  /** Deletes a graph. Its runs stay. */
  async delete(id: string): Promise<void> {
    await this.transact((tables) => tables.delete("graphs", id));
    this.changed(id);
  }
}
