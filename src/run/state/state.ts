import type { Failure } from "../../base/errors";
import type { Json } from "../../base/json";
import type { Settings } from "../../contracts/limits";
import type { Usage } from "../../contracts/model";
import { changed } from "../../contracts/workspace";
import type { AgentEvent, UserQuery } from "../events/agent-events";
import type {
  CallAsked,
  FlowActed,
  RunEvent,
  RunHalted,
  RunResumed,
  ScopeEvent,
  SpareReply,
} from "../events/events";
import {
  type GraphEnded,
  type GraphEvent,
  type GraphStarted,
  type NodeStarted,
  ROOT_WALK,
  type UserMessage,
} from "../events/graph-events";
import { isAction, isAgentEvent, isGraphEvent } from "../events/guards";
import type { FailedItem } from "../views/items";
import { type Cost, chargeIn, costWith, NO_COST } from "../views/spending";
import { Agent, Cell } from "./agent";
import type { Caller, CallRecord, Effect, Owner, Scope } from "./scope";
import { isReplied, type Replied, SpareReplies } from "./spare-replies";
import { Attempt, callersFrom, ITEM_FAILED, WalkRecord } from "./walks";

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
export class State {
  readonly agents = new Map<string, Agent>();
  readonly walks = new Map<string, WalkRecord>();
  /** Every cell, and the attempts of nodes that have not ended well. */
  readonly scopes = new Map<string, Scope>();
  readonly files = new Map<string, string>();
  /** The agents that wait for nobody. */
  readonly movable = new Set<Agent>();
  /** Those that have had news since the driver last emptied this. */
  readonly dirty = new Set<Agent | Attempt>();
  /** The snapshot at the start, and after each completed transition. */
  readonly steps: Snapshot[] = [];
  readonly spareReplies = new SpareReplies();
  /** The calls to a Flow with side effects that have started, and that nobody has allowed to start again. */
  readonly flowCalls = new Set<string>();
  /** What nodes, and Flows that serve as models, have said that they lack. */
  readonly reportedFailures: FailedItem[] = [];
  readonly #flowEffects = new Map<string, Effect>();
  /** The agent that the run is about, unless it is about a graph. */
  root?: Agent;
  settings!: Settings;
  usage: Usage = Object.freeze({ inputTokens: 0, outputTokens: 0 });
  cost = NO_COST;
  /** The actions that `prompt` hops have spent. */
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
  #idle = false;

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
    // Whether a graph can move takes its node types to tell, so the driver records when none can.
    return this.movable.size > 0 || (this.#openWalks > 0 && !this.#idle) ? "RUNNING" : "WAITING";
  }

  get snapshot(): Snapshot {
    const { length, usage, cost, status, failure } = this;
    const end = status === "COMPLETED" ? (this.root?.outcome ?? this.#graphEnd) : undefined;
    const result = end && "result" in end ? end.result : undefined;
    return { length, steps: this.steps.length - 1, status, usage, cost, failure, result, reply: this.#reply };
  }

  get questions(): CallAsked[] {
    return [...this.scopes.values()].flatMap((scope) => (scope.isOpen ? [...scope.unanswered] : []));
  }

  agent(id: string): Agent {
    return known(this.agents.get(id), `agent "${id}"`);
  }

  walk(id = ROOT_WALK): WalkRecord {
    return known(this.walks.get(id), `graph "${id}"`);
  }

  apply(event: RunEvent): void {
    this.length++;
    this.elapsed = event.elapsed;
    this.#idle = event.type === "run_waiting";
    if ("settings" in event && event.settings) this.settings = event.settings;
    if ("files" in event)
      for (const [path, text] of Object.entries(event.files ?? {})) this.files.set(path, text);
    this.#spend(event);
    if (isGraphEvent(event)) this.#applyToWalk(event);
    else if (isAgentEvent(event)) this.#applyToAgent(event);
    else if (event.type === "history_summarised") this.agent(event.agentId).summary = event.summary;
    else if ("scope" in event && event.type !== "tokens_spent") this.#applyToScope(event);
    else if (event.type === "replies_offered") this.#offer(event.replies);
    else if (event.type === "flow_called") this.flowCalls.add(event.callId);
    else if (event.type === "flow_acted") this.#noteFlowEffect(event);
    else if (event.type === "run_halted") this.halt = event;
    else if (event.type === "run_resumed") this.#resume(event);
    if (isReplied(event)) this.#takeReply(event);
    if (this.length === 1) this.#completeStep();
  }

  #applyToAgent(event: AgentEvent): void {
    if (event.type === "user_query" && !this.agents.has(event.agentId)) this.#addAgent(event);
    const agent = this.agent(event.agentId);
    const { acting } = agent;
    agent.apply(event, this.settings.tools);
    if (event.type === "exec_action" && agent.cell) this.scopes.set(event.id, agent.cell);
    this.#place(agent);
    if (agent.parent && agent.outcome) this.#place(agent.parent);
    if (agent.outcome && agent.caller && !agent.parent) this.#report(agent.caller, agent.report);

    const cutOff =
      event.type === "error_output" && (event.error === "interrupted" || event.error === "abandoned");
    if (!isAction(event) && !cutOff && (agent.outcome || (acting && !agent.acting))) this.#completeStep();
  }

  #addAgent(query: UserQuery): void {
    const parent = query.parentId === undefined ? undefined : this.agent(query.parentId);
    const caller = parent?.cell ? { scope: parent.cell, call: query.call ?? 0 } : this.#callerOf(query.owner);
    const agent = new Agent(query, parent ? parent.depth + 1 : depthBelow(caller?.scope), caller, parent);
    this.agents.set(agent.id, agent);
    if (!parent) nest(agent);
    if (this.length === 1) this.root = agent;
  }

