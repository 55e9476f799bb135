import type { JSONSchema7 as Schema } from "json-schema";
import { Cpu, Group, Trash2 } from "lucide-preact";
import type { JSX } from "preact";
import { flatIds, type Graph, type GraphEdge, idOfEdge, kindOfEdge, nameOfEdge } from "../../index";
import { isComposite } from "../canvas/cards";
import { Button, Check, Field, IconButton, TextInput } from "../kit/controls";
import { plural } from "../kit/format";
import { graphSchemaOf } from "./catalog";
import { grouped } from "./composites";
import { ConditionBuilder } from "./condition";
import type { GraphDocument } from "./document";
import { nodesIn, withCondition, withEdge, without } from "./edits";
import { Form } from "./form";
import { NodeInspector } from "./node-inspector";
import { RunInputs } from "./run-inputs";
import { Unfinished } from "./typed";

const MAX_PROBLEMS = 50;
const TEXT: Schema = { type: "string" };
const EDGES = {
  wire: { title: "Wire", properties: { sourceHandle: TEXT, targetHandle: TEXT } },
  route: { title: "Routing edge", properties: { priority: { type: "number" } } },
  reference: { title: "Reference edge", properties: {} },
} satisfies Record<string, Schema>;

/** The form of what is selected, or of the graph if nothing is. */
export function Inspector({ doc }: { doc: GraphDocument }): JSX.Element {
  const level = doc.level.value;
  const selection = doc.selection.value;
  const cards = doc.cards.value.filter(({ node }) => selection.has(`node:${node.id}`));
  const edges = (level.edges ?? [])
    .map((edge, index) => ({ edge, id: idOfEdge(edge, index) }))
    .filter(({ id }) => selection.has(`edge:${id}`));
  const card = cards.length === 1 ? cards[0] : undefined;
  const link = cards.length === 0 && edges.length === 1 ? edges[0] : undefined;
  const isEmpty = cards.length + edges.length === 0;
  const kind =
    link &&
    kindOfEdge(
      link.edge,
      level.nodes.find(({ id }) => id === link.edge.source),
    );
  const title = card
    ? isComposite(card.node)
      ? "composite"
      : card.node.type
    : kind
      ? EDGES[kind].title
      : isEmpty
        ? "Graph"
        : plural(cards.length || edges.length, cards.length ? "node" : "edge");
  const form = `${doc.prefix.value} ${card?.node.id} ${link?.id}`;
  const unfinished = doc.unfinished.get(form) ?? new Map();
  doc.unfinished.set(form, unfinished);
  function group(): void {
    const [graph, id] = grouped(level, nodesIn(level, selection));
    doc.change(() => graph);
    doc.select(`node:${id}`);
  }
  return (
    <section class="inspector" aria-label="Inspector">
      <header>
        <h2 class="title">{title}</h2>
        {cards.length > 0 && (
          <IconButton label="Group" icon={Group} onClick={() => doc.workbench.attempt(group)} />
        )}
        {!isEmpty && <IconButton label="Delete" icon={Trash2} onClick={() => removeSelection(doc)} />}
      </header>
      <div class="fields" key={form}>
        <Unfinished.Provider value={unfinished}>
          <Problems doc={doc} of={card?.node.id ?? link?.id} />
          {card && <NodeInspector doc={doc} card={card} />}
          {link && kind && <EdgeInspector doc={doc} {...link} kind={kind} />}
          {isEmpty && <GraphInspector doc={doc} />}
        </Unfinished.Provider>
      </div>
    </section>
  );
}

export function removeSelection(doc: GraphDocument): void {
  doc.change((level) => without(level, doc.selection.value));
  doc.select();
}

/** All problems, or those of one node or edge of the open level. */
export function Problems({ doc, of }: { doc: GraphDocument; of?: string }): JSX.Element {
  const id = doc.prefix.value + of;
  const problems = doc.outline.value.problems.filter(
    ({ nodeId, edgeId }) =>
      of === undefined || edgeId === id || nodeId === id || flatIds.isInside(nodeId, id),
  );
  return (
    <>
      {problems.slice(0, MAX_PROBLEMS).map(({ message }) => (
        <p key={message} class="callout" data-tone="bad">
          {message}
        </p>
      ))}
    </>
  );
}

function EdgeInspector({
  doc,
  edge,
  id,
  kind,
}: {
  doc: GraphDocument;
  edge: GraphEdge;
  id: string;
  kind: keyof typeof EDGES;
}): JSX.Element {
  const name = nameOfEdge(
    edge,
    doc.level.value.nodes.find((node) => node.id === edge.source),
  );
  const rename = (name: string): void => doc.change((level) => withEdge(level, id, { name }), id);
  const outputs = doc.cards.value.find(({ node }) => node.id === edge.source)?.outputs ?? [];
  const extracted = doc.level.value.nodes.flatMap(
    ({ config }) => [config?.extractionSpec ?? []].flat() as { field?: string }[],
  );
  const paths = [
    ...extracted.map((spec) => `message.data.${spec?.field}`),
    ...outputs.map(({ name }) => `output.${name}`),
  ];
  return (
    <>
      <p class="hint">
        From {edge.source} to {edge.target}
      </p>
      {kind !== "wire" && (
        <Check
          label="Only lend the target's text to the prompt"
          checked={kind === "reference"}
          onToggle={(lends) => rename(lends ? "reference" : "next")}
        />
      )}
      {kind === "route" && (
        <Field
          label="Name"
          hint="Edges are tried by priority, then by the number that their names begin with. The first that holds is taken."
        >
          <TextInput
            value={name.slice("next.".length)}
            onText={(text) => rename(text ? `next.${text}` : "next")}
          />
        </Field>
      )}
      <Form
        schema={EDGES[kind]}
        value={edge}
        onChange={(changed) => doc.change((level) => withEdge(level, id, changed as GraphEdge), id)}
      />
      {kind === "route" && (
        <ConditionBuilder
          condition={edge.condition}
          paths={paths}
          onChange={(condition) =>
            doc.change((level) => withCondition(level, id, condition), `${id} condition`)
          }
        />
      )}
    </>
  );
}

function GraphInspector({ doc }: { doc: GraphDocument }): JSX.Element {
  const level = doc.level.value;
  const set = (change: Partial<Graph>): void => doc.change((graph) => ({ ...graph, ...change }), "graph");
  return (
    <>
      {Boolean(level.scripted) && (
        <div class="callout fields" data-tone="asking">
          <p>This graph’s model is scripted, so it needs no key.</p>
          <Button label="Use my models" icon={Cpu} onClick={() => set({ scripted: undefined })} />
        </div>
      )}
      {doc.path.value.length === 0 && <RunInputs doc={doc} />}
      <Form
        hints={{ description: { kind: "prose" } }}
        schema={graphSchemaOf(level)}
        value={level}
        onChange={(changed) => set(changed as Graph)}
      />
    </>
  );
}
