import * as v from "valibot";
import { type Failure, invalid } from "../base/errors";
import { asText, type Json, type JsonObject } from "../base/json";
import { checked, object, optionsOf } from "../base/options";
import type { Settings } from "../contracts/limits";
import type { Usage } from "../contracts/model";
import type { FileInput } from "../files/file-input";
import type { FileView } from "../files/file-view";
import { pathOfInput } from "../files/paths";
import type { AgentEvent } from "./events/agent-events";
import type { FailedItem } from "./events/event-fields";
import type { Draft, RunEvent } from "./events/events";
import type { CallAsked } from "./events/scope-events";
import type { Journal, Origin } from "./journal";
import { type Agent, type Phase, ROOT } from "./state/agent";
import type { Cost } from "./state/cost";
import type { Snapshot, State, Status } from "./state/state";
import { branch, type Injection, injections, isNote, replaced } from "./steering";
import type { SideEffect } from "./views/branches";
import { sharedLength, sideEffectsMissing } from "./views/branches";
import { type Batch, batchesOf, failedItemsOf } from "./views/items";
import { type LogLine, logOf } from "./views/log";
import { offerReplies, repliesOf, repliesReplaced } from "./views/paid-replies";
import { type Spending, spendingOf } from "./views/spending";
import { dataOf, hopsOf, type RunRecord, recordOf, type TrailHop } from "./views/trail";

/** One agent of a run, at a glance. */
export interface AgentSummary {
  id: string;
  parentId?: string;
  depth: number;
  query: string;
  phase: Phase;
  /** Its first and latest events, in milliseconds on the run's clock. */
  span: [from: number, to: number];
}

/** An agent's id, or a test that picks among the unfinished agents. */
type Target = string | RegExp | ((agent: AgentSummary) => boolean);

const INJECTION = optionsOf({
  target: v.union(
    [v.string(), v.instance(RegExp), v.function()],
    "must be an agent's id, a RegExp or a function",
  ),
  event: object,
});

/** An immutable view of a run up to some point. Taking and keeping one costs next to nothing. */
export class Run {
  /** The same in all views of a run. A branch has its own. */
  readonly id: string;
  readonly status: Status;
  /** Why the run, or the latest turn of a conversation, has failed. */
  readonly failure?: Failure;
  /** The tokens of all model calls so far. */
  readonly usage: Usage;
  readonly cost: Cost;
  /** How many transitions have been completed. */
  readonly steps: number;
  readonly #journal: Journal;
  readonly #snapshot: Snapshot;
  #events?: readonly RunEvent[];
  #pastState?: State;

  /** @internal */
  constructor(journal: Journal, snapshot = journal.state.snapshot) {
    this.#journal = journal;
    this.#snapshot = snapshot;
    this.id = journal.id;
    this.status = snapshot.status;
    this.failure = snapshot.failure;
    this.usage = snapshot.usage;
    this.cost = snapshot.cost;
    this.steps = snapshot.steps;
    Object.freeze(this);
  }

  /** It is neither running nor waiting for a person. */
  get finished(): boolean {
    return this.status !== "RUNNING" && this.status !== "WAITING";
  }

  /** The value of a completed run. */
  result(): Json | undefined {
    return this.#snapshot.result;
  }

  /** What the run last said to its user, as text. */
  get reply(): string | undefined {
    const result = this.result();
    return this.#snapshot.reply ?? (result === undefined ? undefined : asText(result));
  }

  /** The journal up to this view. */
  get events(): readonly RunEvent[] {
    this.#events ??= Object.freeze(this.#journal.events.slice(0, this.length));
    return this.#events;
  }

  /** Every agent, parents before their children. */
  get agents(): AgentSummary[] {
    return Array.from(this.state.agents.values(), summarise);
  }

  get agentIds(): string[] {
    return [...this.state.agents.keys()];
  }

  /** One agent's actions and observations, in order. */
  trajectory(agentId = ROOT): AgentEvent[] {
    return [...this.agent(agentId).events];
  }

  /** The graph that the run is about, as its file has it. */
  get graph(): Readonly<JsonObject> | undefined {
    const [first] = this.#journal.events;
    return first?.type === "graph_started" ? first.graph : undefined;
  }

  /** A line for each firing of a node, and for each node that was skipped, with the reason. */
  get log(): LogLine[] {
    return logOf(this.events);
  }

  /** The trail of firings along routing edges, with the edge that each took. */
  get hops(): TrailHop[] {
    return hopsOf(this.events);
  }

  /** What `prompt` nodes have extracted. */
  get data(): JsonObject {
    return dataOf(this.events);
  }

  /** The trail and the data, with the checkpoint and what is left of the budgets. */
  get record(): RunRecord {
    return recordOf(this.events, this.state);
  }

  /** What the run went on without: failed queries, sub-agents and items of a `map`, and what nodes say that they lack. */
  get failedItems(): FailedItem[] {
    return failedItemsOf(this.state);
  }

  /** Tokens and dollars, in a row for each model that each agent or node has used. */
  get spending(): Spending[] {
    return spendingOf(this.events, this.state);
  }

  /** The batches of queries, sub-agents and items that are under way, and how far each has got. */
  get batches(): Batch[] {
    return batchesOf(this.state);
  }

  /** The questions and approvals that wait for a person. */
  get questions(): CallAsked[] {
    return this.state.questions;
  }

  /** The text of each file that the run has written or edited, or had as `files` at its start, by path. */
  get files(): Map<string, string> {
    return new Map(this.state.files.written);
  }

