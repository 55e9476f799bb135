import type { Json } from "../../base/json";
import { clip } from "../../base/text";

import type { BrowserServices, CellReports, SentCell, SentSlice } from "../protocol";
import type { FileText } from "../runtime";
import { type Ending, type Progress, stopped } from "../runtime";
import { readText } from "./file-texts";
import type { GuestHandler, Interpreter } from "./interpreter";
import { RecordedBrowser } from "./recorded-browser";
import { RecordedClock } from "./recorded-clock";
import { browserServices, standardServices } from "./services";

/** Runs one cell, a slice at a time, and gathers what it prints, what it calls and how it ends. */
export class CellRunner implements GuestHandler {
  readonly clock: RecordedClock;
  readonly #browser: RecordedBrowser;
  /** What the guest has reported in this slice. */
  #reported: Pick<Progress, "calls" | "withdrawn" | "variables" | "ignored"> = { calls: [], withdrawn: [] };
  #ending?: Ending;
  #output = "";
  /** The length of all that was printed. `#output` keeps only the start and the end of a long output. */
  #printedLength = 0;
  #deadline = 0;
  /** The last large file that the cell has read, which is the likely cause if it runs out of memory. */
  #largeFile?: string;
  /** The cell has called `done` or been stopped, so any code of it that still runs is interrupted. */
  #halting = false;

  readonly #reports: CellReports = {
    print: (text, length) => {
      const { outputLimit } = this.source;
      this.#output += text;
      this.#printedLength += length;
      if (this.#output.length < 4 * outputLimit) return;
      this.#output = this.#output.slice(0, outputLimit) + this.#output.slice(-outputLimit);
    },
    call: (id, name, args) => void this.#reported.calls.push({ id, name: String(name), args: args as Json }),
    withdraw: (id) => void this.#reported.withdrawn.push(id),
    read: (text) => this.#read(text),
    returned: () => this.#end({ kind: "returned" }),
    threw: (error, ...unhandled) => this.#end({ kind: "threw", error: String(error), unhandled }),
    done: (value, ...unhandled) => this.#end({ kind: "done", value: value as Json, unhandled }),
    variables: (variables) => {
      this.#reported.variables = variables;
    },
  };

  constructor(
    private readonly interpreter: Interpreter,
    private readonly source: SentCell,
  ) {
    this.clock = new RecordedClock(source.clock);
    this.#browser = new RecordedBrowser(source.browser);
  }

  run(slice: SentSlice): Progress {
    const began = performance.now();
    this.#deadline = began + slice.timeoutMs;
    this.#reported = { calls: [], withdrawn: [] };
    try {
      this.#advance(slice);
    } catch {
      // Only an overflow of the browser's own stack, or a trap after a failed allocation, gets out of QuickJS.
      this.#end({ kind: "stopped", cause: "stack" });
    }
    // The last line break is left off.
    const output = clip(this.#output.slice(0, -1), this.source.outputLimit, this.#printedLength - 1);
    if (this.interpreter.heap.exhausted) return stopped("memory", output, this.#largeFile);
    if (this.#ending?.kind === "stopped") return stopped(this.#ending.cause, output, this.#ending.file);
    const spentMs = performance.now() - began;
    const fresh = { clock: this.clock.takeFresh(), browser: this.#browser.takeFresh() };
    return { ...this.#reported, ...fresh, output, spentMs, ending: this.#ending };
  }

  answer(name: string, args: unknown[]): unknown {
    if (this.#halting) return;
    if (Object.hasOwn(browserServices, name)) return this.#browser.ask(name as keyof BrowserServices, args);
    const handlers: object = Object.hasOwn(standardServices, name) ? standardServices : this.#reports;
    return Reflect.apply(Reflect.get(handlers, name), undefined, args);
  }

  shouldHalt(): boolean {
    if (this.interpreter.heap.exhausted) this.#end({ kind: "stopped", cause: "memory" });
    else if (performance.now() > this.#deadline) this.#end({ kind: "stopped", cause: "time" });
    return this.#halting;
  }

  #advance({ cell, results, inspect }: SentSlice): void {
    const { interpreter } = this;
    if (cell) {
      const { number, tools, defaults, added, outputLimit, seed } = cell;
      interpreter.command("begin", { number, tools, defaults, added, outputLimit, seed });
      interpreter.evaluate(cell.code, `cell-${cell.number}`);
      this.#drain();
    }
    for (const [index, result] of results.entries()) {
      if (this.#ending) {
        this.#reported.ignored = results.length - index;
        break;
      }
      interpreter.command("settle", result);
      this.#drain();
    }
    if (!this.#halting) interpreter.command(this.#ending ? "end" : "rest");
    if (this.#ending?.kind === "stopped") return;
    // Nothing of the cell is left to run, and the guest must be able to answer again.
    this.#halting = false;
    if (inspect) interpreter.command("variables");
  }

  #read(text: FileText<string>): string | undefined {
    const room = this.interpreter.heap.bytes.length;
    const size = text.end - text.start;
    if (size > room / 16) this.#largeFile = text.path;
    try {
      if (size < room) return readText(text);
      this.#end({ kind: "stopped", cause: "memory", file: text.path });
    } catch {
      this.#end({ kind: "stopped", cause: "broken", file: text.path });
    }
    return undefined;
  }

  /** Runs promise jobs until none is left. After `done` each is interrupted as it starts, which discards it. */
  #drain(): void {
    while (this.#ending?.kind !== "stopped" && this.interpreter.runJobs()) this.shouldHalt();
  }

  #end(ending: Ending): void {
    if (this.#ending?.kind === "stopped") return;
    this.#ending = ending;
    this.#halting = ending.kind === "done" || ending.kind === "stopped";
  }
}
