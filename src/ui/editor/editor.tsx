import { Braces, History, Play, Recycle, Redo2, Share2, Undo2, WandSparkles, Workflow } from "lucide-preact";
import type { JSX } from "preact";
import { useEffect, useErrorBoundary, useState } from "preact/hooks";
import { importGraph } from "../../index";
import { useFileBox } from "../attachments/dropping";
import { MAX_DRAWN } from "../canvas/cards";
import { tidied } from "../canvas/layout";
import { Button, IconButton } from "../kit/controls";
import { plural } from "../kit/format";
import { addStyles } from "../kit/shadow-root";
import css from "../styles/editor.css?inline";
import type { OpenGraph } from "../workbench/state/navigation";
import { startGraph } from "../workbench/state/starting";
import type { Workbench } from "../workbench/state/workbench";
import { CodeEditor } from "./code-editor";
import { GraphDocument } from "./document";
import { Problems } from "./inspector";
import { addToNextRun } from "./run-inputs";
import { ShareDialog } from "./share";
import { AS_JSON } from "./typed";
import { VisualEditor } from "./visual-editor";

addStyles(css);

export function Editor({ workbench, opened }: { workbench: Workbench; opened: OpenGraph }): JSX.Element {
  const [doc] = useState(() => GraphDocument.open(workbench, opened));
  const [wantsJson, setWantsJson] = useState(opened.typed !== undefined);
  const [sharing, setSharing] = useState(false);
  const graph = doc.graph.value;
  const { problems } = doc.outline.value;
  const lastRun = workbench.saved.runs.value.find(({ id }) => id === doc.lastRun.value)?.id;
  const [undrawable, redraw] = useErrorBoundary();
  const isTyping = doc.typed.value !== undefined;
  const needsJson =
    Boolean(undrawable) || !doc.isDrawable.value || isTyping || graph.nodes.length > MAX_DRAWN;
  const isJson = wantsJson || needsJson;
  const isAwaited = doc.attachments.isAwaited.value;
  const canRun = problems.length === 0 && graph.nodes.length > 0 && !isTyping && !isAwaited;
  useFileBox(workbench, (picked) => {
    addToNextRun(doc, picked);
    if (isJson) workbench.notify("That is an input of the next run. The canvas’s inspector shows it.");
  });
  useEffect(() => doc.watch(), []);
  // A graph that made the canvas throw is shown as JSON, and the canvas is tried again after the next change.
  useEffect(() => (undrawable ? () => redraw() : undefined), [graph, undrawable]);
  useEffect(() => {
    const warn = (event: Event): unknown => doc.saving.value === "Not saved" && event.preventDefault();
    addEventListener("beforeunload", warn);
    return () => removeEventListener("beforeunload", warn);
  }, []);
  // Once the JSON view is forced it stays, so that the keystroke which mends the text does not bring the canvas back.
  useEffect(() => {
    if (needsJson) setWantsJson(true);
  }, [needsJson]);

  const run = (reusing?: string) => (): Promise<void> =>
    workbench.attempt(async () => {
      const openRun = await startGraph(workbench, graph, { attachments: doc.attachments, reusing });
      if (!openRun) return;
      doc.lastRun.value = openRun.id;
      doc.save();
      await openRun.drive();
    });

  function onKeyDown(event: KeyboardEvent): void {
    const key = (event.ctrlKey || event.metaKey) && event.key.toLowerCase();
    if ((key !== "z" && key !== "y") || (event.target as Element).closest(".cm-editor, input, textarea"))
      return;
    event.preventDefault();
    if (key === "y" || event.shiftKey) doc.redo();
    else doc.undo();
  }

  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: these keys are shortcuts for the buttons.
    <div class="run" onKeyDown={onKeyDown}>
      <header class="toolbar">
        <h1>
          <input
            aria-label="The graph's name"
            placeholder="Untitled graph"
            disabled={isTyping}
            value={graph.name ?? ""}
            onInput={({ currentTarget }) => doc.replace({ ...graph, name: currentTarget.value }, "name")}
          />
        </h1>
        <span class="meta" role="status">
          {doc.saving.value}
        </span>
        {problems.length > 0 && (
          <button type="button" class="link fault" onClick={() => doc.select()}>
            {plural(problems.length, "problem")}
          </button>
        )}
        <div class="actions">
          <IconButton
            label="Undo"
            icon={Undo2}
            disabled={isTyping || doc.past.value.length === 0}
            onClick={() => doc.undo()}
          />
          <IconButton
            label="Redo"
            icon={Redo2}
            disabled={isTyping || doc.future.value.length === 0}
            onClick={() => doc.redo()}
          />
          <IconButton
            label="Tidy the layout"
            icon={WandSparkles}
            disabled={isJson}
            onClick={() => doc.rearrange(tidied)}
          />
          <IconButton
            label={isJson ? "Show the canvas" : "Show the JSON"}
            icon={isJson ? Workflow : Braces}
            disabled={needsJson}
            onClick={() => setWantsJson(!wantsJson)}
          />
          <IconButton label="Share" icon={Share2} onClick={() => setSharing(true)} />
          {lastRun && (
            <IconButton
              label="Open the last run"
              icon={History}
              onClick={() => workbench.attempt(() => workbench.open(lastRun))}
            />
          )}
          {lastRun && (
            <Button label="Run, reusing replies" icon={Recycle} disabled={!canRun} onClick={run(lastRun)} />
          )}
          <Button
            kind="primary"
            label={isAwaited ? "Reading…" : "Run"}
            icon={Play}
            disabled={!canRun}
            onClick={run()}
          />
        </div>
      </header>
      {isJson ? <JsonView doc={doc} /> : <VisualEditor doc={doc} />}
      {sharing && (
        <ShareDialog graph={graph} hasLinks={workbench.options.ownsUrl} onClose={() => setSharing(false)} />
      )}
    </div>
  );
}

function JsonView({ doc }: { doc: GraphDocument }): JSX.Element {
  const [own, setOwn] = useState<{ text: string; graph: object }>();
  const graph = doc.graph.value;
  const typed = doc.typed.value;
  function type(text: string): void {
    doc.type(text);
    setOwn({ text, graph: doc.graph.value });
  }
  return (
    <div class="studio json">
      <CodeEditor
        numbered
        label="The graph's JSON"
        language="json"
        text={typed ?? (own?.graph === graph ? own.text : AS_JSON.write(graph))}
        onInput={type}
      />
      <section class="inspector" aria-label="Problems">
        <div class="fields">
          {typed === undefined ? (
            <Problems doc={doc} />
          ) : (
            <p class="callout" data-tone="bad">
              {faultIn(typed)}
            </p>
          )}
          <p class="hint">
            The whole graph, as its file has it. What you type is saved, also while it is not valid.
          </p>
        </div>
      </section>
    </div>
  );
}

function faultIn(text: string): string | undefined {
  try {
    importGraph(text);
    return undefined;
  } catch (error) {
    return (error as Error).message;
  }
}
