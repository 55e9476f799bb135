import { ArrowUp } from "lucide-preact";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Graph } from "../../index";
import { Field, submitOnEnter, submitting } from "../kit/controls";
import { openInputsOf } from "./start-inputs";
import type { Widget } from "./widget";

/** A box for the task or the first message, or one for each of a graph's inputs. */
export function StartForm({ widget, graph }: { widget: Widget; graph?: Graph }): JSX.Element {
  const { query, inputs } = widget.options.value;
  const [typed, setTyped] = useState<ReadonlyMap<string, string>>(new Map());
  const takesInputs = graph !== undefined && !graph.requiresUserMessage;
  const [opening] = [graph?.example_messages].flat();
  const boxes = takesInputs
    ? openInputsOf(graph, inputs)
    : [[graph ? "Message" : "Task", String(opening ?? "")] as const];
  const values = boxes.map(
    ([name, example], index) => [name, typed.get(name) ?? ((index === 0 && query) || example)] as const,
  );
  const request = takesInputs ? { inputs: Object.fromEntries(values) } : { query: values[0]?.[1] };
  return (
    <form class="sheet" part="start" onSubmit={submitting(() => widget.attempt(() => widget.start(request)))}>
      {graph?.name && <h2>{graph.name}</h2>}
      {graph?.description && <p class="hint">{graph.description}</p>}
      {values.map(([name, value]) => (
        <Field key={name} label={name}>
          <textarea
            required={!takesInputs}
            value={value}
            onInput={({ currentTarget }) => setTyped(new Map(typed).set(name, currentTarget.value))}
            onKeyDown={submitOnEnter}
          />
        </Field>
      ))}
      <footer>
        {Boolean(graph?.scripted) && <span class="meta tag">Scripted model</span>}
        <button type="submit" class="primary">
          <ArrowUp size={15} /> {takesInputs ? "Run" : "Send"}
        </button>
      </footer>
    </form>
  );
}
