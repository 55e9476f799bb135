import { interruptions, nextMove, successors } from "../agent/plan";
import type { Agent } from "../run/agent";
import type { Draft, RunEvent } from "../run/events";
import { isAgentEvent } from "../run/guards";
import type { State } from "../run/state";
import { CellTransition } from "./cell";
import type { Host } from "./host";
import { Repl } from "./repl";
import type { Task, Work } from "./task";
import { takeTurn } from "./turn";

/** The agents of one run as work for the driver, and their sandboxes from step to step. */
export class Agents implements Work {
  readonly #repls = new Map<Agent, Repl>();

  constructor(
    private readonly host: Host,
    private readonly state: State,
  ) {}

  ready(): string[] {
    return Array.from(this.state.movable, ({ id }) => id);
  }

  async perform(id: string, task: Task): Promise<void> {
    const agent = this.state.agent(id);
    const move = nextMove(this.state, agent);
    if (move?.action) task.append([move.action]);
    if (move?.kind === "think") return takeTurn(this.host, task, agent);
    if (!move || !agent.cell) return;
    const repl = this.#repls.get(agent) ?? new Repl(agent, this.host.runtime);
    this.#repls.set(agent, repl);
    await new CellTransition(this.host, task, repl, agent, agent.cell).run();
    if (agent.outcome) this.#close(agent);
  }

  successors(id: string): string[] {
    const next = this.host.eagerChildren ? successors(this.state.agent(id)) : [];
    return next.filter((agent) => this.state.movable.has(agent)).map((agent) => agent.id);
  }

  affectedBy(event: RunEvent): { key: string; overtaken: boolean } | undefined {
    if (event.type === "call_answered" && event.agentId) return { key: event.agentId, overtaken: false };
    if (!event.injected || !isAgentEvent(event)) return undefined;
    const agent = this.state.agent(event.agentId);
    // Only a note leaves the cell that was under way as it is.
    const overtaken = agent.cell === undefined || event.type === "exec_action";
    if (agent.outcome) this.#close(agent);
    return { key: agent.id, overtaken };
  }

  interruptions(reason: string): Draft[] {
    return interruptions(this.state, reason);
  }

  /** Frees the sandboxes. Whoever goes on later gets them back by replay. */
  close(): void {
    for (const agent of this.#repls.keys()) this.#close(agent);
  }

  #close(agent: Agent): void {
    this.#repls.get(agent)?.close();
    this.#repls.delete(agent);
  }
}
