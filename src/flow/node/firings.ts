import { type FailureCode, messageOf, RunFailure } from "../../base/errors";
import { DEFAULT_LIMITS } from "../../contracts/limits";
import { isItemFault } from "../../contracts/model-faults";
import type { Firing } from "../../graph/execute/firing";
import { ITER_IN, ITER_OUT } from "../../graph/format/structural";
import type { NodeEffects, NodeFailed, Routing } from "../../run/events/graph-events";
import { failWalk, orphansOf } from "../../run/orphans";
import { Cell } from "../../run/state/agent";
import type { State } from "../../run/state/state";
import type { Attempt, WalkRecord } from "../../run/state/walks";
import { UNKNOWN } from "../calls/call-plan";
import { afterIntent, mayHaveBegun } from "../calls/side-effects";
import { type Task, UNWANTED } from "../driver/task";
import type { Host } from "../host";
import { NodeRun } from "./node-run";
import { route } from "./pick-route";

/** The failures that are a graph's own. Under a cell they reject its call, where any other failure ends the run. */
const GRAPH_FAILURES: readonly FailureCode[] = [
  "NODE_FAILED",
  "LOOP_STALLED",
  "MAX_HOPS_EXCEEDED",
  "EDGE_CONDITION_ERROR",
  "AUTHOR_FAIL",
  "TOOL_FAILED",
  "OUTPUT_WRITE_FAILED",
];

/** Runs nodes, and records how each try ends. A node's code stays alive here while it waits, from one task to the next. */
export class Firings {
  readonly #live = new Map<Firing, NodeRun>();

  constructor(
    private readonly host: Host,
    private readonly state: State,
  ) {}

  /** The firing's try that has begun and not failed. */
  attemptOf({ attempts }: Firing): Attempt | undefined {
    const attempt = this.state.scopes.get(attempts.at(-1) ?? "") as Attempt | undefined;
    return attempt?.isOpen ? attempt : undefined;
  }

