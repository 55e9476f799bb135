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
import type { CallOutcome } from "../calls/call-plan";
import type { CallSource } from "../calls/tool-plan";
import type { CellRecord } from "../code/program";
import { Repl } from "../code/repl";
import { withFilesAgain } from "../code/sandbox-inputs";
import type { CallSite } from "./calls/call-site";

/** What the journal keeps of one slice: the calls that the code made in it, and its value if it has ended. */
interface SliceRecord extends Partial<Pick<Progress, "calls" | "clock" | "browser" | "output">> {
  value?: Json;
  /** The calls whose errors the code threw, or never caught. */
  unhandled?: number[];
}

/**
 * One piece of a node's code in a sandbox of its own, from `context.evaluate`.
 *
 * The calls that the code makes are the node's own, and it is handed their results one at a time, as a node's code in
 * the page is. So the same rules hold for a replay and a retry. What it does with each result, a slice, is recorded too.
 * A replay therefore needs no sandbox, and the `Repl` builds one only if there is a slice left to run.
 */
export class Evaluation {
  readonly #cell: CellRecord;
  /** Seeds `Math.random`, so it must be the same in a sandbox that is built again. */
  readonly #id: string;
  readonly #made = new Map<number, Call>();
  readonly #errors = new Map<number, Error & { fault?: string }>();
  /** The tool calls, each until it has ended in any way. */
  readonly #toolCalls: Promise<void>[] = [];
  /** The results that the code has not been handed yet. */
  readonly #ready: CellRecord["results"] = [];
  #repl?: Repl;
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
      offer: source.host.offer,
      inputsAdded: 0,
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
        const record = await this.#slice(history);
        if (record.value !== undefined)
          return await this.#end(
            withFilesAgain(record.value, this.inputs, this.source.journal.state.files),
            record,
          );
        for (const call of record.calls ?? []) this.#begin(call);
        const result = await this.#nextResult();
        this.#cell.results.push(result);
        history = hashOf([history, result]);
      }
    } finally {
      this.#repl?.close();
    }
  }

  async #slice(history: unknown): Promise<SliceRecord> {
    const { value, error } = await this.site.slice(history, (signal) => this.#perform(signal));
    const record: SliceRecord = Object(value);
    if (error) {
      // By its cause, a retry knows which calls to make again. A model's fault fails this node as it does any other.
      const causes = record.unhandled?.flatMap((id) => this.#errors.get(id) ?? []) ?? [];
      const fault = causes[0]?.fault;
      const failure = new Error(error.message, { cause: new AggregateError(causes) });
      throw Object.assign(failure, fault && { code: "LLM_FAILED", fault });
    }
    const cell = this.#cell;
    cell.restedAt = cell.results.length;
    for (const reading of record.clock ?? []) cell.clock.push(reading);
    if (record.browser) cell.browser.push(record.browser);
    return record;
  }

  async #perform(signal: AbortSignal): Promise<CallOutcome> {
    const { settings } = this.source.journal.state;
    const { ending, output, calls, withdrawn, clock, browser } = await this.#openRepl(signal).advance(
      settings,
      signal,
    );
    const wanted = calls.filter(({ id, name }) => !withdrawn.includes(id) && !(ending && name === TIMER));
    if (!ending) return { value: toJson({ calls: wanted, clock, browser }) };
    if (ending.kind === "stopped") return { error: { message: stopMessage(settings, ending) } };
    const unhandled = "unhandled" in ending && ending.unhandled?.length ? ending.unhandled : undefined;
    if (ending.kind === "threw")
      return { error: { message: ending.error }, value: unhandled && { unhandled } };
    const value = ending.kind === "done" ? ending.value : null;
    return { value: toJson({ value, output: output || undefined, calls: wanted[0] && wanted, unhandled }) };
  }

  /** The sandbox is freed when the task ends, as it does while the node waits for a person. */
  #openRepl(signal: AbortSignal): Repl {
    if (this.#repl) return this.#repl;
    const outputLimit = ({ maxOutputLength }: Settings): number =>
      maxOutputLength ?? DEFAULT_AGENT_LIMITS.maxOutputLength;
    const program = {
      id: this.#id,
      inputs: this.inputs,
      addedInputs: [],
      files: this.source.journal.state.files,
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
  #begin(call: Call): void {
    const { id, name, args } = call;
    const { context, site, source } = this;
    const { act, plan } = findBuiltin("nodes", name, source.host.offer.defaultTools) ?? {};
    const settle = (result: CallEnding): void => {
      this.#ready.push({ call: id, ...result });
      this.#wake?.();
    };
    const onError = (error: Error): void => {
      this.#errors.set(id, error);
      settle({ error: { message: messageOf(error), code: Object(error).code } });
    };
    this.#made.set(id, call);
    if (act && source.host.tools.get(name))
      throw new Error(
        `"${name}" is both a builtin and one of the Flow's tools. Rename the tool, or call it from a toolCall node.`,
      );
    if (act) settle({ value: act(context, args) });
    else if (plan)
      site.call(name, args, (made) => plan(source, made)).then(({ value }) => settle({ value }), onError);
    else this.#toolCalls.push(context.tool(name, args).then((value) => settle({ value }), onError));
  }

  async #nextResult(): Promise<CellRecord["results"][0]> {
    if (this.#ready.length === 0)
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
      });
    return this.#ready.shift() as CellRecord["results"][0];
  }

  /** Tool calls that the code did not await are made all the same, also before a `stop`, which throws. */
  async #end(value: Json, { output, calls = [], unhandled = [] }: SliceRecord): Promise<Json> {
    if (output) this.context.log(output);
    try {
      for (const call of calls) this.#begin(call);
      return value;
    } finally {
      await Promise.all(this.#toolCalls);
      this.#listFailures(new Set([...unhandled, ...this.#ready.map(({ call }) => call)]));
    }
  }

  /** Lists each failed call that the code never dealt with, and each failed query that it did not then ask again with success. */
  #listFailures(unseen: Set<number>): void {
    if (this.#errors.size === 0) return;
    const requestOf = (id: number): string => hashOf([this.#made.get(id)?.name, this.#made.get(id)?.args]);
    const succeeded = new Set(
      this.#cell.results.flatMap(({ call, error }) => (error ? [] : requestOf(call))),
    );
    for (const [id, { fault, message }] of this.#errors)
      if (unseen.has(id) || (fault && !succeeded.has(requestOf(id))))
        this.context.incomplete(`${this.#made.get(id)?.name} failed. ${message}`);
  }
}
