import type { Json } from "../../base/json";
import { clip } from "../../base/text";
import type { BrowserServices, CellReports } from "../protocol";
import { type CellSource, type Ending, type Progress, type Slice, stopped } from "../runtime";
import type { GuestHandler, Interpreter } from "./interpreter";
import { RecordedBrowser } from "./recorded-browser";
import { RecordedClock } from "./recorded-clock";
import { browserServices, standardServices } from "./services";

/** A cell as its worker sees it: what it has printed and called, and how it ended. */
export class CellRunner implements GuestHandler {
  readonly clock: RecordedClock;
  readonly #browser: RecordedBrowser;
  #made: Pick<Progress, "calls" | "withdrawn" | "variables" | "ignored"> = { calls: [], withdrawn: [] };
  #ending?: Ending;
  #output = "";
  #printed = 0;
  #deadline = 0;
  #halting = false;

  readonly #reports: CellReports = {
    print: (text, length) => {
      const { outputLimit } = this.source;
      this.#output += text;
      this.#printed += length;
      if (this.#output.length < 4 * outputLimit) return;
      this.#output = this.#output.slice(0, outputLimit) + this.#output.slice(-outputLimit);
    },
    call: (id, name, args) => void this.#made.calls.push({ id, name: String(name), args: args as Json }),
    withdraw: (id) => void this.#made.withdrawn.push(id),
    returned: () => this.#end({ kind: "returned" }),
    threw: (error) => this.#end({ kind: "threw", error: String(error) }),
    done: (value) => this.#end({ kind: "done", value: value as Json }),
    variables: (variables) => {
      this.#made.variables = variables;
    },
  };

  constructor(
    private readonly interpreter: Interpreter,
    private readonly source: CellSource,
  ) {
    this.clock = new RecordedClock(source.clock);
    this.#browser = new RecordedBrowser(source.browser);
  }

  run(slice: Slice): Progress {
    const began = performance.now();
    this.#deadline = began + slice.timeoutMs;
    this.#made = { calls: [], withdrawn: [] };
    try {
      this.#advance(slice);
    } catch {
      // Only an overflow of the browser's own stack, or a trap after a failed allocation, gets out of QuickJS.
      this.#end({ kind: "stopped", cause: "stack" });
    }
    const output = clip(this.#output.slice(0, -1), this.source.outputLimit, this.#printed - 1);
    if (this.interpreter.heap.exhausted) return stopped("memory", output);
    if (this.#ending?.kind === "stopped") return stopped(this.#ending.cause, output);
    const spentMs = performance.now() - began;
    const fresh = { clock: this.clock.takeFresh(), browser: this.#browser.takeFresh() };
    return { ...this.#made, ...fresh, output, spentMs, ending: this.#ending };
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

  #advance({ cell, results, inspect }: Slice): void {
    const { interpreter } = this;
    if (cell) {
      const { number, tools, outputLimit, seed } = cell;
      interpreter.command("begin", { number, tools, outputLimit, seed });
      interpreter.evaluate(cell.code, `cell-${cell.number}`);
      this.#drain();
    }
    for (const [index, result] of results.entries()) {
      if (this.#ending) {
        this.#made.ignored = results.length - index;
        break;
      }
      interpreter.command("settle", result);
      this.#drain();
    }
    if (!this.#halting) interpreter.command(this.#ending ? "end" : "rest");
    if (this.#ending?.kind === "stopped") return;
    this.#halting = false;
    if (inspect) interpreter.command("variables");
  }

  /** After `done`, each job that is left is interrupted as it starts, which discards it. */
  #drain(): void {
    while (this.#ending?.kind !== "stopped" && this.interpreter.runJobs()) this.shouldHalt();
  }

  #end(ending: Ending): void {
    if (this.#ending?.kind === "stopped") return;
    this.#ending = ending;
    this.#halting = ending.kind === "done" || ending.kind === "stopped";
  }
}
