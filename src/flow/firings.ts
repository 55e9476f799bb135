import type { Firing } from "../graph/firing";
import { routeOf } from "../graph/routing";
import { ITER_IN, ITER_OUT } from "../graph/structural";
import { Cell } from "../run/agent";
import { type FailureCode, messageOf, RunFailure } from "../run/errors";
import { failWalk, orphansOf } from "../run/orphans";
import { DEFAULT_MAX_HOPS } from "../run/settings";
import type { State } from "../run/state";
import type { Attempt } from "../run/walks";
import type { Host } from "./host";
import { NodeRun } from "./node-run";
import type { Task } from "./task";

/** What a graph's own faults are. Under a cell they reject its call, where any other failure ends the run. */
const GRAPH_FAULTS: readonly FailureCode[] = ["NODE_FAILED", "LOOP_STALLED", "MAX_HOPS_EXCEEDED"];

/** Carries out firings. A node's code stays alive here while it waits, from one task to the next. */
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
      if (type === ITER_IN || type === ITER_OUT) this.#turnLoop(firing, task);
      else await this.#fire(firing, task);
    } catch (error) {
      this.#drop(firing);
      if (!(error instanceof RunFailure) || !this.#contain(firing, task, error)) throw error;
    }
  }

  /** Ends the code of a firing whose walk has been ended, and tells whether it has. */
  dropIfUnwanted(firing: Firing): boolean {
    const { ended } = this.state.walk(firing.walk.id);
    if (ended) this.#drop(firing);
    return ended;
  }

  close(): void {
    for (const firing of this.#live.keys()) this.#drop(firing);
  }

  #turnLoop(firing: Firing, task: Task): void {
    const { node, place, stall, endedBy } = firing;
    this.#checkHops(firing);
    if (stall) {
      throw new RunFailure(
        "LOOP_STALLED",
        `The iterOut "${node.id}" cannot end iteration ${firing.step}. ${stall}`,
      );
    }
    if (node.type === ITER_IN) task.append([{ type: "iteration_started", ...place, route: routeOf(firing) }]);
    else task.append([{ type: "iteration_ended", ...place, endedBy, route: endedBy && routeOf(firing) }]);
  }

  async #fire(firing: Firing, task: Task): Promise<void> {
    const { node, place } = firing;
    const sideEffect = !node.type.repeatable || undefined;
    let run = this.#live.get(firing);
    if (!run) {
      const earlier = this.attemptOf(firing);
      this.#checkHops(firing);
      if (earlier && sideEffect && !earlier.retried) {
        const advice = "It is not marked repeatable, so it was not started again. Retry the run to start it.";
        throw new RunFailure(
          "OUTCOME_UNKNOWN",
          `Node "${node.id}" was cut off, and may or may not have taken effect. ${advice}`,
        );
      }
      if (!earlier) task.append([{ type: "node_started", ...place, sideEffect }]);
      else if (sideEffect) task.append([{ type: "node_restarted", ...place, scope: earlier.id }]);
      if (sideEffect) await task.commit();
      run = new NodeRun(this.host, task, firing, this.attemptOf(firing) as Attempt);
      this.#live.set(firing, run);
    }

    const end = await run.advance(task);
    if (!end) return;
    const { attempt } = run;
    const orphans = orphansOf(attempt);
    this.#drop(firing);
    if ("effects" in end) {
      task.append([
        ...orphans,
        {
          type: "node_ended",
          ...place,
          scope: attempt.id,
          ...end.effects,
          sideEffect,
          route: routeOf(firing),
        },
      ]);
      return;
    }
    const failure = failureOf(node.id, end.error);
    task.append([...orphans, { type: "node_failed", ...place, scope: attempt.id, error: failure.message }]);
    throw failure;
  }

  #checkHops({ hop, node }: Firing): void {
    const limit = this.state.settings.limits.maxHops ?? DEFAULT_MAX_HOPS;
    if (hop <= limit) return;
    const advice = "Give the cycle a way out, or raise limits.maxHops.";
    throw new RunFailure(
      "MAX_HOPS_EXCEEDED",
      `The walk passed its limit of ${limit} hops on the way to "${node.id}". ${advice}`,
    );
  }

  /** A fault in a graph that a cell called as a tool ends only that graph. */
  #contain(firing: Firing, task: Task, { code, message }: RunFailure): boolean {
    let walk = this.state.walk(firing.walk.id);
    while (walk.parent) walk = walk.parent;
    if (!(walk.owner instanceof Cell) || !GRAPH_FAULTS.includes(code)) return false;
    task.append(failWalk(walk, message));
    return true;
  }

  #drop(firing: Firing): void {
    this.#live.get(firing)?.close();
    this.#live.delete(firing);
  }
}

function failureOf(nodeId: string, error: unknown): RunFailure {
  const given = (error as { code?: unknown } | null)?.code;
  const keepsCode = error instanceof RunFailure || given === "LLM_FAILED" || given === "OUTCOME_UNKNOWN";
  const message = messageOf(error);
  const isWrite = error instanceof TypeError && /read.?only|not extensible|Cannot delete/.test(message);
  const advice = isWrite ? ". A node's inputs are frozen: copy a value to change it." : "";
  return new RunFailure(
    keepsCode ? (given as FailureCode) : "NODE_FAILED",
    `Node "${nodeId}" failed: ${message}${advice}`,
  );
}
