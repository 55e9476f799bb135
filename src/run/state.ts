import { Agent, ROOT } from "./agent";
import type { AgentEvent } from "./agent-events";
import type { Failure } from "./errors";
import type { CallAsked, RunEvent, ScopeEvent } from "./events";
import { isAction, isAgentEvent } from "./guards";
import type { Json } from "./json";
import type { Usage } from "./model";
import type { Scope } from "./scope";
import type { Settings } from "./settings";
import { changed } from "./workspace";

export type Status = "RUNNING" | "WAITING" | "COMPLETED" | "FAILED" | "CANCELLED" | "TIMED_OUT";

/** What a view of a run knows without reading its events. */
export interface Summary {
  length: number;
  steps: number;
  status: Status;
  usage: Usage;
  failure?: Failure;
  result?: Json;
}

/** What follows from a journal's events. Each event is applied once, in constant time. */
export class State {
  readonly agents = new Map<string, Agent>();
  /** The agents that wait for nobody. */
  readonly movable = new Set<Agent>();
  readonly scopes = new Map<string, Scope>();
  readonly files = new Map<string, string>();
  /** The summary at the start, and after each completed transition. */
  readonly steps: Summary[] = [];
  settings!: Settings;
  usage: Usage = Object.freeze({ inputTokens: 0, outputTokens: 0 });
  length = 0;
  elapsed = 0;
  /** The value of `elapsed` when the run's time limit last began afresh. */
  clockStart = 0;
  #halt?: Failure;

  get summary(): Summary {
    const { length, usage } = this;
    const steps = this.steps.length - 1;
    const outcome = this.agents.get(ROOT)?.outcome;
    const failure = this.#halt ?? (outcome?.type === "error_output" ? agentFailure(outcome) : undefined);
    if (failure) return { length, steps, usage, status: statusOf(failure), failure };
    if (outcome?.type === "done_output")
      return { length, steps, usage, status: "COMPLETED", result: outcome.result };
    return { length, steps, usage, status: this.movable.size > 0 ? "RUNNING" : "WAITING" };
  }

  get questions(): CallAsked[] {
    return [...this.agents.values()].flatMap(({ cell }) => [...(cell?.unanswered ?? [])]);
  }

  agent(id: string): Agent {
    const agent = this.agents.get(id);
    if (!agent) throw new Error(`An event belongs to the unknown agent "${id}".`);
    return agent;
  }

  apply(event: RunEvent): void {
    this.length++;
    this.elapsed = event.elapsed;
    if ("settings" in event && event.settings) this.settings = event.settings;
    if (isAgentEvent(event)) this.#applyToAgent(event);
    else if ("scope" in event) this.#applyToScope(event);
    else if (event.type === "run_halted") this.#halt = event.failure;
    else if (event.type === "run_resumed") this.#resume();
  }

  #applyToAgent(event: AgentEvent): void {
    if (event.type === "user_query" && !this.agents.has(event.agentId)) {
      const parent = event.parentId === undefined ? undefined : this.agent(event.parentId);
      this.agents.set(event.agentId, new Agent(event, parent));
      for (const [path, text] of Object.entries(event.files ?? {})) this.files.set(path, text);
    }
    const agent = this.agent(event.agentId);
    const { acting } = agent;
    agent.apply(event, this.settings.tools);
    if (event.type === "exec_action" && agent.cell) this.scopes.set(event.id, agent.cell);
    if (event.type === "llm_output") this.#spend(event);
    this.#place(agent);
    if (agent.parent) this.#place(agent.parent);

    const cutOff =
      event.type === "error_output" && (event.error === "interrupted" || event.error === "abandoned");
    const completed = !isAction(event) && !cutOff && (agent.outcome || (acting && !agent.acting));
    if (completed || this.length === 1) this.steps.push({ ...this.summary, steps: this.steps.length });
  }

  #applyToScope(event: ScopeEvent): void {
    const scope = this.scopes.get(event.scope);
    if (!scope) throw new Error(`Event ${event.id} belongs to unknown code.`);
    scope.apply(event);
    if (event.type === "call_ended") {
      if (event.usage) this.#spend(event.usage);
      for (const change of event.changes ?? []) {
        this.files.set(change.path, changed(this.files.get(change.path), change));
      }
    }
    const agent = this.agents.get(event.agentId ?? "");
    if (!agent) return;
    if (event.type === "scope_parked") agent.phase = "asking";
    if (event.type === "call_answered" && agent.phase === "asking") agent.phase = "executing";
    this.#place(agent);
  }

  #resume(): void {
    this.#halt = undefined;
    this.clockStart = this.elapsed;
    const root = this.agents.get(ROOT);
    if (root?.phase !== "failed") return;
    root.restart();
    this.#place(root);
  }

  #place(agent: Agent): void {
    if (agent.outcome || agent.phase === "supervising" || agent.phase === "asking")
      this.movable.delete(agent);
    else this.movable.add(agent);
  }

  #spend({ inputTokens, outputTokens }: Usage): void {
    this.usage = Object.freeze({
      inputTokens: this.usage.inputTokens + inputTokens,
      outputTokens: this.usage.outputTokens + outputTokens,
    });
  }
}

function agentFailure({ error, content }: { error: string; content: string }): Failure {
  return { code: error === "max_iters_exceeded" ? "MAX_ITERS_EXCEEDED" : "AGENT_FAILED", message: content };
}

function statusOf({ code }: Failure): Status {
  if (code === "TIMEOUT") return "TIMED_OUT";
  return code === "CANCELLED" ? code : "FAILED";
}
