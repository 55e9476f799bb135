import { effectsOf } from "../../agent/call-notes";
import { type CellOutcome, observe, replyBehind } from "../../agent/observation";

import { schemaMismatch } from "../../base/threads/schema-check";
import { orphansOf } from "../../run/orphans";
import type { Agent, Cell } from "../../run/state/agent";
import { QUERY, queriesOf } from "../../run/views/items";
import { offerReplies, repliesAmong, repliesOf } from "../../run/views/paid-replies";
import { type Call, type Progress, TIMER } from "../../sandbox/runtime";
import { findBuiltin } from "../builtins/table";
import type { CallPlan } from "../calls/call-plan";
import { Calls } from "../calls/calls";
import { planTool } from "../calls/tool-plan";
import type { Repl } from "../code/repl";
import type { Task } from "../driver/task";
import type { Host } from "../host";

/** One transition of a cell: from its start or its last wait, to its end or its next wait for children or people. */
export class CellTransition {
  readonly #calls: Calls;
  /** The calls that have been seen to, by id. */
  readonly #begun = new Map<number, Call>();

  constructor(
    private readonly host: Host,
    private readonly task: Task,
    private readonly repl: Repl,
    private readonly agent: Agent,
    private readonly cell: Cell,
  ) {
    this.#calls = new Calls(cell, agent.id);
    this.#calls.attach(task);
  }

  async run(): Promise<void> {
    const { task, repl, agent, cell } = this;
    const { flaw } = replyBehind(agent) ?? {};
    if (flaw && flaw !== "extra_code_block")
      return this.#end({ ending: { kind: "unrun" }, output: "", unread: [] });

    for (let first = true; ; first = false) {
      const progress = await repl.advance(task.journal.state.settings, task.signal);
      const { ending, output, clock, browser } = progress;
      const ofCell = { agentId: agent.id, scope: cell.id };
      if (clock.length > 0) task.append([{ type: "clock_read", ...ofCell, readings: clock }]);
      if (browser) task.append([{ type: "browser_read", ...ofCell, answers: browser }]);
      if (ending) return this.#finish(ending, output);
      this.#begin(first ? [...repl.open.values()] : progress.calls, progress);
      if (!(await this.#nextResult(output))) return;
    }
  }

  #begin(calls: Call[], { withdrawn }: Progress): void {
    for (const id of withdrawn) this.#calls.clearTimer(id);
    const fresh = calls.filter(({ id }) => !this.#begun.has(id) && this.repl.open.has(id));
    this.#noteQueries(fresh);
    for (const call of fresh) {
      this.#begun.set(call.id, call);
      if (!this.cell.calls.get(call.id)?.ended) this.#calls.begin(call, () => this.#plan(call));
    }
  }

  #plan(call: Call): CallPlan | Promise<CallPlan> {
    const { host, task, agent, cell } = this;
    const nameOf = (): string => `${agent.id}-${call.name}-${cell.number}-${call.id}`;
    const plan = findBuiltin("agents", call.name, cell.offer.defaultTools)?.plan ?? planTool;
    return plan({ host, journal: task.journal, scope: cell, id: agent.id, agent, nameOf }, call);
  }

  /** A query is in the journal only once it has a slot, so the size of a batch is recorded ahead. */
  #noteQueries(fresh: Call[]): void {
    const { task, agent, cell, repl } = this;
    if (fresh.filter(({ name }) => name === QUERY).length < 2) return;
    const unstarted = [...repl.open.values()].filter(
      ({ id, name }) => name === QUERY && !cell.calls.get(id)?.started,
    );
    const count = queriesOf(cell).length + unstarted.length;
    if (count > cell.queries)
      task.append([{ type: "queries_made", agentId: agent.id, scope: cell.id, count }]);
  }

  /** Waits until the cell has a new result. Gives false if the transition has ended instead. */
  async #nextResult(output: string): Promise<boolean> {
    const calls = this.#calls;
    while (!this.repl.isBehind) {
      if (!calls.working) {
        if (calls.hasLeftOpen) return false;
        if (calls.hasLaunches) return !this.#launch(output);
        if (calls.waiting) {
          calls.park();
          return false;
        }
      }
      await this.task.slots.without(calls.changed());
    }
    return true;
  }

  /** Starts the sub-agents that the cell has asked for, and has it wait for them. Gives false if a call was refused instead. */
  #launch(output: string): boolean {
    const { agent, cell } = this;
    const starts = this.#calls.launch();
    const waitingOn = starts.flatMap((draft) => (draft.type === "user_query" ? draft.agentId : []));
    if (waitingOn.length === 0) return false;
    this.#calls.detach([
      ...starts,
      { type: "supervising_output", agentId: agent.id, output, waitingOn, resumedFrom: cell.waitingOn },
    ]);
    return true;
  }

  /** Ends the cell, once the side effects and the paid calls that it leaves under way have ended too. */
  async #finish(ending: NonNullable<Progress["ending"]>, output: string): Promise<void> {
    const { task, cell, repl } = this;
    const isStopped = ending.kind === "stopped";
    const unread = isStopped
      ? [...this.#begun.values()].filter(({ id, name }) => name !== TIMER && !cell.calls.get(id)?.ended)
      : [...repl.open.values()];
    this.#calls.close(isStopped || ending.kind === "threw");
    task.append(orphansOf(cell));
    while (this.#calls.isUnderWay) await task.slots.without(this.#calls.changed());
    if (cell.nested.length > 0) await task.slots.without(task.driver.endOf(effectsOf(cell)));

    const outcome: CellOutcome = { ending, output, unread };
    const schema = this.agent.origin.outputSchema;
    if (ending.kind === "done" && schema) outcome.mismatch = await schemaMismatch(schema, ending.value);
    this.#end(outcome);
  }

  #end(outcome: CellOutcome): void {
    const { host, task, agent, cell } = this;
    const { settings } = task.journal.state;
    const observation = observe(settings, agent, cell, outcome, (report) =>
      host.prompts.formatExecOutput(report),
    );
    // Replies that the code never got, or lost in a rollback, are not bought again when it asks anew.
    const spare =
      outcome.ending.kind === "stopped"
        ? repliesOf(task.journal, cell)
        : repliesAmong(
            task.journal,
            outcome.unread.flatMap(({ id }) => cell.calls.get(id)?.ended ?? []),
          );
    this.#calls.detach([...offerReplies(spare), observation]);
    this.repl.saveCheckpoint();
  }
}
