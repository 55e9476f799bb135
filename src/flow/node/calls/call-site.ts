import { toJson } from "../../../base/packing/packing";
import type { CallEnded } from "../../../run/events/scope-events";
import type { CodeCall, PlanMaker, WorkPlan } from "../../calls/call-plan";
import { pathOf } from "../../calls/call-plan";
import type { CallIdentity } from "./call-keys";
import { CallKeys } from "./call-keys";
import type { NodeCalls } from "./node-calls";

/** What makes and records a node's calls. */
export interface CallMaker {
  readonly calls: NodeCalls;
  call(made: Omit<CodeCall, "id"> & { path: string }, plan: PlanMaker): Promise<CallEnded>;
}

/**
 * A place in a node's code that calls are made from: its top, the inside of a tool, or a fork. Each numbers its own
 * calls, so "2.0" is the first call inside the third, however the calls around it were timed.
 */
export class CallSite {
  readonly #keys: CallKeys;
  #made = 0;

  constructor(
    private readonly maker: CallMaker,
    /** What its calls' paths begin with. */
    private readonly prefix = "",
    /** The call or the fork that it is inside. */
    outer?: CallIdentity,
    private readonly isInner?: boolean,
    /** Shared with its forks: whether all results so far have been those of a failed try. */
    private readonly retry = { followsRecord: true },
  ) {
    this.#keys = new CallKeys(outer);
  }

  /** Where the next call will be. */
  get next(): Pick<CodeCall, "id" | "path"> {
    return { id: this.#made, path: `${this.prefix}${this.#made}` };
  }

  /** The inside of a call. */
  inside(call: CodeCall): CallSite {
    return new CallSite(this.maker, `${pathOf(call)}.`, call as CallIdentity, true, {
      followsRecord: call.followsRecord === true,
    });
  }

  fork(): CallSite {
    return new CallSite(
      this.maker,
      `${this.prefix}${this.#made++}.`,
      this.#keys.next(""),
      this.isInner,
      this.retry,
    );
  }

  /** Runs a slice of sandboxed code. That is the node thinking, so the next call still counts as made after the last result. */
  slice(history: unknown, perform: WorkPlan["perform"]): Promise<CallEnded> {
    const identity = this.#keys.next("evaluate", null, history);
    const made = {
      name: "evaluate",
      args: null,
      ...identity,
      path: `${this.prefix}${this.#made++}`,
      isInner: this.isInner,
      isSlice: true,
    };
    return this.maker.call(made, () => ({ kind: "work", repeatable: true, perform }));
  }

  /** Makes a call, and throws its error. `unrecorded` is the rest of what it asks for, which `given` leaves out to keep the journal small. */
  async call(name: string, given: unknown, plan: PlanMaker, unrecorded?: unknown): Promise<CallEnded> {
    const args = toJson(given);
    const identity = this.#keys.next(name, args, unrecorded);
    const path = `${this.prefix}${this.#made++}`;
    const result = await this.maker.call(
      { name, args, ...identity, ...this.retry, path, isInner: this.isInner },
      plan,
    );
    this.#keys.answered(identity);
    this.retry.followsRecord &&= isFromFailedTry(result);
    if (!result.error) return result;
    const error = Object.assign(new Error(), result.error);
    this.maker.calls.retries.link(error, result);
    throw error;
  }
}

/** A reply that is taken from another run is `reused` too, but has its request's hash. */
export function isFromFailedTry({ reused, hash }: CallEnded): boolean {
  return reused === true && !hash;
}
