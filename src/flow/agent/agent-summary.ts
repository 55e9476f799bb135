// What an agent's summary has beyond a conversation's: its variables, and the request that it is still working on.

import { type Compaction, type Entry, planCompaction } from "../../agent/prompt/compaction";
import { estimatePromptTokens, type Message } from "../../contracts/model";
import type { Journal } from "../../run/journal";
import type { Agent } from "../../run/state/agent";
import type { Task } from "../driver/task";
import type { Host } from "../host";
import type { Answer, GatewayCall } from "../models/gateway-call";
import { replOf } from "./agent-repl";
import { entriesOf, promptFor } from "./prompting";

const MAX_VARIABLES = 100;

export type Ask = (
  messages: Message[],
  question: Pick<GatewayCall, "callId" | "compacts" | "isAside" | "record">,
) => Promise<void>;

interface AgentCompaction extends Compaction {
  /** The user's words that are still to be answered, and that the summary covers. */
  requests: string[];
}

export function planSummary(
  host: Host,
  journal: Journal,
  agent: Agent,
  room: number,
): AgentCompaction | undefined {
  const { settings } = journal.state;
  const entries = entriesOf(journal, agent, settings);
  const bare = promptFor(host, journal, agent, { settings, length: 1 });
  const sizeWith = (more: Entry[]): number =>
    estimatePromptTokens([...bare, ...more.map(({ message }) => message)]);
  const since = Math.max(agent.queryAt, entries.findLast(({ answered }) => answered !== undefined)?.at ?? 0);
  let open = entries.filter(({ at, asked }) => asked && at >= since);
  // An open request is kept whole. One that could never fit has failed already, and must not fail those after it.
  while (open.length > 1 && sizeWith(open) > room) {
    const longest = open
      .slice(0, -1)
      .reduce((a, b) => (a.message.content.length < b.message.content.length ? b : a));
    open = open.filter((entry) => entry !== longest);
  }
  const compaction = planCompaction({
    // It is not among the excerpts as well.
    entries: entries.map((entry) => (open.includes(entry) ? { ...entry, asked: "" } : entry)),
    earlier: agent.summary,
    room,
    fixed: sizeWith(open),
    task: agent.origin.content,
  });
  return (
    compaction && {
      ...compaction,
      requests: open.flatMap(({ at, asked = "" }) => (at < compaction.covers ? asked : [])),
    }
  );
}

/** Records the summary, together with the call for its notes if there is a way to `ask`. */
export async function summarise(
  host: Host,
  task: Task,
  agent: Agent,
  compaction: AgentCompaction,
  ask?: Ask,
): Promise<void> {
  const requests = compaction.requests.map((request) => `The user now asks: ${request}`);
  const closing = [await variablesOf(host, task, agent), ...requests].filter(Boolean).join("\n\n");
  const record = (answer?: Answer): void => {
    const { reply, ...marks } = answer ?? {};
    const summary = compaction.summaryWith(reply, closing);
    const call = { ...marks, model: reply?.model, reply: reply?.truncated ? undefined : reply?.text };
    task.append([{ type: "history_summarised", agentId: agent.id, summary, ...call }]);
  };
  if (ask)
    await ask(compaction.request, {
      callId: `${agent.id}/summary ${compaction.covers}`,
      isAside: true,
      compacts: "if refused",
      record,
    });
  else record();
}

/** They are read in a sandbox of their own, since reading a value may run its getters. */
async function variablesOf({ runtime }: Host, { journal, signal }: Task, agent: Agent): Promise<string> {
  const repl = replOf(agent, journal.state.files, runtime);
  const all = await repl.variables(journal.state.settings, signal).finally(() => repl.close());
  const names = all.map(({ name, type }) => (all.length > MAX_VARIABLES / 4 ? name : `${name}: ${type}`));
  const more = names.length - MAX_VARIABLES;
  if (more > 0) names.splice(MAX_VARIABLES / 2, more, `${more} more (see Object.keys(globalThis))`);
  return all.length > 0 ? `Your variables are intact: ${names.join(", ")}.` : "";
}
