import { batch, computed, signal } from "@preact/signals";
import { flatIds, type LogLine, type Run } from "../../index";

/** Where a person is looking in a run. The workbench keeps it in the URL, so that a reload comes back to it. */
export class RunSelection {
  /** The step that the timeline is at. Absent while the timeline follows the run's end. */
  readonly cursor = signal<number | undefined>(undefined);
  readonly tab = signal<string | undefined>(undefined);
  readonly agentId = signal("root");
  /** What is selected of a graph: `line:<id>` for a firing, `node:<id>` or `edge:<id>`. */
  readonly picked = signal<string | undefined>(undefined);
  /** The run that this one is being compared with. */
  readonly otherId = signal<string | undefined>(undefined);

  /** All of the above as a URL's query, such as `step=3&agent=root.a`. Defaults are left out. */
  readonly query = computed(() => {
    const parts = {
      step: this.cursor,
      view: this.tab,
      agent: this.agentId,
      picked: this.picked,
      with: this.otherId,
    };
    const set = Object.entries(parts).filter(([, { value }]) => value !== undefined && value !== "root");
    return String(new URLSearchParams(set.map(([name, { value }]) => [name, `${value}`])));
  });

  /** Goes back to what `query` gave, in a run that has this many steps. */
  restore(query: URLSearchParams, steps: number): void {
    const step = Number.parseInt(query.get("step") ?? "", 10);
    batch(() => {
      this.cursor.value = step >= 0 && step < steps ? step : undefined;
      this.tab.value = query.get("view") ?? undefined;
      this.agentId.value = query.get("agent") ?? "root";
      this.picked.value = query.get("picked") ?? undefined;
      this.otherId.value = query.get("with") ?? undefined;
    });
  }
}

/** What the inspector of a graph's run shows: a firing, a node that may not have fired, or an edge. */
export interface Focus {
  line?: LogLine;
  node?: string;
  edge?: string;
}

export function focusOf(picked: string | undefined, log: LogLine[], view: Run): Focus {
  const [, kind, id = ""] = /^(\w+):(.*)$/s.exec(picked ?? "") ?? [];
  if (kind === "edge") return { edge: id };
  if (kind === "node") {
    const line = lastFiringOf(id, log);
    return { line, node: line?.nodeId ?? id };
  }
  const line = log.find((one) => one.id === id) ?? defaultFiringOf(log, view);
  return { line, node: line?.walk ? undefined : line?.nodeId };
}

/** With nothing picked, the inspector follows the latest firing or the one that failed, until there is a result to show. */
function defaultFiringOf(log: LogLine[], view: Run): LogLine | undefined {
  if (view.graph && view.result() !== undefined) return undefined;
  const failed = view.failure && log.findLast(({ status }) => status === "failed");
  return failed ?? log.findLast(({ status }) => status !== "skipped");
}

/** The latest firing of a node of the run's own graph, or of any node inside it if it is a composite. */
export function lastFiringOf(id: string, log: LogLine[]): LogLine | undefined {
  return log.findLast(({ nodeId, walk }) => !walk && (nodeId === id || flatIds.isInside(nodeId, id)));
}
