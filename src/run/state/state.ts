import type { Failure } from "../../base/errors";
import type { Json } from "../../base/json";
import type { Settings } from "../../contracts/limits";
import type { Usage } from "../../contracts/model";
import { FileInput } from "../../files/file-input";
import { isWithin, pathOfInput } from "../../files/paths";
import { RunFiles } from "../../files/run-files";
import type { AgentEvent, UserQuery } from "../events/agent-events";
import type { FailedItem } from "../events/event-fields";
import type { RunEvent } from "../events/events";
import { unhandled } from "../events/events";
import { blobKey, type FileRead, type InputFile } from "../events/file-events";
import type {
  GraphEnded,
  GraphEvent,
  GraphStarted,
  IterationEnded,
  NodeEnded,
  UserMessage,
} from "../events/graph-events";
import { isAction, isAgentEvent, isGraphEvent } from "../events/guards";
import type { FlowActed, RunHalted } from "../events/run-events";
import type { ScopeEvent } from "../events/scope-events";
import { isScopeEvent } from "../events/scope-events";
import { Agent, Cell } from "./agent";
import { type Cost, chargeIn, costWith, NO_COST } from "./cost";
import type { Effect, NestedWork } from "./scope";
import { callersFrom, noteEffect } from "./scope";
import { isReplied, type Replied, SpareReplies } from "./spare-replies";
import { Attempt, WalkRecord } from "./walks";
import { WorkTree } from "./work-tree";

/** Where a run stands. `WAITING` is for a person. */
export type Status = "RUNNING" | "WAITING" | "COMPLETED" | "FAILED" | "CANCELLED" | "TIMED_OUT";

/** What a view of a run knows without reading its events. */
export interface Snapshot {
  length: number;
  steps: number;
  status: Status;
  usage: Usage;
  cost: Cost;
  failure?: Failure;
  result?: Json;
  reply?: string;
}

/** What follows from a journal's events. Each event is applied once, in constant time. */
export class State extends WorkTree {
  readonly files = new RunFiles();
  /** The input files that have yet to be read, by id. */
  readonly filesToRead = new Map<string, InputFile>();
  /** The snapshot at the start, and after each completed transition. */
  readonly steps: Snapshot[] = [];
  readonly spareReplies = new SpareReplies();
  /** The calls to a Flow with side effects that have started, and that nobody has allowed to start again. */
  readonly flowCalls = new Set<string>();
  /** The failed items that nodes, and Flows that serve as models, have reported. */
  readonly reportedFailures: FailedItem[] = [];
  readonly #flowEffects = new Map<string, Effect>();
  /** The agent that the run is about, unless it is about a graph. */
  root?: Agent;
  settings!: Settings;
  usage: Usage = Object.freeze({ inputTokens: 0, outputTokens: 0 });
  cost = NO_COST;
  /** How much of `limits.actions` nodes have used. */
  actions = 0;
  length = 0;
  elapsed = 0;
  /** The value of `elapsed` when the run's time limit last began afresh. */
  clockStart = 0;
  /** For a conversation: whether its next turn is the user's, or a turn is under way. */
  turn?: "awaited" | "running";
  /** The user's latest message, until a node has answered it or handed it on. */
  unanswered?: UserMessage;
  halt?: RunHalted;
  #reply?: string;
  #graphEnd?: GraphEnded;
  #openWalks = 0;
  #isIdle = false;

  /** `blobs` are the journal's. */
  constructor(private readonly blobs: ReadonlyMap<string, Blob> = new Map()) {
    super();
  }

  get failure(): Failure | undefined {
    const outcome = this.root?.outcome;
    if (this.halt || outcome?.type !== "error_output") return this.halt?.failure;
    const code = outcome.error === "max_iters_exceeded" ? "MAX_ITERS_EXCEEDED" : "AGENT_FAILED";
    return { code, message: outcome.content };
  }

