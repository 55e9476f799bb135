import { DEFAULT_LIMITS, depthLimit } from "../../contracts/limits";
import type { UserQuery } from "../../run/events/agent-events";
import type { Draft } from "../../run/events/events";
import type { GraphStarted } from "../../run/events/graph-events";
import { Cell } from "../../run/state/agent";
import type { Scope } from "../../run/state/scope";
import { callersFrom } from "../../run/state/scope";
import type { State } from "../../run/state/state";
import { Attempt } from "../../run/state/walks";

const MAX_GRAPH_NESTING = 32;
const MAX_NAME_LENGTH = 48;

/** What the first event of a nested agent says about its task. */
type AgentStart = Pick<UserQuery, "content" | "inputs" | "model" | "outputSchema" | "options">;

/**
 * The one way for a cell or a node to start agents and graphs inside its run. It keeps them within the run's limits,
 * and gives each an id. Those that are to start in one group of events must go through one `Nesting`.
 */
export class Nesting {
  /** For each name, how many have been given an id that is made from it. */
  readonly #copies = new Map<string, number>();
  /** In lower case, since ids become folders in an archive. */
  readonly #taken: Set<string>;
  #agents = 0;

  constructor(
    private readonly state: State,
    private readonly scope: Scope,
  ) {
    const siblings = scope instanceof Cell ? scope.agent.children : [];
    this.#taken = new Set(siblings.map(({ id }) => id.toLowerCase()));
  }

  /** The first events of some agents. Those of a cell are its agent's children. A name must not depend on timing, since seeds follow from it. */
  agents(call: number, starts: (AgentStart & { name: string })[]): Draft[] {
    const { state, scope } = this;
    this.#admit(starts.length);
    return starts.map(({ name, ...start }) => {
      const link =
        scope instanceof Cell ? { parentId: scope.agent.id, call } : { owner: { scope: scope.id, call } };
      const wanted = link.parentId
        ? `${link.parentId}.${safeName(name, MAX_NAME_LENGTH) || "agent"}`
        : safeName(name);
      return { type: "user_query", agentId: this.#freeId(wanted, state.agents), ...start, ...link };
    });
  }

  /** The first event of a walk. */
  graph(call: number, name: string, start: Pick<GraphStarted, "graph" | "inputs" | "isItem">): Draft[] {
    const { state, scope } = this;
    if (this.#graphsAround > MAX_GRAPH_NESTING)
      throw new Error(`Graphs may be nested ${MAX_GRAPH_NESTING} deep.`);
    const walk = this.#freeId(safeName(name), state.walks);
    return [{ type: "graph_started", walk, ...start, owner: { scope: scope.id, call } }];
  }

  #admit(count: number): void {
    const { settings, agents } = this.state;
    const cell = callersFrom({ scope: this.scope, call: 0 }).find(
      ({ scope }) => scope instanceof Cell,
    )?.scope;
    const maxDepth = cell instanceof Cell ? depthLimit(settings, cell.agent) : settings.maxDepth;
    if (this.scope.nestedDepth > maxDepth)
      throw new Error(
        `Agents may be nested ${maxDepth} deep, and this is the maximum depth. Do the work without another.`,
      );
    const limit = settings.limits.agents ?? DEFAULT_LIMITS.agents;
    const room = limit - agents.size - this.#agents;
    if (count > room) throw new Error(`The run's limit of ${limit} agents leaves room for ${room} more.`);
    this.#agents += count;
  }

  /** How many graphs the code is inside, up to the nearest agent. */
  get #graphsAround(): number {
    let count = 0;
    for (let walk = this.scope instanceof Attempt ? this.scope.walk : undefined; walk; walk = walk.parent)
      count++;
    return count;
  }

  /** The name itself if it is free, and otherwise `name-2`, `name-3` and so on. */
  #freeId(name: string, existing: ReadonlyMap<string, unknown>): string {
    let id = name;
    let copy = this.#copies.get(name) ?? 1;
    while (existing.has(id) || this.#taken.has(id.toLowerCase())) id = `${name}-${++copy}`;
    this.#copies.set(name, copy);
    this.#taken.add(id.toLowerCase());
    return id;
  }
}

/** A name that can be part of an id, and so of a path. */
function safeName(name: string, length = 4 * MAX_NAME_LENGTH): string {
  return name.slice(0, length).replace(/[^\p{L}\p{M}\p{N}_-]+/gu, "_");
}
