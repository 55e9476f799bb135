// What the inspector shows of a graph's run: a firing, a node that has not fired, or an edge.

import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { Need } from "../../../index";
import {
  flatIds,
  type Graph,
  type GraphEdge,
  idOfEdge,
  type JsonObject,
  kindOfEdge,
  type LogLine,
} from "../../../index";
import { CallList } from "../../content/call-list";
import { Reasoning, reasoningIn } from "../../content/reasoning";
import { FIRING_TONES } from "../../content/status";
import { Values } from "../../content/value";
import { Fold } from "../../kit/controls";
import { formatCount } from "../../kit/format";
import type { OpenRun } from "../../state/open-run";
import { lastFiringOf } from "../../state/selection";
import { Exchanges } from "../parts/exchanges";
import { Streaming } from "../parts/streaming";

const LOOP_ENDS = { stop: "its stop input", budget: "its budget", node: "a node's call to stop" };

export function Firing({ openRun, line }: { openRun: OpenRun; line: LogLine }): JSX.Element {
  const {
    id,
    status,
    step,
    span,
    finishedAt,
    tokens,
    reused,
    reason,
    outputs = {},
    logs,
    route,
    endedBy,
  } = line;
  const streamed =
    status === "running" ? openRun.streams.shown.value.filter(({ agentId }) => agentId === line.nodeId) : [];
  const events = openRun.view.value.events.filter((event) => "scope" in event && event.scope === id);
  const isModelCall = new Set(
    events.flatMap((event) => (event.type === "call_started" && event.name === "model" ? event.call : [])),
  );
  const facts = [
    step !== undefined && `Iteration ${step}`,
    finishedAt !== undefined && `${span[1] - span[0]} ms`,
    tokens > 0 && `${formatCount(tokens)} tokens`,
    route && `took the edge ${route}`,
    endedBy && `the loop was ended by ${LOOP_ENDS[endedBy]}`,
  ];
  return (
    <>
      <p class="meta">
        {facts.filter(Boolean).join(" · ")} {reused && <span class="tag">Reused reply</span>}
      </p>
      {reason && (
        <p class="callout" data-tone={FIRING_TONES[status]}>
          {status === "skipped" ? `Skipped. ${reason}` : reason}
        </p>
      )}
      {streamed.length > 0 && <Streaming streams={streamed} />}
      <Reasoning text={reasoningIn(events)} />
      {status !== "skipped" && (
        <Fold label="Inputs">{() => <Inputs values={inputsOf(openRun, line)} />}</Fold>
      )}
      {isModelCall.size > 0 && <Exchanges openRun={openRun} id={id} />}
      <Values values={{ ...outputs, ...(logs && { printed: logs.join("\n") }) }} />
      <CallList events={events.filter((event) => !("call" in event && isModelCall.has(event.call ?? -1)))} />
    </>
  );
}

function inputsOf({ frontend, view }: OpenRun, { id }: LogLine): JsonObject {
  return frontend.flowFor(view.value).inputsOf(view.value, id) ?? {};
}

function Inputs({ values }: { values: JsonObject }): JSX.Element {
  return Object.keys(values).length > 0 ? <Values values={values} /> : <p class="hint">It had none.</p>;
}

/** The edges of a graph at every depth, with the ids that a run knows them and their ends by. */
function flatEdges({ nodes, edges }: Graph, prefix = ""): (GraphEdge & { kind: string })[] {
  const own = (edges ?? []).map((edge, index) => ({
    ...edge,
    id: prefix + idOfEdge(edge, index),
    source: prefix + edge.source,
    target: prefix + edge.target,
    kind: kindOfEdge(edge, edge.loc ? nodes.find(({ id }) => id === edge.source) : undefined),
  }));
  return [
    ...own,
    ...nodes.flatMap(({ id, subgraph }) =>
      subgraph ? flatEdges(subgraph, flatIds.prefixOf([prefix + id])) : [],
    ),
  ];
}

const NEEDS: Record<Need["kind"], string> = { value: "a value", token: "a token", trigger: "the go-ahead" };

/** Why a node has not fired. */
export function Unfired({ openRun, id }: { openRun: OpenRun; id: string }): JSX.Element {
  const view = openRun.view.value;
  const reason = useMemo(() => {
    try {
      return describeNeeds(openRun.frontend.flowFor(view).needsOf(view, id), view.finished);
    } catch {
      // The graph cannot be compiled here, as when an imported run has node types that this page lacks.
      return "";
    }
  }, [view, id]);
  return (
    <p class="callout" data-tone="idle">
      {view.finished ? "It did not fire. " : "It has not fired yet. "}
      {reason}
    </p>
  );
}

function describeNeeds(needs: Need[], isFinished: boolean): string {
  if (needs.length === 0) return isFinished ? "" : "Nothing more has to arrive for it.";
  const parts = Object.entries(NEEDS).flatMap(([kind, noun]) => {
    const sources = needs.filter((need) => need.kind === kind).map(({ from }) => `"${from}"`);
    return sources.length > 0 ? `${noun} from ${new Intl.ListFormat("en").format(sources)}` : [];
  });
  return `It ${isFinished ? "lacked" : "waits for"} ${parts.join(", and ")}.`;
}

/** What an edge last carried. */
export function Carried({ openRun, graph, id }: { openRun: OpenRun; graph: Graph; id: string }): JSX.Element {
  const {
    source = "",
    target = "",
    sourceHandle,
    targetHandle,
    kind,
  } = flatEdges(graph).find((edge) => edge.id === id) ?? {};
  const ends = <p class="meta">{`From ${source} to ${target}`}</p>;
  if (!sourceHandle || !targetHandle) {
    const taken = openRun.log.value.filter(({ route }) => route === id).length;
    return (
      <>
        {ends}
        <p>
          {kind === "route"
            ? `Taken ${taken === 1 ? "once" : `${taken} times`} so far.`
            : "It lends its target's text to the prompt."}
        </p>
      </>
    );
  }
  const from = lastFiringOf(source, openRun.log.value);
  const to = lastFiringOf(target, openRun.log.value);
  const given = from?.nodeId === source ? from.outputs?.[sourceHandle] : undefined;
  const value = given === undefined && to?.nodeId === target ? inputsOf(openRun, to)[targetHandle] : given;
  return (
    <>
      {ends}
      {value === undefined ? (
        <p>It has no value to show at this step.</p>
      ) : (
        <Values values={{ [sourceHandle]: value }} />
      )}
    </>
  );
}