  get status(): Status {
    const code = this.failure?.code;
    if (code === "TIMEOUT" || code === "CANCELLED") return code === "TIMEOUT" ? "TIMED_OUT" : code;
    // A failed turn does not end its conversation.
    if (code) return this.turn === "running" && code !== "STORAGE_FAILED" ? "WAITING" : "FAILED";
    if (this.root?.outcome || this.#graphEnd) return "COMPLETED";
    if (this.turn === "awaited") return "WAITING";
    // Without the node types it cannot be told here whether a graph can move. So the driver records when none can.
    return this.movable.size > 0 || (this.#openWalks > 0 && !this.#isIdle) ? "RUNNING" : "WAITING";
  }

  get snapshot(): Snapshot {
    const { length, usage, cost, status, failure } = this;
    const end = status === "COMPLETED" ? (this.root?.outcome ?? this.#graphEnd) : undefined;
    const result = end && "result" in end ? end.result : undefined;
    return { length, steps: this.steps.length - 1, status, usage, cost, failure, result, reply: this.#reply };
  }

  /** Every event of every journal comes through here, whether it is new, loaded or imported. */
  apply(event: RunEvent): void {
    this.length++;
    this.elapsed = event.elapsed;
    this.#isIdle = false;
    this.#spend(event);
    if (isGraphEvent(event)) this.#applyToWalk(event);
    else if (isAgentEvent(event)) this.#applyToAgent(event);
    else if (isScopeEvent(event)) this.#applyToScope(event);
    else this.#applyToRun(event);
    if (isReplied(event)) this.#takeReply(event);
    if (this.length === 1) this.#completeStep();
  }

  #applyToRun(event: Exclude<RunEvent, GraphEvent | AgentEvent | ScopeEvent>): void {
    switch (event.type) {
      case "run_configured":
        this.settings = event.settings;
        break;
      case "run_waiting":
        this.#isIdle = true;
        break;
      case "run_halted":
        this.halt = event;
        break;
      case "run_resumed":
        this.#resume(event.repeats);
        break;
      case "history_summarised":
        this.agent(event.agentId).summary = event.summary;
        break;
      case "replies_offered":
        this.spareReplies.add(event.replies);
        this.#extendStart();
        break;
      case "file_read":
        this.#addFile(event);
        this.#extendStart();
        break;
      case "flow_called":
        this.flowCalls.add(event.callId);
        break;
      case "flow_acted":
        this.#noteFlowEffect(event);
        break;
      case "tokens_spent":
        break;
      default:
        unhandled(event);
    }
  }

  #applyToAgent(event: AgentEvent): void {
    if (event.type === "user_query" && !this.agents.has(event.agentId)) this.#addAgent(event);
    const agent = this.agent(event.agentId);
    const { acting } = agent;
    if (event.type === "user_query" && event.seq > 0) this.#addInputs(event);
    agent.apply(event, this.settings);
    if (event.type === "exec_action" && agent.cell) this.scopes.set(event.id, agent.cell);
    this.place(agent);
    if (agent.parent && agent.outcome) this.place(agent.parent);
    if (agent.outcome && agent.caller && !agent.parent) this.report(agent.caller, agent.report);

    const cutOff =
      event.type === "error_output" && (event.error === "interrupted" || event.error === "abandoned");
    if (!isAction(event) && !cutOff && (agent.outcome || (acting && !agent.acting))) this.#completeStep();
  }

  #addAgent(query: UserQuery): void {
    const parent = query.parentId === undefined ? undefined : this.agent(query.parentId);
    const caller = parent?.cell ? { scope: parent.cell, call: query.call ?? 0 } : this.callerOf(query.owner);
    const agent = new Agent(query, caller, parent);
    this.agents.set(agent.id, agent);
    if (!parent) this.#begin(agent, query);
    if (this.length === 1) this.root = agent;
  }

  /** Ties an agent or a walk to the call that started it, or takes from it what the run starts with. */
  #begin(work: NestedWork, start: UserQuery | GraphStarted): void {
    this.settings = start.settings ?? this.settings;
    if (this.length === 1) this.#addInputs(start);
    if (!work.caller) return;
    work.caller.scope.nested.push(work);
    work.caller.scope.record(work.caller.call).work = work;
  }

