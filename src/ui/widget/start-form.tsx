import { ArrowUp } from "lucide-preact";
import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Graph } from "../../index";
import { AddButtons } from "../attachments/add-buttons";
import { AttachmentList } from "../attachments/attachment-list";
import { Attachments } from "../attachments/attachments";
import { type FileBox, useFileBox } from "../attachments/dropping";
import { addToGraph, PortField } from "../attachments/port-field";
import { Field, submitOnEnter, submitting } from "../kit/controls";
import { openInputsOf, pictureInputsOf } from "./start-inputs";
import type { Widget } from "./widget";

/** A box for the task or the first message, or one for each of a graph's inputs. */
export function StartForm({ widget, graph }: { widget: Widget; graph?: Graph }): JSX.Element {
  const { query, inputs } = widget.options.value;
  const [typed, setTyped] = useState<ReadonlyMap<string, string>>(new Map());
  const [attachments] = useState(() => new Attachments(() => Object.keys(widget.options.value.inputs ?? {})));
  const takesInputs = graph !== undefined && !graph.requiresUserMessage;
  const [opening] = [graph?.example_messages].flat();
  const boxes = takesInputs
    ? openInputsOf(graph, inputs)
    : [[graph ? "Message" : "Task", String(opening ?? "")] as const];
  const values = boxes.map(
    ([name, example], index) => [name, typed.get(name) ?? ((index === 0 && query) || example)] as const,
  );
  const pictures = takesInputs ? pictureInputsOf(graph, inputs) : [];
  const isAwaited = attachments.isAwaited.value;

  const add: FileBox = (picked) => {
    if (!takesInputs) return attachments.add(picked);
    const vacant = values.flatMap(([name, value]) => (value ? [] : name));
    addToGraph(attachments, picked, [...pictures, ...values.map(([name]) => name)], [...pictures, ...vacant]);
  };
  useFileBox(widget, add);
  useEffect(() => () => attachments.clear(), []);
  async function start(): Promise<void> {
    const files = await attachments.inputs();
    if (!files) return;
    await widget.start(
      takesInputs
        ? { inputs: { ...Object.fromEntries(values), ...files } }
        : { query: values[0]?.[1], inputs: files },
    );
  }
  const boxOf = (name: string, value: string): JSX.Element => (
    <Field key={name} label={name}>
      <textarea
        required={!takesInputs}
        readOnly={isAwaited}
        value={value}
        onInput={({ currentTarget }) => setTyped(new Map(typed).set(name, currentTarget.value))}
        onKeyDown={submitOnEnter}
      />
    </Field>
  );
  const portOf = (name: string, box?: JSX.Element): JSX.Element => (
    <PortField key={name} port={name} attachments={attachments} frontend={widget}>
      {box}
    </PortField>
  );
  return (
    <form class="sheet" part="start" onSubmit={submitting(() => widget.attempt(start))}>
      {graph?.name && <h2>{graph.name}</h2>}
      {graph?.description && <p class="hint">{graph.description}</p>}
      {values.map(([name, value]) => (takesInputs ? portOf(name, boxOf(name, value)) : boxOf(name, value)))}
      {pictures.map((name) => portOf(name))}
      <AttachmentList attachments={attachments} />
      <footer>
        {!graph && <AddButtons onPicked={add} />}
        {Boolean(graph?.scripted) && <span class="meta tag">Scripted model</span>}
        <button type="submit" class="primary" disabled={isAwaited}>
          <ArrowUp size={15} /> {isAwaited ? "Reading…" : takesInputs ? "Run" : "Send"}
        </button>
      </footer>
    </form>
  );
}
