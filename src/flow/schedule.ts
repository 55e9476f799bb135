import { Cron } from "croner";
import { setAlarm } from "../base/clock";
import { invalid, messageOf } from "../base/errors";
import type { Graph } from "../graph/format/graph-schema";
import type { Run } from "../run/run";
import type { Schedule, StartOptions } from "./flow-options";
import type { Host } from "./host";

/** A timer may fire late, but a tick from longer ago than this was slept through, and is dropped. */
const MAX_LATE_MS = 5 * 60_000;
const MAX_TIMER_MS = 60_000;

/** Starts and drives a run at each tick, for as long as the page is open. Gives the way to stop. */
export function schedule(
  flow: { start(task: string | Graph, options: StartOptions): Run; drive(run: Run): Promise<Run> },
  { records, clock }: Host,
  task: string | Graph,
  given: Schedule,
): () => void {
  const { name, cron, timeZone, onRun, ...options } = given;
  if (!name) throw invalid("A schedule needs a name.");
  const { failure } = flow.start(task, options);
  if (failure) throw invalid(failure.message);
  const nextAfter = ticksOf(cron, timeZone);
  let cancelAlarm: (() => void) | undefined;

  async function fire(tick: number): Promise<void> {
    if (!(await records.claim(name, tick))) return;
    const run = await flow.drive(flow.start(task, options));
    onRun?.(run);
  }
  function waitFor(tick?: number): void {
    if (tick === undefined) return;
    const late = clock.now() - tick;
    if (late >= 0 && late < MAX_LATE_MS) fire(tick).catch(reportError);
    const next = late >= 0 ? nextAfter(clock.now()) : tick;
    if (next !== undefined)
      cancelAlarm = setAlarm(clock, Math.min(next - clock.now(), MAX_TIMER_MS), () => waitFor(next));
  }
  waitFor(nextAfter(clock.now()));
  return () => cancelAlarm?.();
}

function ticksOf(cron: string, timezone?: string): (time: number) => number | undefined {
  try {
    const pattern = new Cron(cron, { timezone });
    pattern.nextRun();
    return (time) => pattern.nextRun(new Date(time))?.getTime();
  } catch (error) {
    throw invalid(`The schedule cannot be read. ${messageOf(error)}`);
  }
}
