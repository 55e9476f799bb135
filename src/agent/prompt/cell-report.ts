/** The parts of what a model is told about its cell. */
export interface CellReport {
  output: string;
  error?: string;
  notes: string[];
}

export function formatExecOutput({ output, error, notes }: CellReport): string {
  const printed = output ? `Output:\n${output}` : !error && "The cell ran and printed nothing.";
  return [printed, error, ...notes].filter(Boolean).join("\n\n");
}
