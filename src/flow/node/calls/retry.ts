// The rule for a retry of a node: what succeeded stands, and what failed is made again. `RetryTracker` applies it when a try
// fails, and `EarlierTries` hands the results that stand to the next one.

import { sameJson } from "../../../base/json";
import type { CallEnded } from "../../../run/events/scope-events";
import type { CallRecord } from "../../../run/state/scope";
import { type Attempt, isPrompted, WalkRecord } from "../../../run/state/walks";
import { type CallOutcome, type CodeCall, pathOf, UNKNOWN, unknownOutcome } from "../../calls/call-plan";
import { requestIn } from "./call-keys";

/** Follows what a node's code does with its results, to tell which calls a retry must make again. */
export class RetryTracker {
  #lastHanded?: number;
  #lastMade = -1;
  /** For each failed call, the last one that had been made when the code was handed its error. */
  readonly #lastMadeAt = new Map<number, number>();
  /** For each call, the one whose result the code had last been handed when it made it. */
  readonly #madeAfter = new Map<number, number | undefined>();
  /** The result behind each error that a call rejected with, or that the code raised over a reply. */
  readonly #sources = new Map<unknown, CallEnded>();
  /** What the code inside a call threw, which may have come from an inner call. */
  readonly #thrownInside = new Map<number, unknown>();
  readonly #accepted = new Set<CallEnded | undefined>();

  constructor(private readonly attempt: Attempt) {}

  made(call: number): void {
    this.#madeAfter.set(call, this.#lastHanded);
    this.#lastMade = call;
  }

  handed({ call, error }: CallEnded): void {
    this.#lastHanded = call;
    if (error) this.#lastMadeAt.set(call, this.#lastMade);
  }

  link(error: Error, result: CallEnded): void {
    this.#sources.set(error, result);
  }

  threwInside(call: number, error: unknown): void {
    this.#thrownInside.set(call, error);
  }

  /** The failure of a slice is the code's own, and not that of a call. */
  ignore(result: CallEnded): void {
    this.#accepted.add(result);
  }

  accept(error: unknown): void {
    this.#accepted.add(this.#sources.get(error));
  }

  /**
   * The calls to make again, now that the node has failed with this error. A failure that the code has dealt with
   * stands, or the retry could go another way and do the same thing twice. Say a card is declined, the bank is charged
   * in its place, and then a model call fails: the card must not be tried again.
   */
  toRedo(error: unknown): { redo: number[]; warning?: string } {
    const culprits = this.#behind(error);
    const ledToEffects = this.#ledToEffects();
    const madeGood = this.#madeGood();
    const failed = this.attempt.results.filter(
      (result) =>
        result.error &&
        result.error.code !== UNKNOWN &&
        !this.#accepted.has(result) &&
        !madeGood.has(result.call),
    );
    const suspects = [
      ...culprits,
      ...failed.filter(({ call, reused }) => !reused && !ledToEffects.has(call)),
    ];
    // With no other suspect, the retry would only fail alike, so the failures that were dealt with are made again too.
    const retracted = suspects.length > 0 ? [] : failed;
    const redo = new Set([...suspects, ...retracted].map(({ call }) => call));
    for (const call of redo)
      for (const inner of this.#behind(this.#thrownInside.get(call))) redo.add(inner.call);
    const risky = retracted.find(({ call }) => ledToEffects.has(call));
    const name = risky && this.attempt.calls.get(risky.call)?.started?.name;
    const warning = `A retry calls ${name} again, although the node went on from its failure to a side effect.`;
    return { redo: [...redo], warning: risky && warning };
  }

  /** The results that an error, or any of its causes, came from. */
  #behind(error: unknown): CallEnded[] {
    const chain = new Set([error]);
    for (const link of chain) {
      if (link instanceof Error) chain.add(link.cause);
      if (link instanceof AggregateError) for (const part of link.errors) chain.add(part);
    }
    return [...chain].flatMap((link) => this.#sources.get(link) ?? []);
  }

  /** The calls that the code itself made again once it had their result, and that then succeeded. */
  #madeGood(): Set<number> {
    const { calls, results } = this.attempt;
    const requestOf = (call: number): string => requestIn(calls.get(call)?.started?.key ?? "");
    const succeeded = results.filter(({ error }) => !error).map(({ call }) => call);
    // Calls are numbered as they are made, so each request keeps its last success.
    const lastSuccess = new Map(succeeded.sort((a, b) => a - b).map((call) => [requestOf(call), call]));
    const found = this.#lastMadeAt
      .entries()
      .filter(([call, lastMade]) => (lastSuccess.get(requestOf(call)) ?? -1) > lastMade);
    return new Set(found.map(([call]) => call));
  }

