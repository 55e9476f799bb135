import type { JsonObject } from "../../base/json";
import type { AgentOptions, Settings } from "../../contracts/limits";
import type { Summary } from "../../contracts/model";
import type {
  AgentEvent,
  CellEnding,
  DoneOutput,
  ErrorOutput,
  ExecAction,
  ExecOutput,
  UserQuery,
} from "../events/agent-events";
import { unhandled } from "../events/events";
import type { CallEnding, NestedWork } from "./scope";
import { type Caller, Scope } from "./scope";

/** The id of the agent that a run is about. */
export const ROOT = "root";

/** Where an agent stands. In `thinking`, `executing` and `waiting` it has an action open. */
export type Phase =
  | "observed"
  | "thinking"
  | "replied"
  | "executing"
  | "waiting"
  | "supervising"
  | "resumable"
  | "done"
  | "failed";

/** The names of the functions that some code is given. */
export type Functions = Pick<Settings, "tools" | "defaultTools">;

/** One block of code that an agent has run. */
export class Cell extends Scope {
  ending?: CellEnding;
  /** The observation that it ended with. */
  end?: AgentEvent;
  readonly children: Agent[] = [];
  /** Why items and nodes have failed inside graphs or Flows that it called, which went on without them. */
  readonly failedInside: string[] = [];
  /** The children of its latest wait. */
  waitingOn: string[] = [];

  constructor(
    readonly action: ExecAction,
    readonly agent: Agent,
    readonly number: number,
    /** The functions that were on offer when it began. */
    readonly offer: Functions,
    /** How many of its agent's `addedInputs` had come by then. */
    readonly inputsAdded: number,
  ) {
    super(action.id);
  }

  /** Version 0.2 turned some values into other JSON, so of its cells only the names of the calls are compared. */
  protected comparesArgsOf(): boolean {
    return this.action.ownSeed === true;
  }

  get isOpen(): boolean {
    return !this.ending;
  }

  get partOf(): Agent {
    return this.agent;
  }

  get nestedDepth(): number {
    return this.agent.depth + 1;
  }
}

/** One agent, as its events so far have left it. */
export class Agent implements NestedWork {
  readonly id: string;
  readonly events: AgentEvent[] = [];
  readonly cells: Cell[] = [];
  readonly children: Agent[] = [];
  /** The inputs of each follow-up that had any. */
  readonly addedInputs: JsonObject[] = [];
  phase: Phase = "observed";
  /** Model turns taken on its latest query. */
  turns = 0;
  /** Its replies to all queries. */
  replies = 0;
  /** The `seq` of the query that it is working on. A message that comes meanwhile does not count as one. */
  queryAt = 0;
  /** What stands in its prompt for its older turns. */
  summary?: Summary;
  /** What the node that started it, or one of its ancestors, has set. */
  readonly options: AgentOptions;
  outcome?: DoneOutput | ErrorOutput;
  /** An answer to its latest query has been held back, which happens only once. */
  wasHeldBack = false;
  /** How many agents lie between it and the run, through however many graphs. */
  readonly depth: number;
  #unfinishedChildren = 0;

  constructor(
    readonly origin: UserQuery,

    public caller?: Caller,
    readonly parent?: Agent,
  ) {
    this.id = origin.agentId;
    this.depth = parent ? parent.depth + 1 : (caller?.scope.nestedDepth ?? 0);
    this.options = origin.options ?? parent?.options ?? {};
    if (!parent) return;
    parent.children.push(this);
    parent.cell?.children.push(this);
    parent.#unfinishedChildren++;
  }

  /** The cell that has begun and not ended. */
  get cell(): Cell | undefined {
    const last = this.cells.at(-1);
    return last?.ending ? undefined : last;
  }

  get acting(): boolean {
    return this.phase === "thinking" || this.phase === "executing" || this.phase === "waiting";
  }

  /** Its outcome, as the code that started it is told. */
  get report(): CallEnding | undefined {
    const { outcome } = this;
    if (outcome?.type === "done_output") return { value: outcome.result };
    if (!outcome) return undefined;
    const message = `Agent ${this.id} failed: ${outcome.content.split("\n", 1)[0]}`;
    return {
      error:
        outcome.error === "prompt_refused"
          ? { message, code: "LLM_FAILED", fault: outcome.error }
          : { message },
    };
  }

  /** Its cell begins or ceases to wait for a person or a graph. */
  park(parked: boolean): void {
    if (parked) this.phase = "waiting";
    else if (this.phase === "waiting") this.phase = "executing";
  }

  apply(event: AgentEvent, offer: Functions): void {
    this.events.push(event);
    switch (event.type) {
      case "user_query":
        if (!event.injected) this.queryAt = event.seq;
        if (event.inputs && event !== this.origin) this.addedInputs.push(event.inputs);
        this.wasHeldBack = false;
        this.restart();
        break;
      case "llm_action":
        this.phase = "thinking";
        break;
      case "llm_output":
        this.#endCell();
        this.turns++;
        this.replies++;
        this.phase = "replied";
        break;
      case "exec_action":
        this.#endCell();
        this.cells.push(new Cell(event, this, this.cells.length + 1, offer, this.addedInputs.length));
        this.phase = "executing";
        break;
      case "resume_action":
        this.phase = "executing";
        break;
      case "supervising_output":
        if (this.cell)
          Object.assign(this.cell, { waitingOn: event.waitingOn, restedAt: this.cell.results.length });
        this.phase = this.#unfinishedChildren > 0 ? "supervising" : "resumable";
        break;
      case "exec_output":
      case "error_output":
      case "done_output":
        this.#observe(event);
        break;
      default:
        unhandled(event);
    }
  }

  /** A new query, or another try at the last one. A cell under way goes on first. */
  restart(): void {
    this.turns = 0;
    this.outcome = undefined;
    if (!this.cell) this.phase = "observed";
  }

  #observe(event: ExecOutput | ErrorOutput | DoneOutput): void {
    if (event.type === "exec_output" && event.heldBack) this.wasHeldBack = true;
    if (event.type === "error_output" && event.error === "interrupted") {
      this.phase = this.cell ? "resumable" : "observed";
    } else if (event.type === "done_output" || (event.type === "error_output" && event.fatal)) {
      this.#endCell(event.ending);
      this.#finish(event);
    } else if (event.ending || !this.cell) {
      this.#endCell(event.ending);
      this.phase = "observed";
    }
    // Otherwise it is a note to an agent in mid-cell, which reads it when the cell has ended.
  }

  #endCell(ending?: CellEnding): void {
    const { cell } = this;
    if (!cell) return;
    cell.end = this.events.at(-1);
    const overtaken = !ending || ending === "abandoned";
    cell.ending = overtaken ? (cell.restedAt === undefined ? "discarded" : "abandoned") : ending;
  }

  #finish(outcome: DoneOutput | ErrorOutput): void {
    this.outcome = outcome;
    this.phase = outcome.type === "done_output" ? "done" : "failed";
    const { parent } = this;
    if (parent && --parent.#unfinishedChildren === 0 && parent.phase === "supervising")
      parent.phase = "resumable";
  }
}
