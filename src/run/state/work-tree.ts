import type { CallAddress } from "../events/event-fields";
import { ROOT_WALK } from "../events/graph-events";
import type { CallAsked } from "../events/scope-events";
import { Agent, Cell } from "./agent";
import type { CallEnding, Caller, Scope } from "./scope";
import type { WalkRecord } from "./walks";
import { Attempt } from "./walks";

/** A run's agents and walks, the code in them, and which of it waits for which. `State` keeps it in step with the journal. */
export class WorkTree {
  readonly agents = new Map<string, Agent>();
  readonly walks = new Map<string, WalkRecord>();
  /** Every cell, and the attempts of nodes that have not ended well. */
  readonly scopes = new Map<string, Scope>();

  /** The agents that wait for nobody. */
  readonly movable = new Set<Agent>();
  /** The agents and tries that may have become able to move. The scheduler empties it as it looks at them. */
  readonly dirty = new Set<Agent | Attempt>();

  get questions(): CallAsked[] {
    return [...this.scopes.values()].flatMap((scope) => (scope.isOpen ? [...scope.unanswered] : []));
  }

  agent(id: string): Agent {
    return known(this.agents.get(id), `agent "${id}"`);
  }

  walk(id = ROOT_WALK): WalkRecord {
    return known(this.walks.get(id), `graph "${id}"`);
  }

  /** Gives a failed try's agent or graph to the same call of a later try. An agent that had failed goes on. */
  protected takeOver(from: CallAddress, to: CallAddress): void {
    const work = known(this.scope(from.scope).calls.get(from.call)?.work, "nested work");
    const caller = { scope: this.scope(to.scope), call: to.call };
    const effects = work.caller?.scope.record(work.caller.call).effects;
    work.caller = caller;
    Object.assign(caller.scope.record(to.call), { work, effects: effects?.slice() });
    if (work instanceof Agent && work.phase === "failed") {
      work.restart();
      this.place(work);
    }
    if (work.report) this.report(caller, work.report);
  }

  /** Tells the code that started some nested work how it ended. */
  protected report({ scope, call }: Caller, report?: CallEnding): void {
    if (!scope.isOpen) return;
    scope.record(call).report = report;
    scope.unblocked.push(call);
    this.park(scope, false);
  }

  protected park(scope: Scope, parked: boolean): void {
    if (scope instanceof Cell) {
      scope.agent.park(parked);
      this.place(scope.agent);
    } else if (scope instanceof Attempt) {
      scope.parked = parked;
      this.dirty.add(scope);
    }
  }

  /** Keeps `movable` and `dirty` in step with an agent's phase. */
  protected place(agent: Agent): void {
    if (agent.outcome || agent.phase === "supervising" || agent.phase === "waiting")
      this.movable.delete(agent);
    else this.movable.add(agent);
    this.dirty.add(agent);
  }

  protected callerOf(owner?: CallAddress): Caller | undefined {
    return owner && { scope: this.scope(owner.scope), call: owner.call };
  }

  protected scope(id: string): Scope {
    return known(this.scopes.get(id), `code "${id}"`);
  }

  protected attempt(id: string): Attempt {
    const scope = this.scopes.get(id);
    return known(scope instanceof Attempt ? scope : undefined, `firing "${id}"`);
  }
}

function known<T>(found: T | undefined, what: string): T {
  if (!found) throw new Error(`An event belongs to the unknown ${what}.`);
  return found;
}
