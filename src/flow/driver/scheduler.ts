import { effectsOf } from "../../agent/call-notes";
import { interruptions, nextMove, overtakenCells } from "../../agent/next-move";
import { Pacer } from "../../base/async";
import type { Firing } from "../../graph/execute/firing";
import type { Planner } from "../../graph/execute/planner";
import type { Draft, RunEvent } from "../../run/events/events";
import { isAgentEvent } from "../../run/events/guards";
import type { Journal } from "../../run/journal";
import { Agent } from "../../run/state/agent";
import { isNote } from "../../run/steering";
import { replOf } from "../agent/agent-repl";
import { CellTransition } from "../agent/cell-transition";
import { takeTurn } from "../agent/turn";
import type { Repl } from "../code/repl";
import type { DriveOptions } from "../flow-options";
import type { Host } from "../host";
import { plannerOf } from "../inspection";
import { Firings } from "../node/firings";
import type { Task } from "./task";

/** What moves in a run: an agent, or one firing of a node. */
export type Unit = Agent | Firing;

/** How far one call of `step` or `drive` takes a run. */
export interface Pace {
  /** One for a step, and no end of them for a drive. */
  rounds: number;
  eagerChildren: boolean;
  breakpoints?: DriveOptions["breakpoints"];
}

/**
 * Tells the driver which agents and firings can move, and moves them. It lasts from step to step, and holds their
 * sandboxes and their nodes' running code meanwhile.
 */
export class Scheduler {
  readonly #repls = new Map<Agent, Repl>();
  readonly #planner: Planner;
  readonly #firings: Firings;
  /** The firings and replies that the run has paused at. */
  readonly #brokenAt = new WeakSet<object>();

  constructor(
    readonly host: Host,
    private readonly journal: Journal,
  ) {
    this.#planner = plannerOf(host);
    this.#firings = new Firings(host, journal.state);
  }

  get isIdle(): boolean {
    return (
      this.journal.state.movable.size === 0 &&
      !this.#planner.firings.values().some((firing) => this.canMove(firing))
    );
  }

  /** Has the planner read a long journal, without freezing the page. */
  async catchUp(): Promise<void> {
    const pacer = new Pacer();
    while (this.#planner.follow(this.journal.events, 500)) await pacer.breathe();
  }

  /** Takes in new events, and gives those that follow from them. */
  followUps(): Draft[] {
    this.#planner.follow(this.journal.events);
    return this.#planner.notices;
  }

  ready(): Unit[] {
    this.takeDirty();
    return [...this.journal.state.movable, ...this.#planner.firings].filter((unit) => this.canMove(unit));
  }

  /** The units that may have become able to move since this was last asked. */
  takeDirty(): Unit[] {
    const { dirty } = this.journal.state;
    const { fresh } = this.#planner;
    if (dirty.size + fresh.size === 0) return [];
    const units: Unit[] = [...fresh];
    for (const one of dirty) {
      const unit = one instanceof Agent ? one : this.#planner.firingOf(one.id);
      if (unit) units.push(unit);
    }
    dirty.clear();
    fresh.clear();
    return units;
  }

  canMove(unit: Unit): boolean {
    if (unit instanceof Agent) return this.journal.state.movable.has(unit);
    return this.#planner.firings.has(unit) && !this.#firings.attemptOf(unit)?.parked;
  }

  /**
   * Which units go on as soon as they can, in a round that begins with these. A graph that is driven never
   * waits for a round to end. Eager sub-agents do not either, from the round after their root began to wait.
   */
  runsAhead(ready: Unit[], { rounds, eagerChildren }: Pace): (unit: Unit) => boolean {
    const { root } = this.journal.state;
    const isDriven = rounds > 1;
    const childrenRun = eagerChildren && ready.some((unit) => unit !== root);
    return (unit) => {
      if (!(unit instanceof Agent) || !root)
        return isDriven || (childrenRun && unit instanceof Agent && unit.parent !== undefined);
      return childrenRun && unit !== root;
    };
  }

  /** Whether the run pauses before this unit moves. It does so once. */
  breaksAt(unit: Unit, { breakpoints }: Pace): boolean {
    if (!breakpoints?.has(unit instanceof Agent ? unit.id : unit.node.id)) return false;
    const place =
      unit instanceof Agent
        ? unit.phase === "replied" && unit.events.at(-1)
        : unit.attempts.length === 0 && unit;
    if (!place || this.#brokenAt.has(place)) return false;
    this.#brokenAt.add(place);
    return true;
  }

  perform(unit: Unit, task: Task): Promise<void> | void {
    return unit instanceof Agent ? this.#move(unit, task) : this.#firings.perform(unit, task);
  }

  /** Whether these events, such as an injected cell, have made an agent's transition needless. A needless firing is ended here. */
  isOvertaken(unit: Unit, events: readonly RunEvent[]): boolean {
    if (!(unit instanceof Agent)) {
      this.#firings.endIfUnwanted(unit);
      return false;
    }
    const injected = events
      .filter((event) => event.injected && event.agentId === unit.id)
      .filter(isAgentEvent);
    return injected.some((event) => !isNote(event) || !unit.cell);
  }

  interruptions(reason: string): Draft[] {
    return interruptions(this.journal.state, reason);
  }

  /** Frees the sandboxes. Whoever goes on later gets them back by replay. */
  freeSandboxes(): void {
    for (const repl of this.#repls.values()) repl.close();
    this.#repls.clear();
  }

  /** For a run that has failed: ends all code that a retry can rebuild by replay. */
  suspend(): void {
    this.freeSandboxes();
    this.#firings.close({ keepsEffects: true });
  }

  /** Ends all code. */
  close(): void {
    this.freeSandboxes();
    this.#firings.close();
  }

  async #move(agent: Agent, task: Task): Promise<void> {
    // The model is told how the side effects of a cell that was cut off have ended, so they must have.
    const effects = agent.phase === "observed" ? overtakenCells(agent).flatMap(effectsOf) : [];
    if (effects.length > 0) await task.slots.without(task.driver.endOf(effects));
    const move = nextMove(this.journal.state, agent);
    if (move?.action) task.append([move.action]);
    if (move?.kind === "think") return takeTurn(this.host, task, agent);
    if (!agent.cell) return;
    const repl = this.#repls.get(agent) ?? replOf(agent, this.journal.state.files, this.host.runtime);
    this.#repls.set(agent, repl);
    await new CellTransition(this.host, task, repl, agent, agent.cell).run();
    if (!agent.outcome) return;
    repl.close();
    this.#repls.delete(agent);
  }
}