  async perform(firing: Firing, task: Task): Promise<void> {
    try {
      const { type } = firing.node;
      if (type === ITER_IN || type === ITER_OUT) await this.#turnLoop(firing, task);
      else await this.#fire(firing, task);
    } catch (error) {
      if (!(error instanceof RunFailure) || !this.#contain(firing, task, error)) throw error;
    }
  }

  /** Ends the code of a firing whose walk has been ended. Its side effects, or itself if it is one, are seen through. */
  endIfUnwanted(firing: Firing): void {
    if (firing.node.type.repeatable && this.state.walk(firing.walk.id).report)
      this.#live.get(firing)?.fail(UNWANTED);
  }

  /** Ends the nodes' code. That of a node which is not repeatable cannot be rebuilt by a replay, and may be kept. */
  close({ keepsEffects = false } = {}): void {
    for (const [firing, run] of this.#live)
      if (!keepsEffects || firing.node.type.repeatable || !run.canOutlastHalt) this.#drop(firing);
  }

  /** An `iterIn` or an `iterOut` has no code. The planner has decided what it does, and that is recorded here. */
  async #turnLoop(firing: Firing, task: Task): Promise<void> {
    const { node, stall, endedBy } = firing;
    this.#checkHops(firing);
    if (stall) {
      throw new RunFailure(
        "LOOP_STALLED",
        `The iterOut "${node.id}" cannot end iteration ${firing.step}. ${stall}`,
      );
    }
    const isOpening = node.type === ITER_IN;
    const routes = (isOpening || endedBy) && node.routes.length > 0;
    const outputs = routes ? (isOpening ? firing.inputs : firing.finals) : undefined;
    const routing = outputs && (await route(this.host, task.journal, firing, { outputs }));
    const draft = isOpening
      ? firing.draft("iteration_started")
      : firing.draft("iteration_ended", { endedBy, incomplete: shortfallOfLoop(firing) });
    task.append([Object.assign(draft, routing)]);
  }

  async #fire(firing: Firing, task: Task): Promise<void> {
    const last = this.state.scopes.get(firing.attempts.at(-1) ?? "") as Attempt | undefined;
    // The page closed while the run was winding down after this failure, which nobody has seen yet.
    if (last?.failure && !last.retried)
      throw new RunFailure(last.failure.code ?? "NODE_FAILED", last.failure.error, { about: last.id });
    const finished = this.#finishedBefore(firing);
    if (finished) {
      if (!last?.isOpen) task.append([firing.draft("node_started")]);
      return this.#end(firing, this.attemptOf(firing) as Attempt, task, finished);
    }
    const isNew = !this.#live.has(firing);
    if (isNew) this.#declare(firing, task, last);
    const attempt = this.attemptOf(firing) as Attempt;
    if (firing.node.type.repeatable) return this.#advance(firing, attempt, task);

    const start = (): Promise<void> =>
      afterIntent(attempt.started, task.driver, task.signal, async () => {
        if (attempt.isOpen) await this.#advance(firing, attempt, task);
      });
    return task.driver.seeThrough(isNew ? start() : this.#advance(firing, attempt, task), attempt.started);
  }

  /** Records that the node's code is about to run from its start. Throws if it is not repeatable and may have run before. */
  #declare(firing: Firing, task: Task, last?: Attempt): void {
    const { node } = firing;
    const sideEffect = !node.type.repeatable || undefined;
    this.#checkHops(firing);
    // A node that has thrown by itself has failed. One whose call failed was cut off, perhaps after it had its effect.
    const { code = "NODE_FAILED", redo = [] } = last?.failure ?? {};
    const hasThrown = last?.failure && code === "NODE_FAILED" && redo.length === 0;
    if (sideEffect && last && !hasThrown && !last.mayRepeat && mayHaveBegun(last.started)) {
      const advice = "It is not marked repeatable, so it was not started again. Retry the run to start it.";
      const message = `Node "${node.id}" was cut off, and may or may not have taken effect. ${advice}`;
      throw new RunFailure("OUTCOME_UNKNOWN", message, { about: last.id });
    }
    if (!last?.isOpen)
      task.append([
        firing.draft("node_started", { sideEffect, converses: ownsConversation(firing) || undefined }),
      ]);
    else if (sideEffect) task.append([firing.draft("node_restarted", { scope: last.id })]);
  }