  /** The files and folders among its inputs, as they were given. */
  get inputFiles(): FileInput[] {
    return [...this.state.files.inputs.values()];
  }

  /** The path of every file in the workspace: the inputs, and what the run has written. */
  get paths(): string[] {
    return this.state.files.paths();
  }

  /** What the run has done to each file that it has changed, by path. */
  get changes(): Map<string, "added" | "edited" | "deleted"> {
    return this.state.files.changes();
  }

  /** A file of the workspace as it is in this view, whatever its size. */
  file(path: string): FileView | undefined {
    return this.state.files.get(pathOfInput(path));
  }

  /** What the run has changed in the files and folders that it was given, for `git apply`. It is "" if that is nothing. */
  async patch(): Promise<string> {
    const { patchOf } = await import("../files/patch/patch");
    return patchOf(this.state.files);
  }

  /** The limits and options that the run carries. */
  get settings(): Readonly<Settings> {
    return this.state.settings;
  }

  /** For a branch, the run and the step that it came from. */
  get origin(): Origin | undefined {
    return this.#journal.origin;
  }

  /** The newest view of this run that the page has. */
  get latest(): Run {
    return this.isNewest ? this : new Run(this.#journal);
  }

  /** The run as it was after `step` transitions. */
  at(step: number): Run {
    const snapshot = step <= this.steps ? this.#journal.state.steps[step] : undefined;
    if (!snapshot) throw invalid(`This run has steps 0 to ${this.steps}, and no step ${step}.`);
    return new Run(this.#journal, snapshot);
  }

  /** A new run that begins as this view, whether or not it is the newest. */
  branch(): Run {
    return new Run(branch(this.#journal, this.length));
  }

  /** How many of its first events this view has in common with another run: the place where two branches part. */
  sharedLength(other: Run): number {
    return sharedLength(this.events, other.events);
  }

  /** The side effects of this view that a branch of it does not have, and so may cause a second time. */
  sideEffectsMissingFrom(branch: Run): SideEffect[] {
    return sideEffectsMissing(this.events, branch.events);
  }

  /** Adds an event to the trajectory of each agent that `target` picks. */
  inject(injection: { target: Target; event: Injection }): Run {
    const { target, event } = checked("inject", INJECTION, injection);
    if (!target || !event) throw invalid("An injection needs a target and an event.");
    const picked =
      typeof target === "string"
        ? [this.agent(target)]
        : [...this.state.agents.values()].filter((agent) =>
            target instanceof RegExp ? agent.id.search(target) >= 0 : target(summarise(agent)),
          );
    const agents = picked.filter(({ outcome }) => !outcome);
    if (picked.length === 0) throw invalid("No agent matches the injection's target.");
    if (agents.length === 0) throw invalid(`"${picked[0]?.id}" has finished. Rewind, or replace its result.`);
    const journal = this.continuation();
    const targets = agents.map(({ id }) => journal.state.agent(id));
    const drafts = injections(journal.state, targets, event);
    // A cell that the injection ends, or that a new branch leaves out, need not be paid for again.
    const overtaken = isNote(drafts.at(-1) as Draft<AgentEvent>)
      ? []
      : targets.flatMap(({ cell }) => cell ?? []);
    const spare = [
      ...overtaken.flatMap((cell) => repliesOf(journal, cell)),
      ...(journal.isUntouched ? repliesReplaced(journal, { agentId: targets[0]?.id }) : []),
    ];
    journal.append([...offerReplies(spare), ...drafts]);
    return new Run(journal);
  }

  /** A branch in which one event is another: a query, a reply, a cell's code, its output or a child's result. */
  replace(old: Pick<RunEvent, "id"> | string, event: Injection): Run {
    return new Run(replaced(this.#journal, this.length, typeof old === "string" ? old : old.id, event));
  }

  /** Answers one of `questions`. An approval takes `true`, or else `false` or the reason for declining. */
  answer(question: Pick<CallAsked, "id"> | string, answer: Json): Run {
    const id = typeof question === "string" ? question : question.id;
    const asked = this.questions.find((open) => open.id === id);
    if (!asked) throw invalid(`This run has no open question "${id}".`);
    const { agentId, scope, call } = asked;
    const journal = this.continuation();
    journal.append([
      { type: "call_answered", agentId, scope, call, answer: JSON.parse(JSON.stringify(answer ?? null)) },
    ]);
    return new Run(journal);
  }

  /** @internal */
  get journal(): Journal {
    return this.#journal;
  }

  /** @internal */
  get length(): number {
    return this.#snapshot.length;
  }

  /** @internal */
  get isNewest(): boolean {
    return this.length === this.#journal.events.length;
  }

  /** @internal Valid only until the journal next grows. */
  get state(): State {
    if (this.isNewest) return this.#journal.state;
    this.#pastState ??= this.#journal.stateAt(this.length);
    return this.#pastState;
  }

  /** @internal */
  agent(id: string): Agent {
    const agent = this.state.agents.get(id);
    if (!agent) throw invalid(`This run has no agent "${id}".`);
    return agent;
  }

  /** @internal The journal that new events go to: history is never overwritten. */
  continuation(): Journal {
    return this.isNewest ? this.#journal : branch(this.#journal, this.length);
  }
}

function summarise({ id, parent, depth, origin, phase, events }: Agent): AgentSummary {
  const span: AgentSummary["span"] = [events[0]?.elapsed ?? 0, events.at(-1)?.elapsed ?? 0];
  return { id, parentId: parent?.id, depth, query: origin.content, phase, span };
}
