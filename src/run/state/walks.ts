import type { Json } from "../../base/json";
import type { GraphEnded } from "../events/graph-events";
import { type GraphStarted, type NodeFailed, type NodeStarted, ROOT_WALK } from "../events/graph-events";
import type { CallEnding, NestedWork } from "./scope";
import { type Caller, type Effect, noteEffect, Scope } from "./scope";

/** The code of the error that a `map` or a cell gets for a graph with a prompt that the model will not take. */
export const ITEM_FAILED = "ITEM_FAILED";

/** Whether a node's call of this name has a prompt. If a replay words the prompt anew, the recorded reply still stands. */
export function isPrompted(name: string): boolean {
  return name === "model" || name === "agent";
}

/** One try at a node's firing, from its start until it ends or fails. */
export class Attempt extends Scope {
  /** It waits for people or nested work, and has nothing else to do. */
  parked = false;
  /** The failed try that it follows. */
  earlier?: Attempt;
  failure?: NodeFailed;
  /** The run has been retried since this try failed. */
  retried = false;
  /** The run failed with `OUTCOME_UNKNOWN` about this try, and a person retried it. */
  mayRepeat = false;
  /** Set if the node is not repeatable. */
  effect?: Effect;

  constructor(
    readonly started: NodeStarted,
    readonly walk: WalkRecord,
  ) {
    super(started.id);
  }

  get isOpen(): boolean {
    return this.walk.attempts.has(this);
  }

  get partOf(): WalkRecord {
    return this.walk;
  }

  get nestedDepth(): number {
    return this.walk.caller?.scope.nestedDepth ?? 0;
  }

  protected comparesArgsOf(name: string): boolean {
    return !isPrompted(name);
  }

  override isInDoubt(call: { name: string; args: Json }): boolean {
    return !this.earlier?.mayRepeat && super.isInDoubt(call);
  }

  /** The try has ended, with this failure or else well. */
  end(failure?: NodeFailed): void {
    this.walk.attempts.delete(this);
    if (this.effect) this.effect.end = failure ? { error: { message: failure.error } } : {};
    if (!failure) return;
    Object.assign(this, { failure, retried: false, mayRepeat: false });
    this.walk.failed.set(failure.nodeId, this);
  }
}

/** What the journal says of one walk. Which of its nodes fire next is for the planner in `graph/` to say. */
export class WalkRecord implements NestedWork {
  readonly id: string;
  readonly attempts = new Set<Attempt>();
  /** Failed tries that no other has followed yet, by node. Their nested work is kept for a retry. */
  readonly failed = new Map<string, Attempt>();

  report?: CallEnding;

  constructor(
    readonly origin: GraphStarted,
    public caller?: Caller,
  ) {
    this.id = origin.walk ?? ROOT_WALK;
  }

  /** The walk that a node started this one from. */
  get parent(): WalkRecord | undefined {
    return this.caller?.scope instanceof Attempt ? this.caller.scope.walk : undefined;
  }

  /** Begins a try at a node's firing, which inherits the nested work of a failed one. */
  addAttempt(started: NodeStarted): Attempt {
    const attempt = new Attempt(started, this);
    attempt.earlier = this.failed.get(started.nodeId);
    for (const work of attempt.earlier?.nested ?? []) attempt.nested.push(work);
    if (started.sideEffect) attempt.effect = noteEffect({ intent: started }, this.caller);
    this.failed.delete(started.nodeId);
    this.attempts.add(attempt);
    return attempt;
  }

  end({ result, error, itemFailed }: GraphEnded): void {
    this.report =
      error === undefined
        ? { value: result }
        : { error: { message: error, ...(itemFailed && { code: ITEM_FAILED }) } };
    this.attempts.clear();
  }
}