  #applyToWalk(event: GraphEvent): void {
    if (event.type === "node_ended" || event.type === "iteration_ended")
      for (const message of event.incomplete ?? []) {
        this.reportedFailures.push({ kind: "node", ownerId: event.nodeId, index: event.step ?? 0, message });
        tellCellOf(this.walk(event.walk), message);
      }
    switch (event.type) {
      case "graph_started":
        this.#addWalk(event);
        break;
      case "graph_ended":
        this.#endWalk(event);
        this.#extendStep();
        break;
      case "user_message":
        for (const attempt of this.walk().attempts) attempt.close();
        this.walk().failed.clear();
        this.turn = "running";
        this.unanswered = event;
        this.#reply = this.halt = undefined;
        this.clockStart = this.elapsed;
        break;
      case "turn_ended":
        [this.turn, this.#reply] = ["awaited", event.reply];
        this.#extendStep();
        break;
      case "node_started":
        this.#addAttempt(event);
        break;
      case "node_restarted":
        this.#attempt(event.scope).mayRepeat = false;
        break;
      case "node_failed": {
        const attempt = this.#attempt(event.scope);
        attempt.close();
        attempt.failure = event;
        attempt.retried = attempt.mayRepeat = false;
        if (attempt.effect) attempt.effect.end = { error: { message: event.error } };
        attempt.walk.failed.set(event.nodeId, attempt);
        break;
      }
      case "node_ended": {
        const attempt = this.#attempt(event.scope);
        attempt.close();
        if (attempt.effect) attempt.effect.end = {};
        if (event.handover) this.unanswered = undefined;
        this.scopes.delete(event.scope);
        this.#completeStep();
        break;
      }
      case "node_skipped":
        this.#extendStep();
        break;
      default:
        this.#completeStep();
    }
  }

