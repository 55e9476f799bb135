import type { Json } from "../../base/json";
import { type GraphStarted, type NodeFailed, type NodeStarted, ROOT_WALK } from "../events/graph-events";
import type { Cell } from "./agent";
import { type Caller, type CallRecord, type Effect, Scope } from "./scope";

/** The code of the error that a `map` or a cell gets for a graph with a prompt that the model will not take. */
export const ITEM_FAILED = "ITEM_FAILED";

/** Whether a node's call of this name has a prompt. Its reply stands although the code would now word that otherwise. */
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

  protected comparesArgsOf(name: string): boolean {
    return !isPrompted(name);
  }

  override isInDoubt(call: { name: string; args: Json }): boolean {
    return !this.earlier?.mayRepeat && super.isInDoubt(call);
  }

  close(): void {
    this.walk.attempts.delete(this);
  }
}

/** What a journal says of one walk, short of planning it. */
export class WalkRecord {
  readonly id: string;
  readonly attempts = new Set<Attempt>();
  /** Failed tries that no other has followed yet, by node. Their nested work is kept for a retry. */
  readonly failed = new Map<string, Attempt>();
  ended = false;
  /** How it has ended. */
  report?: CallRecord["report"];

  constructor(
    readonly origin: GraphStarted,
    /** The call that started it, or that took it over in a retry. */
    public caller: Caller | undefined,
    /** The depth of the agents that its nodes start. */
    readonly depth: number,
  ) {
    this.id = origin.walk ?? ROOT_WALK;
  }

  /** The walk that a node started this one from. */
  get parent(): WalkRecord | undefined {
    return this.caller?.scope instanceof Attempt ? this.caller.scope.walk : undefined;
  }
}

/** A call, the call that started the agent or graph that made it, and so on up to the root. */
export function* callersFrom(first?: Caller): Generator<Caller> {
  for (let caller = first; caller; ) {
    yield caller;
    const { scope } = caller;
    caller = (scope instanceof Attempt ? scope.walk : (scope as Cell).agent).caller;
  }
}
