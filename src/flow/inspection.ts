// What nodes and models were given. The journal holds it only once, so it is put together again on demand.

import type { JsonObject } from "../base/json";
import type { Message, ModelReply, Prompt, Summary } from "../contracts/model";
import { Planner } from "../graph/execute/planner";
import type { Excerpt, WalkState } from "../graph/state/walk-state";
import type { LlmOutput } from "../run/events/agent-events";
import type { RunEvent } from "../run/events/events";
import { ROOT_WALK } from "../run/events/graph-events";
import type { CallStarted } from "../run/events/scope-events";
import type { Run } from "../run/run";
import { promptFor, type TurnState } from "./agent/prompting";
import type { Host } from "./host";

/** One call of a model. */
export interface Exchange {
  request: Prompt;
  /** Absent if the call failed, or is under way. */
  reply?: ModelReply & { model: string; reused?: true };
}

export function plannerOf(host: Host): Planner {
  return new Planner((graph) => host.nodeTypes.compile(graph));
}

/** The model calls of agents' turns and of nodes: all, or those of one `llm_output` or firing. */
export function exchangesOf(host: Host, run: Run, id?: string): Exchange[] {
  const planner = plannerOf(host);
  const exchanges: Exchange[] = [];
  const open = new Map<string, Exchange>();
  const summaries = new Map<string, Summary>();
  let { settings } = run;
  let followed = 0;
  for (const [index, event] of run.events.entries()) {
    if ("settings" in event) settings = event.settings ?? settings;
    if (event.type === "history_summarised") summaries.set(event.agentId, event.summary);
    if (event.type === "llm_output" && !event.injected && (id ?? event.id) === event.id) {
      exchanges.push(
        ofTurn(host, run, event, { settings, summary: summaries.get(event.agentId), length: event.seq }),
      );
    } else if (isModelCall(event) && (id ?? event.scope) === event.scope) {
      planner.follow(run.events, index - followed);
      followed = index;
      const memory = planner.firingOf(event.scope)?.walk.state;
      if (!memory) continue;
      const exchange = { request: requestOf(event, memory) };
      exchanges.push(exchange);
      open.set(`${event.scope} ${event.call}`, exchange);
    } else if (event.type === "call_ended") {
      const exchange = open.get(`${event.scope} ${event.call}`);
      // A crowded prompt was never sent.
      if (exchange && event.error?.fault === "crowded") exchanges.splice(exchanges.lastIndexOf(exchange), 1);
      else if (exchange) exchange.reply = event.value as Exchange["reply"];
    }
  }
  return exchanges;
}

/** The values that a firing had on its wires. */
export function inputsOf(host: Host, run: Run, id: string): JsonObject | undefined {
  const index = run.events.findIndex((event) => event.id === id);
  const event = run.events[index];
  if (!event || !("nodeId" in event)) return undefined;
  const planner = plannerOf(host);
  planner.follow(run.events, index);
  const walk = planner.walks.get(event.walk ?? ROOT_WALK);
  const node = walk?.graph.nodes.get(event.nodeId);
  return node && walk?.firingOf(node)?.inputs;
}

function isModelCall(event: RunEvent): event is CallStarted {
  return (
    event.type === "call_started" && event.name === "model" && Array.isArray(Object(event.args).messages)
  );
}

function requestOf({ args }: CallStarted, memory: WalkState): Exchange["request"] {
  const {
    model: _,
    newSummary: __,
    messages,
    ...rest
  } = args as unknown as Omit<Exchange["request"], "messages"> & {
    model: string;
    newSummary?: unknown;
    messages: (Message | Excerpt)[];
  };
  return { ...rest, messages: memory.expand(messages) };
}

function ofTurn(host: Host, run: Run, event: LlmOutput, before: TurnState): Exchange {
  const { agentId, reply: text, reasoning, model, flaw, reused } = event;
  return {
    request: {
      agentId,
      tools: [],
      messages: promptFor(host, run.journal, run.agent(agentId), before),
    },
    reply: { text, reasoning, model, truncated: flaw === "reply_cut_short" || undefined, reused },
  };
}
