// What an agent's summary has beyond a conversation's: its variables, and the request that it is still working on.

import { planCompaction } from "../agent/compaction";
import { ModelError } from "../model/failure";
import type { Agent } from "../run/agent";
import { isItemFault, RunFailure } from "../run/errors";
import { type Message, roughSizeOf } from "../run/model";
import type { Answer, Question } from "./gate";
import type { Host } from "./host";
import { entriesOf, promptFor } from "./prompting";
import { Repl } from "./repl";
import type { Task } from "./task";

const MAX_VARIABLES = 100;

export type Ask = (
  messages: Message[],
  question: Pick<Question, "callId" | "compacts" | "isAside" | "record">,
) => Promise<void>;

/** Records a summary of an agent's older turns, so that its prompt fits in `room`. Gives false if none could help. */
export async function summarise(
  host: Host,
  task: Task,
  agent: Agent,
  room: number,
  ask: Ask,
): Promise<boolean> {
  const { settings } = task.journal.state;
  const entries = entriesOf(agent, settings);
  const lastAnswer = entries.findLastIndex(({ answered }) => answered !== undefined);
  const open = entries.slice(lastAnswer + 1).filter(({ asked }) => asked);
  // What is still open is kept whole, unless it is from a try that failed and has been overtaken by a new request.
  const wanted = open.filter(({ at }) => at >= agent.queryAt);
  const bare = promptFor(host, task.journal, agent, { settings, length: 1 });
  const compaction = planCompaction({
    entries: entries.map((entry) => (wanted.includes(entry) ? { ...entry, asked: "" } : entry)),
    earlier: agent.summary,
    room,
    fixed: roughSizeOf([...bare, ...wanted.map(({ message }) => message)]),
    task: agent.origin.content,
  });
  if (!compaction) return false;

  const requests = wanted
    .filter(({ at }) => at < compaction.covers)
    .map(({ asked }) => `The user now asks: ${asked}`);
  const closing = [await variablesOf(host, task, agent), ...requests].filter(Boolean).join("\n\n");
  const record = (answer?: Answer): void => {
    const { reply, ...marks } = answer ?? {};
    const notes = reply?.truncated ? undefined : reply?.text;
    const summary = compaction.summaryWith(notes, closing);
    task.append([
      { type: "history_summarised", agentId: agent.id, summary, ...marks, model: reply?.model, reply: notes },
    ]);
  };
  await ask(compaction.request, {
    callId: `${agent.id}/summary ${compaction.covers}`,
    isAside: true,
    record,
  }).catch((error) => {
    if (!(error instanceof ModelError)) throw error;
    // A summary can do without notes, but an outage must not be the reason that it has none.
    if (!isItemFault(error.fault)) throw new RunFailure("LLM_FAILED", error.message, { fault: error.fault });
    record();
  });
  return true;
}

/** They are read in a sandbox of their own, since reading a value may run its getters. */
async function variablesOf({ runtime }: Host, { journal, signal }: Task, agent: Agent): Promise<string> {
  const repl = new Repl(agent, runtime);
  const all = await repl.variables(journal.state.settings, signal).finally(() => repl.close());
  const names = all.map(({ name, type }) => (all.length > MAX_VARIABLES / 4 ? name : `${name}: ${type}`));
  const more = names.length - MAX_VARIABLES;
  if (more > 0) names.splice(MAX_VARIABLES / 2, more, `${more} more (see Object.keys(globalThis))`);
  return all.length > 0 ? `Your variables are intact: ${names.join(", ")}.` : "";
}
