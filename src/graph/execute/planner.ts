import { RunFailure } from "../../base/errors";
import type { Draft, RunEvent } from "../../run/events/events";
import {
  type GraphEvent,
  type GraphStarted,
  ROOT_WALK,
  type UserMessage,
} from "../../run/events/graph-events";
import { isGraphEvent } from "../../run/events/guards";
import type { Compilation } from "../compile/compile";
import { failureOf } from "../format/problems";
import type { Firing } from "./firing";
import { Walk, type WalkListener } from "./walk";

/**
 * Reads a journal's graph events into its walks, and so knows which firings may run. It treats an old event like a new
 * one, which is why a graph needs no code of its own to be reloaded or rewound.
 */
export class Planner {
  readonly walks = new Map<string, Walk>();
  /** The firings that may run, or are running. */
  readonly firings = new Set<Firing>();
  /** Those among them that the driver has not been told of. */
  readonly fresh = new Set<Firing>();
  /** Each firing by the scope of each of its attempts. */
  readonly #byScope = new Map<string, Firing>();
  /** The skips and endings that follow from the events so far, and are not in the journal yet. */
  readonly #notices = new Set<Draft>();
  /** How many events it has read. */
  #read = 0;

  readonly #listener: WalkListener = {
    ready: (firing) => {
      this.firings.add(firing);
      this.fresh.add(firing);
    },
    gone: (firing) => {
      this.firings.delete(firing);
      this.fresh.delete(firing);
      for (const scope of firing.attempts) this.#byScope.delete(scope);
    },
    notice: (draft) => void this.#notices.add(draft),
  };

  constructor(private readonly compile: (graph: object) => Compilation) {}

  get notices(): Draft[] {
    return this.#notices.size > 0 ? [...this.#notices] : [];
  }

  firingOf(scope: string): Firing | undefined {
    return this.#byScope.get(scope);
  }

  /** Takes in the events that it has not seen, up to some number of them. Tells whether any are left. */
  follow(events: readonly RunEvent[], most = Infinity): boolean {
    for (const end = Math.min(events.length, this.#read + most); this.#read < end; this.#read++) {
      const event = events[this.#read] as RunEvent;
      if (isGraphEvent(event)) this.#apply(event);
    }
    return this.#read < events.length;
  }

  #apply(event: GraphEvent): void {
    const id = event.walk ?? ROOT_WALK;
    if (event.type === "graph_started") this.#begin(id, event);
    else if (event.type === "graph_ended") this.#end(id);
    else if (event.type === "user_message") this.#beginTurn(event);
    else if (event.type === "turn_ended") this.#recorded(({ type }) => type === event.type);
    else if (event.type === "node_skipped")
      this.#recorded(
        (notice) =>
          notice.type === event.type && notice.nodeId === event.nodeId && notice.walk === event.walk,
      );
    else {
      const walk = this.walks.get(id);
      // A node with side effects runs to its end, so its events may come after those that ended its nested walk.
      if (!walk && id !== ROOT_WALK) return;
      const node = walk?.graph.nodes.get(event.nodeId);
      const firing = node && walk?.firingOf(node);
      if (!walk || !firing) {
        const message = `Node "${event.nodeId}" fired in the record, but cannot now. Has a node type's list of ports changed?`;
        throw new RunFailure("REPLAY_DIVERGED", message);
      }
      if (event.type === "node_started") {
        firing.attempts.push(event.id);
        this.#byScope.set(event.id, firing);
      } else if (event.type !== "node_failed" && event.type !== "node_restarted") walk.end(firing, event);
    }
  }

  #begin(id: string, { graph: definition, inputs }: GraphStarted): void {
    const { graph, problems } = this.compile(definition);
    const failure = failureOf(problems);
    if (!graph) throw new RunFailure(failure?.code ?? "GRAPH_INVALID", failure?.message ?? "");
    this.walks.set(id, new Walk(id, graph, inputs, this.#listener));
  }

  #beginTurn({ content, attachments, carried }: UserMessage): void {
    const walk = this.walks.get(ROOT_WALK);
    if (carried)
      walk?.carry(
        [...this.firings].filter((firing) => firing.walk === walk),
        carried,
      );
    for (const firing of this.firings) this.#listener.gone(firing);
    walk?.beginTurn(Object.freeze({ role: "user", content, ...(attachments && { attachments }) }));
  }

  #end(id: string): void {
    const walk = this.walks.get(id);
    const endedWell = this.#recorded(
      (notice) => notice.type === "graph_ended" && (notice.walk ?? ROOT_WALK) === id,
    );
    // A walk that did not end by itself has failed or been cancelled, and leaves firings behind.
    if (!endedWell) for (const firing of this.firings) if (firing.walk === walk) this.#listener.gone(firing);
    if (id !== ROOT_WALK) this.walks.delete(id);
  }

  /** The journal now has a notice: removes it, and tells whether it was pending. */
  #recorded(matches: (notice: Draft) => boolean): boolean {
    for (const notice of this.#notices) if (matches(notice)) return this.#notices.delete(notice);
    return false;
  }
}
