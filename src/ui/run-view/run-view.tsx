import { signal } from "@preact/signals";
import { Settings2 } from "lucide-preact";
import type { ComponentChildren, JSX } from "preact";
import { useEffect } from "preact/hooks";
import { useFileBox } from "../attachments/dropping";
import type { Picked } from "../attachments/picked";
import { Button } from "../kit/controls";
import { addStyles } from "../kit/shadow-root";
import type { OpenRun } from "../state/open-run";
import { followOtherTabs } from "../state/other-tabs";
import runCss from "../styles/run.css?inline";
import transcriptCss from "../styles/transcript.css?inline";
import { ShownRun } from "../workspace/run-files";
import { Compare } from "./compare";
import { ConsentDialog } from "./consent-dialog";
import { AgentsBody, GraphBody } from "./graph-body";
import { Header } from "./header";
import { Progress } from "./parts/progress";
import { Questions } from "./questions";
import { Timeline } from "./timeline";

addStyles(runCss + transcriptCss);

/** Code is slow the first time that it runs, so the page's first run is drawn in two goes: its head, and then its body. */
const isWarm = signal(false);

/** A run's whole screen, in the workbench and in the widget. `children` are further buttons for its header. */
export function RunView({
  openRun,
  children,
}: {
  openRun: OpenRun;
  children?: ComponentChildren;
}): JSX.Element {
  const isDriving = openRun.frontend.live.value.has(openRun.id);
  const hasGraph = openRun.view.value.events.some(({ type }) => type === "graph_started");
  useEffect(() => followOtherTabs(openRun), [isDriving]);
  useEffect(() => {
    setTimeout(() => {
      isWarm.value = true;
    });
  }, []);
  const { graph, settings } = openRun.view.value;
  useFileBox(
    openRun.frontend,
    graph || settings.recordedBy ? undefined : (picked) => addToFollowUp(openRun, picked),
  );
  return (
    <ShownRun.Provider value={openRun.view.value}>
      <div class="run">
        <Header openRun={openRun}>{children}</Header>
        <Timeline openRun={openRun} />
        <Problem openRun={openRun} />
        <Progress openRun={openRun} />
        <Questions openRun={openRun} />
        {!isWarm.value ? null : openRun.selection.otherId.value ? (
          <Compare openRun={openRun} />
        ) : hasGraph ? (
          <GraphBody openRun={openRun} />
        ) : (
          <AgentsBody openRun={openRun} />
        )}
        <ConsentDialog consent={openRun.consent} />
      </div>
    </ShownRun.Provider>
  );
}

/** Puts files in the root agent's composer, and brings that into sight. */
function addToFollowUp({ draft, selection }: OpenRun, picked: Picked[]): void {
  draft.attachments.add(picked);
  selection.agentId.value = "root";
  selection.tab.value = undefined;
  selection.otherId.value = undefined;
}

function Problem({ openRun: { view, frontend } }: { openRun: OpenRun }): JSX.Element | null {
  const { failure } = view.value;
  if (!failure || failure.code === "CANCELLED") return null;
  const isInSettings = frontend.canFixInSettings(failure);
  let text = failure.message;
  // An agent's failure goes on with its last cell's report, which the transcript shows already.
  if (!view.value.graph) text = text.split("\n", 1)[0] ?? "";
  if (isInSettings && failure.missingModel !== undefined)
    text = "This run needs a model. Choose one in the settings, then retry.";
  return (
    <div class="callout banner" data-tone="bad" role="alert">
      <p>{text}</p>
      {isInSettings && (
        <Button
          label="Open settings"
          icon={Settings2}
          onClick={() => {
            frontend.settingsOpen.value = true;
          }}
        />
      )}
    </div>
  );
}
