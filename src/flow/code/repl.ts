import { abortable } from "../../base/async";
import { messageOf, RunFailure } from "../../base/errors";
import type { Settings } from "../../contracts/limits";
import {
  type Call,
  type CellSource,
  type Progress,
  type Runtime,
  type Sandbox,
  SandboxLost,
  type Slice,
  sleepLimitMs,
  type Variable,
} from "../../sandbox/runtime";
import { sourcesOfDefaults } from "../builtins/table";
import { resume, type SavedCheckpoint, saveCheckpoint } from "./checkpoints";
import type { CellRecord, Program } from "./program";
import { sandboxInputs } from "./sandbox-inputs";
import { SleepMeter } from "./sleep-meter";

/** A replay may be on a far slower machine, and must not fail what once succeeded. */
const REPLAY_TIME_FACTOR = 10;
const MIN_REPLAY_MS = 60_000;
const MAX_REBUILDS = 20;

/** How far the sandbox has got with a cell. */
interface Position {
  cell: CellRecord;
  /** How many of the cell's results it has been given. */
  given: number;
  /** The calls that it has made and awaits. */
  open: Map<number, Call>;
  spentMs: number;
  sleep: SleepMeter;
  /** What the runtime offered at the cell's end. */
  checkpoint?: SavedCheckpoint;
}

interface PlannedSlice {
  position: Position;
  slice: Slice;
  /** Whether the journal already knows how this slice ends. */
  replayed: boolean;
}

/**
 * The one host of sandboxed code, an agent's or a node's. It keeps a sandbox in sync with a program's record, and
 * whatever the sandbox lacks, after a reload or the loss of a worker, it is given by replay.
 */
export class Repl {
  #sandbox?: Sandbox;
  #position?: Position;

  constructor(
    private readonly program: Program,
    private readonly runtime: Runtime,
  ) {}

  /** The calls that the open cell awaits. */
  get open(): ReadonlyMap<number, Call> {
    return this.#position?.open ?? new Map();
  }

  /** Whether the journal has results that the cell has not been given. */
  get isBehind(): boolean {
    return this.#position !== undefined && this.#position.given < this.#position.cell.results.length;
  }

