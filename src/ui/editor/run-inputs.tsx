import type { JSX } from "preact";
import type { Graph } from "../../index";
import { AddButtons } from "../attachments/add-buttons";
import { AttachmentList } from "../attachments/attachment-list";
import type { Picked } from "../attachments/picked";
import { addToGraph, PortField } from "../attachments/port-field";
import { portNameOf } from "../canvas/cards";
import { isDataUrl } from "../kit/format";
import type { GraphDocument } from "./document";
import { JsonField, Literal } from "./form";

/** A graph's inputs by name, each with its example if it has one. */
function examplesOf({ nodes, example_inputs }: Graph): Map<string, unknown> {
  const ports = nodes.filter(({ type }) => type === "graphIn").map(portNameOf);
  return new Map([
    ...ports.map((name) => [name, undefined] as const),
    ...Object.entries(Object(example_inputs)),
  ]);
}

/** Takes files that were dropped on the editor, and shows them. */
export function addToNextRun(doc: GraphDocument, picked: Picked[]): void {
  const examples = doc.isDrawable.value ? [...examplesOf(doc.graph.value)] : [];
  const vacant = examples.flatMap(([name, example]) =>
    example === undefined || isDataUrl(example) ? name : [],
  );
  addToGraph(
    doc.attachments,
    picked,
    examples.map(([name]) => name),
    vacant,
  );
  doc.open([]);
}

/** The inputs of a graph's next run. Typed values are saved in the graph, and files are not. */
export function RunInputs({ doc }: { doc: GraphDocument }): JSX.Element {
  const { attachments, workbench } = doc;
  const graph = doc.level.value;
  const set = (example_inputs: unknown): void =>
    doc.change((level) => ({ ...level, example_inputs }), "graph");
  const examples = examplesOf(graph);
  // An input that has gone from the graph keeps its field for as long as it has a file.
  for (const { port } of attachments.all.value)
    if (port !== undefined) examples.set(port, examples.get(port));
  const ofTask = workbench.draft.attachments.kept.value.map(({ inputName }) => inputName);
  return (
    <fieldset>
      <legend>Inputs of the next run</legend>
      {Array.from(examples, ([name, example]) => (
        <PortField key={name} port={name} attachments={attachments} frontend={workbench}>
          {!isDataUrl(example) && (
            <Literal
              label={name}
              value={example}
              onChange={(value) => set({ ...Object(graph.example_inputs), [name]: value })}
            />
          )}
        </PortField>
      ))}
      {examples.size > 0 && attachments.all.value.some(({ port }) => port === undefined) && (
        <p class="hint">Further inputs, by their own names:</p>
      )}
      <AttachmentList attachments={attachments} />
      {examples.size === 0 && (
        <div class="chips">
          <AddButtons onPicked={(picked) => attachments.add(picked)} />
        </div>
      )}
      {ofTask.length > 0 && <p class="hint">Also the files in the task box: {ofTask.join(", ")}</p>}
      <details>
        <summary>As JSON</summary>
        <JsonField label="Inputs" value={graph.example_inputs} onChange={set} />
      </details>
    </fieldset>
  );
}
