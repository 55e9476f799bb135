import { Cable, FolderOpen, Replace, Ungroup } from "lucide-preact";
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { GraphNode } from "../../index";
import { NODE_TYPES, standardConfig } from "../../index";
import { type Card, type End, isComposite, NEW_PORT, type Side, TOKEN } from "../canvas/cards";
import { Button, Field, Select, submitting } from "../kit/controls";
import { schemaOf } from "./catalog";
import { ungrouped } from "./composites";
import type { GraphDocument } from "./document";
import { connected, idsOf, renamed, standIn, withModel, withNodes } from "./edits";
import { Form, JsonField } from "./form";

export function NodeInspector({ doc, card }: { doc: GraphDocument; card: Card }): JSX.Element {
  const { node } = card;
  const { workbench } = doc;
  const { models, nodeTypes } = workbench.flows.offer.value;
  const type = [...nodeTypes, ...NODE_TYPES].find((known) => known.type === node.type);
  const schema = useMemo(() => type && schemaOf(type), [type]);
  // A node that is edited is saved with the names that the form shows.
  const config = standardConfig(node, nodeTypes);
  const model = type?.fields?.model?.kind === "model" && config.model;
  const set = (change: Partial<GraphNode>, name?: string): void =>
    doc.change(
      (level) => withNodes(level, ({ id }) => id === node.id && change),
      name && `${node.id} ${name}`,
    );

  function rename({ currentTarget }: { currentTarget: HTMLInputElement }): void {
    const id = currentTarget.value.trim();
    currentTarget.value = node.id;
    if (!id || id === node.id) return;
    if (idsOf(doc.level.value).has(id)) workbench.notice.value = { text: `Another node has the id "${id}".` };
    else {
      doc.change((level) => renamed(level, new Map([[node.id, id]])));
      if (doc.selection.value.has(`node:${node.id}`)) doc.select(`node:${id}`);
    }
  }

  return (
    <>
      {!type && !isComposite(node) && (
        <Button
          label="Stand a code node in"
          icon={Replace}
          onClick={() =>
            set(
              standIn(
                node,
                card.outputs.map(({ name }) => name),
              ),
            )
          }
        />
      )}
      {typeof model === "string" && model && !models.includes(model) && (
        <Field label={`Wherever the model is "${model}", use`}>
          <Select
            value=""
            none="Choose…"
            options={models}
            onPick={(name) =>
              name && doc.replace(withModel(doc.graph.value, model, name === "default" ? undefined : name))
            }
          />
        </Field>
      )}
      <div class="pair">
        <Field label="Id">
          <input
            defaultValue={node.id}
            spellcheck={false}
            onBlur={rename}
            onKeyDown={(event) => event.key === "Enter" && rename(event)}
          />
        </Field>
        <Field label="Label">
          <input
            value={node.label ?? ""}
            onInput={({ currentTarget }) => set({ label: currentTarget.value || undefined }, "label")}
          />
        </Field>
      </div>
      {node.subgraph && (
        <div class="actions">
          <Button label="Open" icon={FolderOpen} onClick={() => doc.open([...doc.path.value, node.id])} />
          {isComposite(node) && (
            <Button
              label="Ungroup"
              icon={Ungroup}
              onClick={() => workbench.attempt(() => doc.rearrange((level) => ungrouped(level, node)))}
            />
          )}
        </div>
      )}
      {schema && !isComposite(node) && (
        <Form
          schema={schema}
          value={config}
          hints={type?.fields}
          models={models}
          onChange={(config) => set({ config: config as GraphNode["config"] }, "config")}
        />
      )}
      {!schema && !isComposite(node) && (
        <JsonField
          label="Config"
          value={node.config}
          onChange={(config) => set({ config: Object(config) }, "config")}
        />
      )}
      <Connector doc={doc} card={card} />
    </>
  );
}

/** Draws an edge with no mouse. */
function Connector({ doc, card }: { doc: GraphDocument; card: Card }): JSX.Element {
  const [picked, setPicked] = useState({ output: "", target: "", input: "" });
  const pick = (part: Partial<typeof picked>): void => setPicked({ ...picked, ...part });
  const target = doc.cards.value.find(({ node }) => node.id === picked.target);
  const portsOf = (of: Card | undefined, side: Side): Record<string, string> => ({
    ...Object.fromEntries((of?.[side] ?? []).map(({ name }) => [JSON.stringify(name), name])),
    ...(of?.open.includes(side) && { [` ${NEW_PORT}`]: "a new port" }),
    [` ${TOKEN}`]: "routing edge",
  });
  const outputs = portsOf(card, "outputs");
  const inputs = portsOf(target, "inputs");
  const chosen = (ports: Record<string, string>, key: string): string =>
    key in ports ? key : (Object.keys(ports)[0] as string);
  const output = chosen(outputs, picked.output);
  const input = chosen(inputs, picked.input);
  const end = (node: string, port: string): End => ({ node, port: JSON.parse(port) });
  const connect = (): void =>
    doc.change((level) => connected(level, end(card.node.id, output), end(picked.target, input)));
  return (
    <details>
      <summary>Connect</summary>
      <form class="fields" onSubmit={submitting(() => target && connect())}>
        <Field label="From its output">
          <Select value={output} options={outputs} onPick={(output) => pick({ output })} />
        </Field>
        <div class="pair">
          <Field label="To the node">
            <Select
              value={picked.target}
              none="Choose…"
              options={[...idsOf(doc.level.value)]}
              onPick={(target) => pick({ target })}
            />
          </Field>
          <Field label="At its input">
            <Select value={input} options={inputs} onPick={(input) => pick({ input })} />
          </Field>
        </div>
        <button type="submit" disabled={!target}>
          <Cable size={15} /> Add the edge
        </button>
      </form>
    </details>
  );
}