  /** Runs the open cell as far as its results so far take it. */
  async advance(settings: Settings, signal: AbortSignal): Promise<Progress> {
    const progress = await this.#run(settings, () => this.#slices(settings, true), signal);
    if (
      !progress.ending &&
      (this.#position?.sleep.sleptMs(this.open) ?? 0) > sleepLimitMs(settings.cellTimeoutMs)
    )
      progress.ending = { kind: "stopped", cause: this.open.size > 0 ? "sleep" : "broken" };
    if (progress.ending?.kind === "stopped") this.close();
    return progress;
  }

  /** The variables as of the agent's last observation. */
  async variables(settings: Settings, signal: AbortSignal): Promise<Variable[]> {
    const last = this.program.cells.findLastIndex(
      (cell) => cell.ending !== "discarded" && provenResults(cell) !== undefined,
    );
    if (last < 0) return [];
    const plan = (): PlannedSlice[] => {
      const planned = this.#slices(settings, false);
      (planned.at(-1) as PlannedSlice).slice.inspect = true;
      return planned;
    };
    return (await this.#run(settings, plan, signal, last)).variables ?? [];
  }

  /** Call it once the journal has the end of the cell that has just run. */
  saveCheckpoint(): void {
    if (this.#position?.checkpoint) saveCheckpoint(this.#position.cell, this.#position.checkpoint);
  }

  close(): void {
    this.#sandbox?.close();
    this.#sandbox = this.#position = undefined;
  }

  /** Runs some slices, in a new sandbox if the old one is lost. That may start from the checkpoint of any of the first `skippable` cells. */
  async #run(
    settings: Settings,
    plan: () => PlannedSlice[],
    signal: AbortSignal,
    skippable = Infinity,
  ): Promise<Progress> {
    const { id, inputs, files, builtins } = this.program;
    for (let rebuilds = 0; ; rebuilds++) {
      try {
        if (this.#position && isAhead(this.#position)) this.close();
        if (!this.#sandbox && rebuilds === 0) this.#resume(skippable, settings);
        const planned = plan();
        const seed = `${settings.seed}/${id}`;
        this.#sandbox ??= this.runtime.open({
          id,
          ...sandboxInputs(inputs, files),
          builtins,
          seed,
          memoryMb: settings.cellMemoryMb,
        });
        const all = await abortable(this.#sandbox.run(planned.map(({ slice }) => slice)), signal);
        signal.throwIfAborted();
        for (const [index, progress] of all.entries())
          this.#take(planned[index] as PlannedSlice, progress, settings);
        return all.at(-1) as Progress;
      } catch (error) {
        this.close();
        if (signal.aborted || error instanceof RunFailure) throw error;
        if (error instanceof SandboxLost && rebuilds < MAX_REBUILDS) continue;
        throw new RunFailure("SANDBOX_FAILED", `The sandbox of ${id} could not run. ${messageOf(error)}`);
      }
    }
  }

  #resume(skippable: number, { cellMemoryMb }: Settings): void {
    const { cell, sandbox } =
      resume(this.program.cells.slice(0, skippable), this.runtime, cellMemoryMb) ?? {};
    this.#sandbox = sandbox;
    this.#position = cell && positionIn(cell, cell.results.length);
  }

  /** The slices that take the sandbox from where it is through all that is recorded, and then, if `live`, beyond. */
  #slices(settings: Settings, live: boolean): PlannedSlice[] {
    const replayMs = Math.max(MIN_REPLAY_MS, REPLAY_TIME_FACTOR * settings.cellTimeoutMs);
    const planned: PlannedSlice[] = [];
    let previous = this.#position?.cell;
    for (const cell of this.program.cells.slice((this.#position?.cell.number ?? 1) - 1)) {
      if (cell.ending === "discarded") continue;
      const known = this.#position?.cell === cell ? this.#position : undefined;
      const position = known ?? positionIn(cell, 0);
      let source = known ? undefined : this.#sourceOf(cell, previous, settings);
      previous = cell;
      const add = (upTo: number, replayed: boolean): void => {
        const results = cell.results
          .slice(position.given, upTo)
          .map(({ call, value, error }) => ({ id: call, value, error }));
        const timeoutMs = replayed ? replayMs : Math.max(1, settings.cellTimeoutMs - position.spentMs);
        planned.push({ position, replayed, slice: { cell: source, results, timeoutMs } });
        position.given = upTo;
        source = undefined;
      };
      const proven = provenResults(cell);
      if (!known && proven !== undefined) add(proven, true);
      if (live && !cell.ending) add(cell.results.length, false);
    }
    return planned;
  }

  /** `previous` is the last cell that the sandbox has run. What has come since then comes with this one. */
  #sourceOf(cell: CellRecord, previous: CellRecord | undefined, settings: Settings): CellSource {
    const { id, addedInputs, files, outputLimit } = this.program;
    const { number, action, offer, clock, browser } = cell;
    const added = addedInputs.slice(previous?.inputsAdded, cell.inputsAdded);
    return {
      number,
      code: action.code,
      tools: offer.tools,
      defaults: offer === previous?.offer ? undefined : sourcesOfDefaults(offer.defaultTools),
      added:
        added.length > 0
          ? sandboxInputs(Object.fromEntries(added.flatMap(Object.entries)), files)
          : undefined,
      clock,
      browser,
      // With a seed for each cell, one that follows a rollback does not draw the same numbers again.
      seed: action.ownSeed && `${settings.seed}/${id}/${number}`,
      outputLimit: outputLimit(settings),
    };
  }

  #take(
    { position, slice, replayed }: PlannedSlice,
    progress: Progress,
    { cellMemoryMb: memoryMb }: Settings,
  ): void {
    const { cell, open } = position;
    this.#position = position;
    for (const call of progress.calls) open.set(call.id, call);
    const taken = slice.results.slice(0, slice.results.length - (progress.ignored ?? 0));
    for (const id of [...progress.withdrawn, ...taken.map((result) => result.id)]) open.delete(id);
    position.sleep.note(slice, progress);
    if (!replayed) position.spentMs += progress.spentMs;
    const departure = departureOf(cell, slice, progress, replayed);
    if (departure) {
      const message = `Cell ${cell.number} of ${this.program.id} did not replay as it was recorded: ${departure}.`;
      throw new RunFailure("REPLAY_DIVERGED", message);
    }
    const { checkpoint } = progress;
    position.checkpoint = checkpoint && { checkpoint, runtime: this.runtime, memoryMb };
    this.saveCheckpoint();
  }
}

function positionIn(cell: CellRecord, given: number): Position {
  return { cell, given, open: new Map(), spentMs: 0, sleep: new SleepMeter() };
}

/** How many of its results a cell is known to take without running out of time. Absent if it never came to rest. */
function provenResults(cell: CellRecord): number | undefined {
  return cell.ending && cell.ending !== "abandoned" ? cell.results.length : cell.restedAt;
}

/** Whether the sandbox holds work that the journal has since undone. */
function isAhead({ cell, given }: Position): boolean {
  return cell.ending === "discarded" || (cell.ending === "abandoned" && given !== cell.restedAt);
}

/** Printed output is not compared: its wording may change with QuickJS, and that must not lose a run. */
function departureOf(
  cell: CellRecord,
  slice: Slice,
  { calls, ending }: Progress,
  replayed: boolean,
): string | undefined {
  const departure = calls
    .values()
    .map((call) => cell.departureOf(call))
    .find(Boolean);
  if (departure) return departure;
  if (ending?.kind === "stopped" && (!replayed || ending.cause === "inputs")) return undefined;
  if (replayed && slice.cell && slice.results.some(({ id }) => id >= calls.length))
    return "it made fewer calls";
  const expected = cell.ending === "abandoned" ? undefined : cell.ending;
  if (!replayed || ending?.kind === expected) return undefined;
  if (ending?.kind === "stopped" && ending.cause === "broken" && ending.file)
    return `"${ending.file}" could no longer be read`;
  if (ending?.kind === "stopped") return `it ran out of ${ending.cause}`;
  return ending?.kind === "threw" ? `it threw ${ending.error}` : "it ended in another way";
}
