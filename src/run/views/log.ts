import type { JsonObject } from "../../base/json";
import { totalTokens } from "../../contracts/model";
import type { RunEvent } from "../events/events";
import type { GraphEvent, IterationEnded } from "../events/graph-events";
import { isGraphEvent } from "../events/guards";

/** One firing of a node, or one that did not happen. */
export interface LogLine {
  /** That of its first event. The `scope` of its calls is the same. */
  id: string;
  nodeId: string;
  /** Absent in the run's own graph. */
  walk?: string;
  /** The count of the innermost loop around the node. */
  step?: number;
  status: "running" | "fired" | "skipped" | "failed";
  startedAt: number;
  finishedAt?: number;
  /** From when until when it ran, in milliseconds on the run's clock, which stands still while the run rests. */
  span: [from: number, to: number];
  tokens: number;
  /** It took a model's reply from an earlier run. */
  reused?: true;
  outputs?: JsonObject;
  logs?: string[];
  /** The routing edge that it took. */
  route?: string;
  /** Why it was skipped or failed. */
  reason?: string;
  /** On an `iterOut`, what ended its loop. */
  endedBy?: IterationEnded["endedBy"];
}

/** A line for each firing, in the order that they started. */
export function logOf(events: readonly RunEvent[]): LogLine[] {
  const lines = new Map<string, LogLine>();
  /** A firing whose call has failed the run. It goes on with the run. */
  let halted: LogLine | undefined;
  for (const event of events) {
    if (event.type === "run_halted" && lines.get(event.about ?? "")?.status === "running") {
      halted = lines.get(event.about ?? "");
      Object.assign(halted ?? {}, { status: "failed", reason: event.failure.message });
    }
    if (event.type === "run_resumed" || event.type === "user_message") {
      if (halted && event.type === "run_resumed")
        Object.assign(halted, { status: "running", reason: undefined });
      halted = undefined;
    }
    let line = "scope" in event ? lines.get(event.scope ?? "") : undefined;
    if (line) line.span[1] = event.elapsed;
    if (line && "usage" in event && event.usage) {
      line.tokens += totalTokens(event.usage);
      if (event.type === "call_ended" && Object(event.value).reused) line.reused = true;
    }
    if (!isGraphEvent(event) || !("nodeId" in event)) continue;
    const { nodeId, walk, step, at, elapsed } = event;
    if (!line) {
      line = {
        id: event.id,
        nodeId,
        walk,
        step,
        status: "running",
        startedAt: at,
        span: [elapsed, elapsed],
        tokens: 0,
      };
      lines.set(event.id, line);
    }
    Object.assign(line, outcomeIn(event));
  }
  return [...lines.values()];
}

/** What an event says about how its firing has gone. */
function outcomeIn(event: Extract<GraphEvent, { nodeId: string }>): Partial<LogLine> {
  switch (event.type) {
    case "node_started":
    case "node_restarted":
      return {};
    case "node_skipped":
      return { status: "skipped", reason: event.reason };
    case "node_failed":
      return { status: "failed", finishedAt: event.at, reason: event.error };
    case "node_ended":
    case "iteration_started":
    case "iteration_ended": {
      const { outputs, logs, route, endedBy }: Partial<LogLine> = event;
      return { status: "fired", finishedAt: event.at, outputs, logs, route, endedBy };
    }
  }
}

/** A run's execution log as JSON Lines. */
export function exportLog({ log }: { log: readonly LogLine[] }): Blob {
  return new Blob(
    log.map((line) => `${JSON.stringify(line)}\n`),
    { type: "application/jsonl" },
  );
}
