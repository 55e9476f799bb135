import { stopMessage } from "../../agent/observation";
import { abortable, sleep } from "../../base/async";
import { messageOf, RunFailure } from "../../base/errors";
import type { JsonObject } from "../../base/json";
import { DEFAULT_AGENT_LIMITS, type Settings } from "../../contracts/limits";
import {
  type Progress,
  type Runtime,
  SandboxLost,
  type Slice,
  sleepLimitMs,
  TIMER,
} from "../../sandbox/runtime";
import type { CallOutcome } from "../calls/calls";

const MAX_TRIES = 20;

/** Runs the body of an async function in a sandbox of its own. It may wait for timers, and call nothing. */
export async function evaluate(
  runtime: Runtime,
  settings: Settings,
  signal: AbortSignal,
  name: string,
  body: string,
  inputs: JsonObject,
): Promise<CallOutcome> {
  const names = Object.keys(inputs);
  // The body begins on the first line, so that errors give its own line numbers.
  const code = `done(await (async ({ ${names} }) => {${body}\n})(INPUTS))`;
  for (let tries = 1; ; tries++) {
    const sandbox = runtime.open({
      id: name,
      inputs,
      seed: `${settings.seed}/${name}`,
      memoryMb: settings.cellMemoryMb,
    });
    const cell = {
      number: 1,
      code,
      tools: [],
      clock: [],
      outputLimit: settings.maxOutputLength ?? DEFAULT_AGENT_LIMITS.maxOutputLength,
    };
    try {
      const run = async (slice: Slice): Promise<Progress> =>
        (await abortable(sandbox.run([slice]), signal))[0] as Progress;
      const { ending, output } = await runToEnd(
        run,
        { cell, results: [], timeoutMs: settings.cellTimeoutMs },
        signal,
      );
      if (ending?.kind === "done")
        return { value: output ? { value: ending.value, output } : { value: ending.value } };
      if (ending?.kind === "threw") return { error: { message: ending.error } };
      return {
        error: { message: stopMessage(settings, ending?.kind === "stopped" ? ending.cause : "sleep") },
      };
    } catch (error) {
      if (signal.aborted) throw error;
      // The node's code is not at fault, so neither it nor a cell that called its graph is told.
      if (!(error instanceof SandboxLost) || tries === MAX_TRIES)
        throw new RunFailure("SANDBOX_FAILED", `The sandbox of ${name} could not run. ${messageOf(error)}`);
    } finally {
      sandbox.close();
    }
  }
}

/** Gives progress with no ending if the code would sleep too long. */
async function runToEnd(
  run: (slice: Slice) => Promise<Progress>,
  first: Slice,
  signal: AbortSignal,
): Promise<Progress> {
  const timers = new Map<number, number>();
  let { timeoutMs } = first;
  let sleepMs = sleepLimitMs(timeoutMs);
  for (let progress = await run(first); ; ) {
    if (progress.ending) return progress;
    timeoutMs -= progress.spentMs;
    const error = { message: "A node's code can make no calls. Wire it to a node that does." };
    const results: Slice["results"] = progress.calls
      .filter(({ name }) => name !== TIMER)
      .map(({ id }) => ({ id, error }));
    for (const { id, name, args } of progress.calls)
      if (name === TIMER) timers.set(id, Date.now() + Number(args));
    for (const id of progress.withdrawn) timers.delete(id);
    if (results.length === 0) {
      const [id = 0, dueAt = Infinity] = [...timers].sort(([, a], [, b]) => a - b)[0] ?? [];
      const ms = Math.max(1, dueAt - Date.now());
      sleepMs -= ms;
      if (sleepMs < 0) return progress;
      await sleep(ms, signal);
      timers.delete(id);
      results.push({ id });
    }
    progress = await run({ results, timeoutMs: Math.max(1, timeoutMs) });
  }
}
