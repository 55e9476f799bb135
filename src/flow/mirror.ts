import type { Draft, FlowActed, RunEvent } from "../run/events";
import type { Run } from "../run/run";
import type { Question } from "./gate";
import type { Engine } from "./task";

type Act = Pick<FlowActed, "key" | "name" | "args" | "end">;

/**
 * Copies the tokens and side effects of a Flow that serves as a model into the run that asked it. That is done as they
 * happen, so that they count also if the Flow fails or the page closes. Gives the way to stop.
 */
export function mirror({ journal, usage }: Run, engine: Engine, { scope, call }: Question): () => void {
  const started = new Map<string, Act>();
  const actIn = (event: RunEvent): Act | undefined => {
    if (event.type === "flow_acted") return event;
    if (event.type !== "call_started" && event.type !== "call_ended") return undefined;
    const key = `${journal.id}/${event.scope}/${event.call}`;
    if (event.type === "call_started" && event.sideEffect)
      started.set(key, { key, name: event.name, args: event.args });
    const act = started.get(key);
    return act && event.type === "call_ended" ? { ...act, end: { error: event.error } } : act;
  };

  let counted = usage;
  return journal.subscribe((events) => {
    const drafts: Draft[] = [];
    if (scope !== undefined && call !== undefined)
      for (const { key, name, args, end } of events.flatMap((event) => actIn(event) ?? []))
        drafts.push({ type: "flow_acted", owner: { scope, call }, key, name, args, end });
    const total = journal.state.usage;
    const spent = {
      inputTokens: total.inputTokens - counted.inputTokens,
      outputTokens: total.outputTokens - counted.outputTokens,
    };
    if (total !== counted) drafts.push({ type: "tokens_spent", scope, usage: spent });
    counted = total;
    engine.append(drafts);
  });
}