  #addAttempt(event: NodeStarted): void {
    const walk = this.walk(event.walk);
    const attempt = new Attempt(event, walk);
    attempt.earlier = walk.failed.get(event.nodeId);
    for (const work of attempt.earlier?.nested ?? []) attempt.nested.push(work);
    if (event.sideEffect) attempt.effect = noteEffect({ intent: event }, walk.caller);
    walk.failed.delete(event.nodeId);
    walk.attempts.add(attempt);
    this.scopes.set(attempt.id, attempt);
    if (event.converses) this.turn = "running";
  }

  /** Gives a failed try's agent or graph to the same call of a later try. An agent that had failed goes on. */
  #takeOver(from: Owner, to: Owner): void {
    const work = known(this.#scope(from.scope).calls.get(from.call)?.work, "nested work");
    const caller = { scope: this.#scope(to.scope), call: to.call };
    const effects = work.caller?.scope.record(work.caller.call).effects;
    work.caller = caller;
    Object.assign(caller.scope.record(to.call), { work, effects: effects?.slice() });
    if (work instanceof Agent && work.phase === "failed") {
      work.restart();
      this.#place(work);
    }
    if (work.report) this.#report(caller, work.report);
  }

  #addWalk(event: GraphStarted): void {
    const caller = this.#callerOf(event.owner);
    const walk = new WalkRecord(event, caller, depthBelow(caller?.scope));
    this.walks.set(walk.id, walk);
    nest(walk);
    this.#openWalks++;
    if (!caller && event.graph.requiresUserMessage === true) this.turn = "awaited";
  }

  #endWalk(event: GraphEnded): void {
    const walk = this.walk(event.walk);
    walk.ended = true;
    const code = event.itemFailed && { code: ITEM_FAILED };
    walk.report =
      event.error === undefined ? { value: event.result } : { error: { message: event.error, ...code } };
    if (event.itemFailed && walk.origin.isItem) tellCellOf(walk, event.error ?? "");
    this.#openWalks--;
    for (const attempt of walk.attempts) attempt.close();
    if (walk.caller) this.#report(walk.caller, walk.report);
    else [this.#graphEnd, this.#reply, this.turn] = [event, event.reply, undefined];
  }

  #applyToScope(event: ScopeEvent): void {
    const scope = this.#scope(event.scope);
    scope.apply(event);
    if (event.type === "action_charged") this.actions++;
    if (event.type === "call_started" && event.sideEffect)
      noteEffect({ intent: event }, { scope, call: event.call });
    if (event.type === "call_started" && event.resumes) this.#takeOver(event.resumes, event);
    if (event.type === "call_ended") {
      for (const change of event.changes ?? [])
        this.files.set(change.path, changed(this.files.get(change.path), change));
    }
    if (event.type === "scope_parked" || event.type === "call_answered")
      this.#park(scope, event.type === "scope_parked");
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

  /** Tells the code that started some nested work how it ended. */
  #report({ scope, call }: Caller, report: CallRecord["report"]): void {
    if (!scope.isOpen) return;
    scope.record(call).report = report;
    scope.news.push(call);
    this.#park(scope, false);
  }

  #park(scope: Scope, parked: boolean): void {
    if (scope instanceof Cell) {
      scope.agent.park(parked);
      this.#place(scope.agent);
    } else if (scope instanceof Attempt) {
      scope.parked = parked;
      this.dirty.add(scope);
    }
  }

  /** Replies that a run starts with belong to its step 0. */
  #offer(replies: readonly SpareReply[]): void {
    this.spareReplies.add(replies);
    if (this.length === 2) this.steps.splice(0, 1, this.snapshot);
  }

  #resume({ repeats }: RunResumed): void {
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
    this.#place(this.root);
  }

  #place(agent: Agent): void {
    if (agent.outcome || agent.phase === "supervising" || agent.phase === "waiting")
      this.movable.delete(agent);
    else this.movable.add(agent);
    this.dirty.add(agent);
  }

  #completeStep(): void {
    const { snapshot } = this;
    snapshot.steps++;
    this.steps.push(snapshot);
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

  #callerOf(owner?: Owner): Caller | undefined {
    return owner && { scope: this.#scope(owner.scope), call: owner.call };
  }

  #scope(id: string): Scope {
    return known(this.scopes.get(id), `code "${id}"`);
  }

  #attempt(id: string): Attempt {
    const scope = this.scopes.get(id);
    return known(scope instanceof Attempt ? scope : undefined, `firing "${id}"`);
  }
}

function nest(work: Agent | WalkRecord): void {
  if (!work.caller) return;
  const { scope, call } = work.caller;
  scope.nested.push(work);
  scope.record(call).work = work;
}

/** The cell that called this graph, or one around it, must hear of what fails inside. */
function tellCellOf({ caller }: WalkRecord, message: string): void {
  const cell = callersFrom(caller).find(({ scope }) => scope instanceof Cell)?.scope as Cell | undefined;
  cell?.failedInside.push(message);
}

function noteEffect(effect: Effect, first?: Caller): Effect {
  for (const { scope, call } of callersFrom(first)) {
    const record = scope.record(call);
    record.effects ??= [];
    record.effects.push(effect);
  }
  return effect;
}

/** Agents are one deeper than the agent whose cell led to them, through however many graphs. */
export function depthBelow(owner?: Scope): number {
  if (owner instanceof Cell) return owner.agent.depth + 1;
  return owner instanceof Attempt ? owner.walk.depth : 0;
}

function known<T>(found: T | undefined, what: string): T {
  if (!found) throw new Error(`An event belongs to the unknown ${what}.`);
  return found;
}
