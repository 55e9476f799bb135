import {
  Columns2,
  Download,
  GitBranch,
  Pause,
  Pencil,
  Play,
  RotateCw,
  Settings2,
  Square,
  StepForward,
  X,
} from "lucide-preact";
import type { ComponentChildren, JSX } from "preact";
import { useEffect } from "preact/hooks";
import { exportRun } from "../../index";
import { isScripted } from "../demo/scripted";
import { Button, Dialog, IconButton } from "../kit/controls";
import { download } from "../kit/download";
import { addStyles } from "../kit/draw";
import { formatCount, formatDuration, plural } from "../kit/format";
import type { Session } from "../state/session";
import runCss from "../styles/run.css?inline";
import transcriptCss from "../styles/transcript.css?inline";
import { Compare, relativesOf } from "./compare";
import { AgentsBody, GraphBody } from "./graph-body";
import { CostButton } from "./parts/cost";
import { Progress } from "./parts/progress";
import { Dot, describeStatus } from "./parts/status";
import { Questions } from "./questions";
import { Timeline } from "./timeline";

addStyles(runCss + transcriptCss);

/** `children` are further buttons for its header. */
export function RunView({
  session,
  children,
}: {
  session: Session;
  children?: ComponentChildren;
}): JSX.Element {
  const isDriving = session.bench.live.value.has(session.id);
  const hasGraph = session.view.value.events.some(({ type }) => type === "graph_started");
  useEffect(() => (isDriving ? undefined : session.watch()), [isDriving]);
  return (
    <div class="run">
      <Header session={session}>{children}</Header>
      <Timeline session={session} />
      <Problem session={session} />
      <Progress session={session} />
      <Questions session={session} />
      {session.otherId.value ? (
        <Compare session={session} />
      ) : hasGraph ? (
        <GraphBody session={session} />
      ) : (
        <AgentsBody session={session} />
      )}
      <Warning session={session} />
    </div>
  );
}

function Header({ session, children }: { session: Session; children: ComponentChildren }): JSX.Element {
  const { bench } = session;
  const [run, view] = [session.run.value, session.view.value];
  const [status, tone] = describeStatus(run.status, session.driver.value !== undefined);
  const { agents, usage, events, origin } = view;
  const listed = bench.runs.value.find(({ id }) => id === run.id);
  const title =
    listed?.title ?? String(run.graph ? run.graph.name || "Untitled graph" : agents[0]?.query).slice(0, 200);
  const hasCost = usage.inputTokens + usage.outputTokens > 0 && !isScripted(run);
  const relatives = relativesOf(session);
  const isComparing = session.otherId.value !== undefined;
  const compare = (): void => {
    session.otherId.value = isComparing
      ? undefined
      : (relatives.find(({ id }) => id === origin?.id) ?? relatives[0])?.id;
  };
  const save = async (): Promise<void> => download(await exportRun(run), `${title.slice(0, 40)}.tabloom.zip`);
  return (
    <header class="run-header" part="header">
      <div part="title">
        <h1 title={title}>{title}</h1>
        <div class="meta">
          <span class="status" role="status">
            <Dot tone={tone} />
            {session.driver.value === "elsewhere" ? "Running in another tab" : status}
          </span>
          {agents.length > 0 && <span>{plural(agents.length, "agent")}</span>}
          <span>{plural(events.length, "event")}</span>
          <span>{formatCount(usage.inputTokens + usage.outputTokens)} tokens</span>
          {hasCost && <CostButton view={view} />}
          {!run.settings.recordedBy && <span>{formatDuration(events.at(-1)?.elapsed ?? 0)}</span>}
          {isScripted(run) && <span class="tag">Scripted model</span>}
          {run.settings.recordedBy && (
            <span class="tag">Recorded by {run.settings.recordedBy}: read-only</span>
          )}
          {origin && (
            <button type="button" class="link" onClick={() => bench.attempt(() => bench.open(origin.id))}>
              <GitBranch size={13} /> Branched at step {origin.step}
            </button>
          )}
        </div>
      </div>
      <div class="actions">
        {(isComparing || relatives.length > 0) && (
          <Button
            label={isComparing ? "Stop comparing" : "Compare"}
            icon={isComparing ? X : Columns2}
            onClick={compare}
          />
        )}
        {run.graph && bench.editGraphOf && (
          <Button
            label="Edit graph"
            icon={Pencil}
            onClick={() => bench.attempt(() => bench.editGraphOf?.(run))}
          />
        )}
        {!run.settings.recordedBy && <Controls session={session} />}
        {children}
        <IconButton
          part="debug"
          label="Export this run"
          icon={Download}
          onClick={() => bench.attempt(save)}
        />
      </div>
    </header>
  );
}

function Controls({ session }: { session: Session }): JSX.Element | null {
  const [driver, view] = [session.driver.value, session.view.value];
  const drive = (): Promise<void> => session.bench.attempt(() => session.drive());
  if (driver === "here" || driver === "pausing") {
    return (
      <>
        <Button
          label={driver === "pausing" ? "Pausing…" : "Pause"}
          icon={Pause}
          disabled={driver === "pausing"}
          onClick={() => session.pause()}
        />
        <Button label="Stop" icon={Square} onClick={() => session.stop()} />
      </>
    );
  }
  if (session.cursor.value !== undefined) return null;
  if (view.failure)
    return (
      <Button
        kind="primary"
        label={view.status === "CANCELLED" ? "Continue" : "Retry"}
        icon={RotateCw}
        onClick={drive}
      />
    );
  if (view.status !== "RUNNING" || driver) return null;
  return (
    <>
      <Button label="Step" icon={StepForward} onClick={() => session.bench.attempt(() => session.step())} />
      <Button kind="primary" label="Continue" icon={Play} onClick={drive} />
    </>
  );
}

function Problem({ session: { view, bench } }: { session: Session }): JSX.Element | null {
  const { failure } = view.value;
  if (!failure || failure.code === "CANCELLED") return null;
  const isInSettings = bench.settingsMend(failure);
  const hasNoModel = isInSettings && failure.missingModel !== undefined;
  return (
    <div class="callout banner" data-tone="bad" role="alert">
      <p>
        {hasNoModel
          ? "This run needs a model. Choose one in the settings, then retry."
          : view.value.graph
            ? failure.message
            : failure.message.split("\n", 1)[0]}
      </p>
      {isInSettings && (
        <Button
          label="Open settings"
          icon={Settings2}
          onClick={() => {
            bench.settingsOpen.value = true;
          }}
        />
      )}
    </div>
  );
}

const WARNINGS = {
  effects: {
    title: "These may happen again",
    text: "The original run had these side effects after this point. Rewinding does not undo them, and the branch may repeat them.",
    confirm: "Branch anyway",
  },
  limits: {
    title: "This run asks for higher limits",
    text: "It may take more time and tokens than a run of your own.",
    confirm: "Allow and run",
  },
};

function Warning({ session: { warning } }: { session: Session }): JSX.Element | null {
  if (!warning.value) return null;
  const { about, items, answer } = warning.value;
  const { text, ...wording } = WARNINGS[about];
  return (
    <Dialog {...wording} onConfirm={() => answer(true)} onClose={() => answer(false)}>
      <p>{text}</p>
      <pre>
        {[...items.slice(0, 50), ...(items.length > 50 ? [`… and ${items.length - 50} more`] : [])].join(
          "\n",
        )}
      </pre>
    </Dialog>
  );
}