  /** Takes the inputs of a run's first event or of a follow-up, in place of any of the same names. */
  #addInputs({ inputs = {}, inputFiles = [], files = {} }: UserQuery | GraphStarted): void {
    for (const [id, { path }] of this.filesToRead)
      if (Object.keys(inputs).some((name) => isWithin(path, pathOfInput(name)))) this.filesToRead.delete(id);
    this.files.addValues(
      inputs,
      inputFiles.map(({ path }) => path),
    );
    this.files.seed(files);
    for (const file of inputFiles) this.filesToRead.set(file.id, file);
  }

  #addFile({ file: id, contents }: FileRead): void {
    const file = this.filesToRead.get(id);
    if (!file) throw new Error(`The run has no file "${id}" to read.`);
    const blobAt = (index: number): Blob => this.blobs.get(blobKey(id, index)) as Blob;
    this.files.addInput(id, new FileInput(file.path, contents, blobAt, id));
    this.filesToRead.delete(id);
  }

  #applyToWalk(event: GraphEvent): void {
    switch (event.type) {
      case "graph_started":
        this.#addWalk(event);
        break;
      case "graph_ended":
        this.#endWalk(event);
        this.#extendStep();
        break;
      case "user_message":
        this.walk().attempts.clear();
        this.walk().failed.clear();
        this.turn = "running";
        this.unanswered = event;
        this.#reply = this.halt = undefined;
        this.clockStart = this.elapsed;
        break;
      case "turn_ended":
        this.turn = "awaited";
        this.#reply = event.reply;
        this.#extendStep();
        break;
      case "node_started":
        this.scopes.set(event.id, this.walk(event.walk).addAttempt(event));
        if (event.converses) this.turn = "running";
        break;
      case "node_restarted":
        this.attempt(event.scope).mayRepeat = false;
        break;
      case "node_failed":
        this.attempt(event.scope).end(event);
        break;
      case "node_ended":
        this.attempt(event.scope).end();
        this.scopes.delete(event.scope);
        if (event.handover) this.unanswered = undefined;
        this.#endFiring(event);
        break;
      case "node_skipped":
        this.#extendStep();
        break;
      case "iteration_started":
        this.#completeStep();
        break;
      case "iteration_ended":
        this.#endFiring(event);
        break;
      default:
        unhandled(event);
    }
  }

  #endFiring({ walk, nodeId, step = 0, incomplete = [] }: NodeEnded | IterationEnded): void {
    for (const message of incomplete) {
      this.reportedFailures.push({ kind: "node", ownerId: nodeId, index: step, message });
      tellCellOf(this.walk(walk), message);
    }
    this.#completeStep();
  }

  #addWalk(event: GraphStarted): void {
    const walk = new WalkRecord(event, this.callerOf(event.owner));
    this.walks.set(walk.id, walk);
    this.#begin(walk, event);
    this.#openWalks++;
    if (!walk.caller && event.graph.requiresUserMessage === true) this.turn = "awaited";
  }

  #endWalk(event: GraphEnded): void {
    const walk = this.walk(event.walk);
    walk.end(event);
    this.#openWalks--;
    if (event.itemFailed && walk.origin.isItem) tellCellOf(walk, event.error ?? "");
    if (walk.caller) this.report(walk.caller, walk.report);
    else {
      this.#graphEnd = event;
      this.#reply = event.reply;
      this.turn = undefined;
    }
  }

  #applyToScope(event: ScopeEvent): void {
    const scope = this.scope(event.scope);
    scope.apply(event);
    if (event.type === "action_charged") this.actions++;
    if (event.type === "call_started" && event.resumes) this.takeOver(event.resumes, event);
    if (event.type === "call_ended") for (const change of event.changes ?? []) this.files.apply(change);
    if (event.type === "scope_parked" || event.type === "call_answered")
      this.park(scope, event.type === "scope_parked");
  }

  #takeReply(event: Replied): void {
    this.spareReplies.strike(event);
    for (const item of event.lacks ?? []) {
      this.reportedFailures.push(item);
      const scope = "scope" in event && this.scopes.get(event.scope);
      if (scope instanceof Cell) scope.failedInside.push(item.message);
    }
  }

  #noteFlowEffect(event: FlowActed): void {
    const scope = this.scopes.get(event.owner.scope);
    const effect =
      this.#flowEffects.get(event.key) ??
      noteEffect({ intent: event }, scope && { scope, call: event.owner.call });
    effect.end = event.end;
    this.#flowEffects.set(event.key, effect);
  }

  /** A retry: what has failed may go on, with a fresh clock. */
  #resume(repeats?: string): void {
    for (const scope of this.scopes.values()) {
      if (!(scope instanceof Attempt)) continue;
      scope.retried = true;
      scope.mayRepeat ||= scope.id === repeats;
    }
    if (repeats) this.flowCalls.delete(repeats);
    this.halt = undefined;
    this.clockStart = this.elapsed;
    if (this.root?.phase !== "failed") return;
    this.root.restart();
    this.place(this.root);
  }

  #completeStep(): void {
    const { snapshot } = this;
    snapshot.steps++;
    this.steps.push(snapshot);
  }

  /** The files and replies that a run starts with belong to its step 0. */
  #extendStart(): void {
    if (this.steps.length === 1 && this.steps[0]?.length === this.length - 1) this.steps[0] = this.snapshot;
  }

  /** What follows from a step with no work done, such as a skipped node, belongs to that step. */
  #extendStep(): void {
    if (this.steps.length > 1 && this.steps.at(-1)?.length === this.length - 1)
      this.steps.splice(-1, 1, this.snapshot);
  }

  #spend(event: RunEvent): void {
    const charge = chargeIn(event);
    if (!charge) return;
    const { inputTokens, outputTokens } = charge.usage;
    this.cost = costWith(this.cost, charge.dollars);
    this.usage = Object.freeze({
      inputTokens: this.usage.inputTokens + inputTokens,
      outputTokens: this.usage.outputTokens + outputTokens,
    });
  }
}

/** The cell that called this graph, or one around it, must hear of what fails inside. */
function tellCellOf({ caller }: WalkRecord, message: string): void {
  const cell = callersFrom(caller).find(({ scope }) => scope instanceof Cell)?.scope as Cell | undefined;
  cell?.failedInside.push(message);
}
