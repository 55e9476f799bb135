import { effectsOf } from "../../agent/call-notes";
import { LAUNCH, launchResults, planLaunches } from "../../agent/launch";
import { type CellOutcome, observe, replyBehind } from "../../agent/observation";
import { sleep } from "../../base/async";
import { isObject } from "../../base/json";
import { faultInSchema, mismatch } from "../../base/threads/patterns";
import type { Draft } from "../../run/events/events";
import { orphansOf } from "../../run/orphans";
import type { Agent, Cell } from "../../run/state/agent";
import { QUERY, queriesOf } from "../../run/views/items";
import { offer, repliesAmong, repliesOf } from "../../run/views/paid-replies";
import { type Call, type Progress, sleepLimitMs, TIMER } from "../../sandbox/runtime";
import { Calls } from "../calls/calls";
import { planCall } from "../calls/tool-call";
import type { Repl } from "../code/repl";
import type { Task } from "../driver/task";
import type { Host } from "../host";

/** One transition of a cell: from its start or its last wait, to its end or its next wait for children or people. */
export class CellTransition {
  readonly #calls: Calls;
  readonly #launches: Call[] = [];
  readonly #timers = new Map<number, { call: Call; dueAt: number }>();
  /** The calls that have been seen to, by id. */
  readonly #begun = new Map<number, Call>();
  /** How long it has waited for timers alone since its last other call. */
  #sleptMs = 0;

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
    this.#collectChildren();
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

  /** On a resume, the children's results become the results of the calls that launched them. */
  #collectChildren(): void {
    const { task, cell, agent } = this;
    const results = [...launchResults(task.journal.state, cell.waitingOn)].filter(
      ([call]) => !cell.calls.get(call)?.ended,
    );
    task.append(
      results.map(([call, value]) => ({
        type: "call_ended",
        agentId: agent.id,
        scope: cell.id,
        call,
        value,
      })),
    );
  }

  #begin(calls: Call[], { withdrawn }: Progress): void {
    for (const id of withdrawn) this.#timers.delete(id);
    const fresh = calls.filter(({ id }) => !this.#begun.has(id) && this.repl.open.has(id));
    this.#noteQueries(fresh);
    for (const call of fresh) {
      this.#begun.set(call.id, call);
      if (this.cell.calls.get(call.id)?.ended) continue;
      if (call.name !== TIMER) this.#sleptMs = 0;
      if (call.name === LAUNCH) this.#launches.push(call);
      else if (call.name !== TIMER)
        this.#calls.begin(call, () => planCall(this.host, this.task.journal, this.cell, call));
      else this.#timers.set(call.id, { call, dueAt: Date.now() + Number(call.args) });
    }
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
    const { repl } = this;
    while (!repl.isBehind) {
      if (this.#calls.working) await this.#wait();
      else if (this.#calls.hasLeftOpen) return false;
      else if (this.#launches.length > 0) {
        if (await this.#launch(output)) return false;
      } else if (this.#calls.waiting) {
        this.#calls.park();
        return false;
      } else if (!(await this.#sleep())) {
        repl.close();
        await this.#finish({ kind: "stopped", cause: this.#timers.size > 0 ? "sleep" : "broken" }, output);
        return false;
      }
    }
    return true;
  }

  /** Waits for a call, or for a timer if one is due first. */
  async #wait(): Promise<void> {
    const timer = this.#nextTimer();
    const alarm = timer && setTimeout(() => this.#calls.wake(), timer.dueAt - Date.now());
    await this.task.slots.without(this.#calls.changed()).finally(() => clearTimeout(alarm));
    if (timer && timer.dueAt <= Date.now()) this.#fire(timer.call);
  }

  /** Waits for the next timer. Gives false if none is due before the cell has slept too long. */
  async #sleep(): Promise<boolean> {
    const { task } = this;
    const timer = this.#nextTimer();
    if (!timer) return false;
    const ms = Math.max(1, timer.dueAt - Date.now());
    this.#sleptMs += ms;
    if (this.#sleptMs > sleepLimitMs(task.journal.state.settings.cellTimeoutMs)) return false;
    await task.slots.without(sleep(ms, task.signal));
    this.#fire(timer.call);
    return true;
  }

  #nextTimer(): { call: Call; dueAt: number } | undefined {
    const timers = [...this.#timers.values()];
    return timers.reduce((next, timer) => (next && next.dueAt <= timer.dueAt ? next : timer), timers[0]);
  }

  #fire(timer: Call): void {
    this.#timers.delete(timer.id);
    this.task.append(this.#calls.ended(timer, {}));
  }

  /** Starts the children and gives true, or settles a launch that starts none, or finds other things to do first. */
  async #launch(output: string): Promise<boolean> {
    const { task, agent, cell } = this;
    const schemaFaults = await faultsInSchemas(this.#launches);
    if (this.#calls.working || this.repl.isBehind) return false;
    const plan = planLaunches(task.journal.state, agent, this.#launches, {
      models: [...this.host.models.keys()],
      schemaFaults,
    });
    if ("settled" in plan) {
      this.#launches.splice(this.#launches.indexOf(plan.settled), 1);
      task.append(this.#calls.ended(plan.settled, plan.outcome));
      return false;
    }
    const waitingOn = plan.children.map(({ agentId }) => agentId);
    const wait: Draft = {
      type: "supervising_output",
      agentId: agent.id,
      output,
      waitingOn,
      resumedFrom: cell.waitingOn,
    };
    this.#calls.detach([
      ...this.#launches.flatMap((call) => this.#calls.started(call, { nested: true })),
      ...plan.children,
      wait,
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
    if (ending.kind === "done" && schema) outcome.mismatch = await mismatch(schema, ending.value);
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
    this.#calls.detach([...offer(spare), observation]);
    this.repl.fileCheckpoint();
  }
}

/** What is wrong with each output schema in some launches, by its JSON. */
async function faultsInSchemas(launches: Call[]): Promise<Map<string, string | undefined>> {
  const specs = launches.flatMap(({ args }) => (Array.isArray(args) ? args : [])).filter(isObject);
  const schemas = new Set(
    specs.flatMap(({ output_schema }) => (isObject(output_schema) ? [JSON.stringify(output_schema)] : [])),
  );
  const check = async (json: string) => [json, await faultInSchema(JSON.parse(json))] as const;
  return new Map(await Promise.all(Array.from(schemas, check)));
}