  /** The calls whose results the code had, directly or through other calls, before it went on to a side effect. */
  #ledToEffects(): Set<number> {
    const found = new Set<number>();
    for (const [id, { effects }] of this.attempt.calls) {
      if (!effects) continue;
      for (let at = this.#madeAfter.get(id); at !== undefined && !found.has(at); at = this.#madeAfter.get(at))
        found.add(at);
    }
    return found;
  }
}

/** A result to hand over again. `order` is its place among the others. */
export interface Replayed {
  outcome: CallOutcome;
  order: number;
}

/** A call of a failed try. It `stands` if the next try is to be given its result, and not to make it again. */
interface Earlier extends CallRecord {
  attempt: Attempt;
  call: number;
  order: number;
  stands: boolean;
  /** It, or the call whose result it repeats, was a side effect or started one. */
  hadEffects: boolean;
  /** A call of the present try has been matched with it. */
  isClaimed?: boolean;
}

/** What a firing's failed tries leave to the next one. */
export class EarlierTries {
  readonly #byKey = new Map<string | undefined, Earlier>();
  readonly #byPlace = new Map<string | undefined, Earlier>();

  constructor(attempts: Attempt[]) {
    const orders = new Map(
      attempts.flatMap(({ results }) => results).map((result, index) => [result, index]),
    );
    for (const attempt of attempts) {
      const redo = new Set(attempt.failure?.redo);
      for (const [call, record] of attempt.calls) {
        const { started, ended, effects } = record;
        if (!started?.key) continue;
        // Version 0.2 recorded no place. In code that makes one call at a time, the path does as well.
        const place = started.place ?? started.path ?? String(call);
        const repeated = ended?.reused
          ? (this.#byKey.get(started.key) ?? this.#byPlace.get(place))
          : undefined;
        const hadEffects = effects !== undefined || repeated?.hadEffects === true;
        // An unknown outcome stands until a person says otherwise. A call that only passed one on is made again.
        const stands =
          ended?.error?.code === UNKNOWN
            ? hadEffects && !(redo.has(call) && attempt.mayRepeat)
            : !redo.has(call);
        const order = (ended && orders.get(ended)) ?? orders.size;
        const earlier = { ...record, attempt, call, order, stands, hadEffects };
        this.#byKey.set(started.key, earlier);
        this.#byPlace.set(place, earlier);
      }
    }
  }

  /**
   * The result that a call has had in a failed try, or else what it goes on from. A call is matched by what it asks for.
   * Failing that it is matched by its place, so that `charge({ at: Date.now() })` is not taken for a new charge.
   */
  recall(made: CodeCall): Replayed | Pick<CodeCall, "receipt" | "resumes"> {
    const alike = this.#byKey.get(made.key);
    const isAlike = alike?.started?.name === made.name && sameJson(alike.started.args, made.args);
    const inPlace = this.#byPlace.get(made.place) ?? this.#byPlace.get(pathOf(made));
    const earlier = isAlike ? alike : inPlace;
    if (earlier?.started?.name !== made.name || (!isAlike && earlier.isClaimed)) return {};
    const { attempt, call, started, ended, work, order, stands, hadEffects } = earlier;

    // Until the code has had a new result, another prompt in the same place is the same question, reworded.
    if (!isAlike && !(isPrompted(made.name) && made.followsRecord)) {
      const isRefused = ended?.error && (ended.error.code !== UNKNOWN || !stands);
      if (!hadEffects || isRefused) return {};
      const message = `${made.name} was called with other arguments before the retry, and may have taken effect. It was not started again.`;
      return { outcome: { error: { code: UNKNOWN, message } }, order };
    }
    earlier.isClaimed = true;
    if (ended && stands)
      return { outcome: ended.error ? { error: ended.error } : { value: ended.value }, order };
    // An agent that has failed can go on, and a graph that has been ended cannot.
    if (work)
      return work instanceof WalkRecord && work.report?.error ? {} : { resumes: { scope: attempt.id, call } };
    if (ended || !started.sideEffect) return {};
    // A write with a receipt is safe to make again under the same one.
    return started.receipt ? { receipt: started.receipt } : { outcome: unknownOutcome(made), order };
  }
}
