import { stopMessage } from "../../agent/observation";
import { messageOf } from "../../base/errors";
import { hashOf } from "../../base/hash";
import type { Json, JsonObject } from "../../base/json";
import { sameJson } from "../../base/json";
import { toJson } from "../../base/packing/packing";
import type { Settings } from "../../contracts/limits";
import { DEFAULT_AGENT_LIMITS } from "../../contracts/limits";
import type { NodeContext } from "../../contracts/node-context";
import type { CallEnding } from "../../run/state/scope";
import type { Call, Progress } from "../../sandbox/runtime";
import { TIMER } from "../../sandbox/runtime";
import { findBuiltin, SOURCES } from "../builtins/table";
import type { CallOutcome, CallPlan } from "../calls/call-plan";
import type { CallSource } from "../calls/tool-plan";
import type { CellRecord } from "../code/program";
import { Repl } from "../code/repl";
import type { CallSite } from "./calls/call-site";

/** What the journal keeps of one slice: the calls that the code made in it, and its value if it has ended. */
interface SliceRecord extends Partial<Pick<Progress, "calls" | "clock" | "browser" | "output">> {
  value?: Json;
}

/**
 * One piece of a node's code in a sandbox of its own, from `context.evaluate`.
 *
 * Each slice, from one wait of the code to the next, is a recorded call of the node. The calls that the code makes are
 * the node's own too. So a replay or a retry of the node goes through them with no sandbox at all, and the `Repl`
 * builds one only if there is a slice left to run.
 */
export class Evaluation {
  readonly #cell: CellRecord;
  readonly #made = new Map<number, Call>();
  /** The results that the code has not been handed yet. */
  readonly #ready: CellRecord["results"] = [];
  /** The calls that have failed, by what they asked for, unless a later one that asked the same has succeeded. */
  readonly #failures = new Map<string, Error & { fault?: string }>();
  #repl?: Repl;
  /** Seeds `Math.random`, so it must be the same in a sandbox that is built again. */
  readonly #id: string;
  #wake?: () => void;

  constructor(
    private readonly context: NodeContext<unknown>,
    private readonly site: CallSite,
    private readonly source: CallSource,
    private readonly body: string,
    private readonly inputs: JsonObject,
  ) {
    this.#id = source.nameOf(site.next);
    // The body begins on the first line, so that errors give its own line numbers.
    const code = `done(await (async ({ ${Object.keys(inputs)} }) => {${body}\n})(INPUTS))`;
    const departureOf = (call: Call): string | undefined =>
      sameJson(this.#made.get(call.id) ?? call, call) ? undefined : `it called ${call.name} in another way`;
    this.#cell = {
      number: 1,
      action: { code },
      tools: source.host.tools.names,
      clock: [],
      browser: [],
      results: [],
      departureOf,
    };
  }

  async run(): Promise<Json> {
    try {
      // A slice is known by all that has led to it, so a retry takes its record only if those things are the same.
      for (let history: unknown = [this.body, this.inputs]; ; ) {
        const { value, output, calls = [] } = await this.#slice(history);
        if (output) this.context.log(output);
        if (value !== undefined) return await this.#end(value, calls);
        for (const call of calls) this.#begin(call);
        const results = await this.#nextResults();
        for (const result of results) this.#cell.results.push(result);
        history = hashOf([history, results]);
      }
    } finally {
      this.#repl?.close();
    }
  }

  async #slice(history: unknown): Promise<SliceRecord> {
    const plan = (): CallPlan => ({
      kind: "work",
      repeatable: true,
      perform: (signal) => this.#perform(signal),
    });
    const { value } = await this.site.call("evaluate", null, plan, history).catch((error) => {
      // By its cause, a retry knows which call to make again.
      const cause = this.#failures.values().find(({ message }) => error.message.includes(message));
      throw cause ? Object.assign(error, { cause, fault: cause.fault }) : error;
    });
    const record = value as SliceRecord;
    const cell = this.#cell;
    cell.restedAt = cell.results.length;
    for (const reading of record.clock ?? []) cell.clock.push(reading);
    if (record.browser) cell.browser.push(record.browser);
    for (const call of record.calls ?? []) this.#made.set(call.id, call);
    return record;
  }

  async #perform(signal: AbortSignal): Promise<CallOutcome> {
    const { settings } = this.source.journal.state;
    const { ending, output, calls, withdrawn, clock, browser } = await this.#openRepl(signal).advance(
      settings,
      signal,
    );
    if (ending?.kind === "threw") return { error: { message: ending.error } };
    if (ending?.kind === "stopped") return { error: { message: stopMessage(settings, ending.cause) } };
    const wanted = calls.filter(({ id, name }) => !withdrawn.includes(id) && !(ending && name === TIMER));
    const record: SliceRecord = ending
      ? {
          value: ending.kind === "done" ? ending.value : null,
          output: output || undefined,
          calls: wanted[0] && wanted,
        }
      : { calls: wanted, clock, browser };
    return { value: toJson(record) };
  }

  /** The sandbox is freed when the task ends, as it does while the node waits for a person. */
  #openRepl(signal: AbortSignal): Repl {
    if (this.#repl) return this.#repl;
    const outputLimit = ({ maxOutputLength }: Settings): number =>
      maxOutputLength ?? DEFAULT_AGENT_LIMITS.maxOutputLength;
    const program = {
      id: this.#id,
      inputs: this.inputs,
      builtins: SOURCES.nodes,
      cells: [this.#cell],
      outputLimit,
    };
    this.#repl = new Repl(program, this.source.host.runtime);
    signal.addEventListener("abort", () => {
      this.#repl?.close();
      this.#repl = undefined;
    });
    return this.#repl;
  }

  /** What a builtin's `act` throws, as for a container with no grant, fails the node whether or not the code awaits it. */
  #serve({ name, args }: Call): Promise<Json | undefined> {
    const { act, plan } = findBuiltin("nodes", name) ?? {};
    if (act) return Promise.resolve(act(this.context, args));
    if (!plan) return this.context.tool(name, args);
    return this.site.call(name, args, (call) => plan(this.source, call)).then(({ value }) => value);
  }

  #begin(call: Call): void {
    const request = hashOf([call.name, call.args]);
    const settle = (result: CallEnding): void => {
      this.#ready.push({ call: call.id, ...result });
      this.#wake?.();
    };
    this.#serve(call).then(
      (value) => {
        this.#failures.delete(request);
        settle({ value });
      },
      (error) => {
        this.#failures.set(request, error);
        settle({ error: { message: messageOf(error), code: error?.code } });
      },
    );
  }

  async #nextResults(): Promise<CellRecord["results"]> {
    if (this.#ready.length === 0)
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
      });
    return this.#ready.splice(0);
  }

  /** Calls that the code made just before it returned, without awaiting them, are made all the same. */
  async #end(value: Json, lastCalls: Call[]): Promise<Json> {
    await Promise.all(lastCalls.map((call) => this.#serve(call)));
    for (const { fault, message } of this.#failures.values())
      if (fault) this.context.incomplete(`A query failed. ${message}`);
    return value;
  }
}
