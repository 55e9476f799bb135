import { RunFailure } from "../../base/errors";
import type { Draft, RunEvent } from "../../run/events/events";
import { unhandled } from "../../run/events/events";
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
    switch (event.type) {
      case "graph_started":
        this.#begin(id, event);
        break;
      case "graph_ended":
        this.#end(id);
        break;
      case "user_message":
        this.#beginTurn(event);
        break;
      case "turn_ended":
        this.#recorded(({ type }) => type === event.type);
        break;
      case "node_skipped":
        this.#recorded(
          (notice) =>
            notice.type === event.type && notice.nodeId === event.nodeId && notice.walk === event.walk,
        );
        break;
      case "node_started": {
        const firing = this.#firingIn(id, event.nodeId);
        firing?.attempts.push(event.id);
        if (firing) this.#byScope.set(event.id, firing);
        break;
      }
      case "node_ended":
      case "iteration_started":
      case "iteration_ended": {
        const firing = this.#firingIn(id, event.nodeId);
        if (firing) this.walks.get(id)?.end(firing, event);
        break;
      }
      case "node_failed":
      case "node_restarted":
        // The firing stays as it is, for another try.
        break;
      default:
        unhandled(event);
    }
  }

  /** Gives nothing if the walk has been ended, as it may be while one of its nodes with side effects is seen through. */
  #firingIn(walkId: string, nodeId: string): Firing | undefined {
    const walk = this.walks.get(walkId);
    if (!walk && walkId !== ROOT_WALK) return undefined;
    const node = walk?.graph.nodes.get(nodeId);
    const firing = node && walk?.firingOf(node);
    if (firing) return firing;
    throw new RunFailure(
      "REPLAY_DIVERGED",
      `Node "${nodeId}" fired in the record, but cannot now. Has a node type's list of ports changed?`,
    );
  }

  #begin(id: string, { graph: definition, inputs }: GraphStarted): void {
    const { graph, problems } = this.compile(definition);
    const failure = failureOf(problems);
    if (!graph) throw new RunFailure(failure?.code ?? "GRAPH_INVALID", failure?.message ?? "");
    this.walks.set(id, new Walk(id, graph, inputs, this.#listener));
  }

  #beginTurn({ content, attachments, carried, summarised }: UserMessage): void {
    const walk = this.walks.get(ROOT_WALK);
    if (carried)
      walk?.carry(
        [...this.firings].filter((firing) => firing.walk === walk),
        carried,
        summarised,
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
