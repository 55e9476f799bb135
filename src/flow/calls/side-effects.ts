// The guard that keeps a side effect from happening twice. Its intent is written to disk, and only then does it start.
// So a journal that has the intent and no result means "it may have happened", and it is never started again by itself.
// `Calls` asks `couldRepeat` first, appends the intent, and then has `performSideEffect` carry the call out.

import { abortable } from "../../base/async";
import { isOutage } from "../../contracts/model-faults";
import type { CallStarted } from "../../run/events/scope-events";
import type { Effect, Scope } from "../../run/state/scope";
import type { DriverHandle, Task } from "../driver/task";
import type { CallOutcome, CodeCall, WorkPlan } from "./call-plan";
import { asOutcome, unknownOutcome } from "./call-plan";

/** Intents that this page knows to have gone no further, because the run stopped while they were being written. */
const notBegun = new WeakSet<Effect["intent"]>();

/** Whether the side effect of an intent that has no result may have happened. */
export function mayHaveBegun(intent: Effect["intent"]): boolean {
  return !notBegun.has(intent);
}

/**
 * Calls `start` once its intent is on disk. If the write fails, or `signal` has aborted by then, the side effect is known
 * not to have begun. Nothing is awaited between that check and `start`, so no stop can come between them.
 */
export async function afterIntent<T>(
  intent: Effect["intent"],
  driver: DriverHandle,
  signal: AbortSignal,
  start: () => Promise<T>,
): Promise<T> {
  notBegun.add(intent);
  await driver.commit();
  signal.throwIfAborted();
  notBegun.delete(intent);
  return start();
}

/** Whether starting this call could do something twice, so that it must end with `OUTCOME_UNKNOWN` instead. */
export function couldRepeat(scope: Scope, call: CodeCall): boolean {
  const { started, isApproved } = scope.calls.get(call.id) ?? {};
  if (started) return mayHaveBegun(started);
  // Code that tries again after any error would otherwise repeat a call whose outcome it was told is unknown.
  return !isApproved && scope.isInDoubt(call);
}

/** Carries out a call whose intent has been appended. Only a halt of the run cuts it off. */
export function performSideEffect(
  task: Task,
  intent: CallStarted,
  { perform }: WorkPlan,
): Promise<CallOutcome> {
  const { driver } = task;
  return afterIntent(intent, driver, driver.halt, async () => {
    if (task.isAborted) return { error: { code: "NEVER_STARTED", message: "It was never started." } };
    return abortable(perform(driver.halt, intent.receipt), driver.halt).catch((error) =>
      // An outage has cut it off half-way, which is not the same as having failed.
      isOutage(Object(error).fault) ? unknownOutcome(intent) : asOutcome(error),
    );
  });
}
