import type { Json } from "../base/json";

/** Where agents' code runs. QuickJS is the default, and goes through this seam like any other. */
export interface Runtime {
  open(agent: SandboxAgent): Sandbox;
}

/** What code finds in `INPUTS`. */
export interface SandboxInputs {
  inputs: Record<string, Json>;
  /** The files among them. Each is null in `inputs`, and is to be read when code first touches it. */
  texts?: FileText[];
}

/** Where the text of a file is: UTF-8 from `start` up to `end` in a blob. Code gets it with no BOM, and "\n" for every line end. */
export interface FileText<Bytes = Blob> {
  /** The keys that lead to its place in the inputs. */
  at: string[];
  /** For messages. */
  path: string;
  blob: Bytes;
  start: number;
  end: number;
  /** Where only some lines are wanted: their numbers, and that of the `first` line in the bytes. */
  lines?: { first: number; start?: number; end?: number };
}

/** Whose sandbox it is: an agent's, or that of some code in a graph. */
export interface SandboxAgent extends SandboxInputs {
  id: string;
  /** Seeds `Math.random`. */
  seed: string;
  memoryMb: number;
  /**
   * Globals that no code may replace, by name. Each is a JavaScript expression, in which `call(name, args)` makes a
   * `Call` and gives a promise of its result.
   */
  builtins: Readonly<Record<string, string>>;
}

/**
 * One agent's variables. A sandbox is a deterministic machine: the same slices always give the same
 * progress. That makes it a mere cache, which may be lost at any time and rebuilt from the journal.
 */
export interface Sandbox {
  /** Runs slices in order, up to the first that is stopped. Rejects with `SandboxLost` to ask for a rebuild. */
  run(slices: Slice[]): Promise<Progress[]>;
  /** Frees the sandbox, and stops whatever it is running. */
  close(): void;
}

/** Code runs from one wait to the next: a slice starts a cell, hands it results, or both. */
export interface Slice {
  /** A new cell. Whatever the last one still awaited is dropped and never continues. */
  cell?: CellSource;
  /** Settled one at a time, each followed by all that it sets off. Results after the cell's end are ignored. */
  results: CallResult[];
  timeoutMs: number;
  /** Asks for `Progress.variables`. */
  inspect?: boolean;
}

/** The code of a cell, and what it needs to run the same way again. */
export interface CellSource {
  number: number;
  code: string;
  /** Names of the async functions that become calls. */
  tools: readonly string[];
  /** Further builtins from this cell on, as in `SandboxAgent`. A tool or a variable of the same name takes the place of one. */
  defaults?: SandboxAgent["builtins"];
  /** Further inputs from this cell on. */
  added?: SandboxInputs;
  /** Recorded clock readings, to be used up before the real clock is read. */
  clock: ClockReadings;
  /** Each `Progress.browser` that the cell has given, to be used up before the real browser is asked. */
  browser?: readonly string[];
  /** Seeds `Math.random` anew. */
  seed?: string;
  outputLimit: number;
}

/** Pairs of a time and how often in a row it was read. */
export type ClockReadings = [time: number, count: number][];

/** Something that the code asks of the outside: a tool, a builtin or a timer. */
export interface Call {
  /** Counts from 0 in each cell. */
  id: number;
  name: string;
  args: Json;
}

/** What a call's promise resolves or rejects with. */
export interface CallResult {
  id: number;
  value?: Json;
  error?: { message: string; code?: string };
}

/** What came of one slice. */
export interface Progress {
  /** Calls made in this slice, and earlier ones that the cell took back (cleared timers). */
  calls: Call[];
  withdrawn: number[];
  /** Readings of the real clock in this slice. */
  clock: ClockReadings;
  /** What the browser answered in this slice where another might not, as about a locale. The runtime picks the form. */
  browser?: string;
  /** How many of the slice's results came after the cell's end. */
  ignored?: number;
  /** All that the cell has printed so far. */
  output: string;
  spentMs: number;
  /** Absent while the cell waits for a call. */
  ending?: Ending;
  variables?: Variable[];
  /** A runtime may offer one where a cell has ended, to spare later replays the work so far. */
  checkpoint?: Checkpoint;
}

/** A copy of a sandbox at the end of a cell. */
export interface Checkpoint {
  /** A new sandbox, as this one was then. Gives nothing once the runtime has let go of that. */
  open(): Sandbox | undefined;
}

/** How a cell has ended. `unhandled` are the calls whose errors it threw, as they were or as a `cause`, or never caught. */
export type Ending =
  | { kind: "returned" }
  | { kind: "threw"; error: string; unhandled?: number[] }
  | { kind: "done"; value: Json; unhandled?: number[] }
  | { kind: "stopped"; cause: StopCause /** The file that it was reading. */; file?: string };

/** After a stop the sandbox is unusable. `inputs` means that they did not fit in its memory. */
export type StopCause = "time" | "sleep" | "memory" | "stack" | "broken" | "inputs";

/** A variable of a sandbox, as text for people. */
export interface Variable {
  name: string;
  type: string;
  preview: string;
}

/** The sandbox no longer has its variables. Tabloom opens another, and replays the cells so far. */
export class SandboxLost extends Error {
  override name = "SandboxLost";
}

export function stopped(cause: StopCause, output = "", file?: string): Progress {
  return {
    calls: [],
    withdrawn: [],
    clock: [],
    output,
    spentMs: 0,
    ending: { kind: "stopped", cause, ...(file !== undefined && { file }) },
  };
}

/** The name of the call that a timer is. Its argument is the delay. */
export const TIMER = "setTimeout";

/** How long code may wait for timers alone, with no other call in between. Ten minutes by default. */
export const sleepLimitMs = (cellTimeoutMs: number): number => 20 * cellTimeoutMs;