  async #advance(firing: Firing, attempt: Attempt, task: Task): Promise<void> {
    const run = this.#live.get(firing) ?? new NodeRun(this.host, task, firing, attempt);
    this.#live.set(firing, run);
    const end = await run.advance(task).catch((error) => {
      this.#drop(firing, run);
      throw error;
    });
    if (!end && attempt.isOpen) return;
    this.#drop(firing, run);
    if (!end || (!attempt.isOpen && firing.node.type.repeatable)) return;
    if ("effects" in end) return this.#end(firing, attempt, task, end.effects, end.routing);
    const { redo, warning } = run.calls.retries.toRedo(end.error);
    // However the code has worded it, the person must know that a retry starts this call again.
    const unknown = redo
      .map((call) => attempt.calls.get(call)?.ended?.error)
      .find((error) => error?.code === UNKNOWN);
    throw this.#fail(firing, attempt, task, unknown ? retryRepeats(unknown) : end.error, { redo }, warning);
  }

  /** What the node's code gave in a try that failed only in its routing. */
  #finishedBefore({ attempts }: Firing): NodeEffects | undefined {
    return attempts.map((id) => (this.state.scopes.get(id) as Attempt).failure?.effects).find(Boolean);
  }

  async #end(
    firing: Firing,
    attempt: Attempt,
    task: Task,
    effects: NodeEffects,
    chosen?: Routing,
  ): Promise<void> {
    const { node } = firing;
    try {
      const routes = node.routes.length > 0 && !effects.handover && !effects.stop;
      const routing = routes && (chosen ?? (await route(this.host, task.journal, firing, effects)));
      const ended = firing.draft("node_ended", {
        scope: attempt.id,
        sideEffect: !node.type.repeatable || undefined,
        byToken: firing.hop > 0 || undefined,
      });
      task.append(orphansOf(attempt).concat(Object.assign(ended, effects, routing)));
    } catch (error) {
      throw this.#fail(firing, attempt, task, error, { effects });
    }
  }

  /** Its nested work is left as it is, for a retry to take over. */
  #fail(
    firing: Firing,
    { id: scope }: Attempt,
    task: Task,
    error: unknown,
    kept: Pick<NodeFailed, "redo" | "effects">,
    warning?: string,
  ): RunFailure {
    const failure = nodeFailure(firing.node.id, scope, error);
    if (warning) failure.message += `\n${warning}`;
    task.append([
      firing.draft("node_failed", { scope, error: failure.message, code: failure.code, ...kept }),
    ]);
    return failure;
  }

  #checkHops({ hop, node }: Firing): void {
    const limit = this.state.settings.limits.maxHops ?? DEFAULT_LIMITS.maxHops;
    if (hop <= limit) return;
    const advice = "Give the cycle a way out, or raise limits.maxHops.";
    throw new RunFailure(
      "MAX_HOPS_EXCEEDED",
      `The walk passed its limit of ${limit} hops on the way to "${node.id}". ${advice}`,
    );
  }

  /**
   * Ends only the walk that a failure belongs to, where the run can go on without it, and tells whether it has. That
   * is so for a prompt that the model will not take in an item of a `map`, and for any fault of a graph that a cell called.
   */
  #contain(firing: Firing, task: Task, { code, message, fault }: RunFailure): boolean {
    const itemFailed = isItemFault(fault) || undefined;
    for (let walk: WalkRecord | undefined = this.state.walk(firing.walk.id); walk; walk = walk.parent) {
      if (walk.report) return true;
      const isTool = walk.caller?.scope instanceof Cell;
      if (!(itemFailed ? isTool || walk.origin.isItem : isTool && GRAPH_FAILURES.includes(code))) continue;
      task.append(failWalk(walk, message, itemFailed));
      return true;
    }
    return false;
  }

  /** A task names its own `run`, since a retry may have begun another by the time that a stopped task ends. */
  #drop(firing: Firing, run: NodeRun | undefined = this.#live.get(firing)): void {
    run?.close();
    if (this.#live.get(firing) === run) this.#live.delete(firing);
  }
}

/** A graph with no `entry` has no node to give a next turn to. */
function ownsConversation({ node, walk }: Firing): boolean {
  if (!node.type.converses || walk.id || node.loop) return false;
  return node.role?.mode === "conversation" && Boolean(walk.graph.definition.entry);
}

/** A loop that waits for its `stop` has not finished if a budget that nobody chose ends it first. */
function shortfallOfLoop({ node, vertex, endedBy }: Firing): string[] | undefined {
  const { loop } = vertex.level;
  const hasStop = node.incoming.some(({ targetHandle }) => targetHandle === "stop");
  if (endedBy !== "budget" || !hasStop || !loop?.hasDefaultBudget) return undefined;
  return [`The loop was ended after ${loop.budget} iterations, before its stop came. Set a step_budget.`];
}

function retryRepeats({ message }: { message: string }): RunFailure {
  return new RunFailure(UNKNOWN, `${message} Retry the run to start it.`);
}

function nodeFailure(nodeId: string, about: string, error: unknown): RunFailure {
  const { code: given, fault, missingModel }: Partial<RunFailure> = Object(error);
  const keepsCode = error instanceof RunFailure || given === "LLM_FAILED" || given === "OUTCOME_UNKNOWN";
  const message = messageOf(error);
  const isWrite = error instanceof TypeError && /read.?only|not extensible|Cannot delete/.test(message);
  const advice = isWrite ? ". A node's inputs are frozen: copy a value to change it." : "";
  return new RunFailure(
    keepsCode ? (given as FailureCode) : "NODE_FAILED",
    `Node "${nodeId}" failed: ${message}${advice}`,
    { about, fault, missingModel },
  );
}
