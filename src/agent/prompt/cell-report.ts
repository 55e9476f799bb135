import type { ErrorOutput, ExecOutput } from "../../run/events/agent-events";

/** The parts of what a model is told about its cell. */
export interface CellReport {
  output: string;
  error?: string;
  notes: string[];
}

const HEADING = "Output:\n";

export function formatExecOutput({ output, error, notes }: CellReport): string {
  const printed = output ? HEADING + output : !error && "The cell ran and printed nothing.";
  return [printed, error, ...notes].filter(Boolean).join("\n\n");
}

/** What a model was told about its cell, for a person to read: the same, without the heading over the printed text. */
export function cellReportText({ content }: ExecOutput | ErrorOutput): string {
  return content.startsWith(HEADING) ? content.slice(HEADING.length) : content;
}
