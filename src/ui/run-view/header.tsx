import {
  Columns2,
  Download,
  GitBranch,
  Pause,
  Pencil,
  Play,
  RotateCw,
  Square,
  StepForward,
  X,
} from "lucide-preact";
import type { ComponentChildren, JSX } from "preact";
import { exportRun } from "../../index";
import { Dot, describeStatus } from "../content/status";
import { isScripted } from "../demo/scripted";
import { Button, IconButton } from "../kit/controls";
import { download } from "../kit/download";
import { formatCount, formatDuration, plural, titleOfRun } from "../kit/format";
import type { OpenRun } from "../state/open-run";
import { relativesOf } from "./compare";
import { CostButton } from "./parts/cost";

/** A run's title, figures and buttons. */
export function Header({
  openRun,
  children,
}: {
  openRun: OpenRun;
  children: ComponentChildren;
}): JSX.Element {
  const { frontend } = openRun;
  const run = openRun.run.value;
  const view = openRun.view.value;
  const [status, tone] = describeStatus(run.status, openRun.driver.value !== undefined);
  const { agents, usage, events, origin } = view;
  const listed = frontend.runs.value.find(({ id }) => id === run.id);
  const title = listed?.title ?? titleOfRun(run);
  const hasCost = usage.inputTokens + usage.outputTokens > 0 && !isScripted(run);
  const relatives = relativesOf(openRun);
  const isComparing = openRun.selection.otherId.value !== undefined;
  const compare = (): void => {
    openRun.selection.otherId.value = isComparing
      ? undefined
      : (relatives.find(({ id }) => id === origin?.id) ?? relatives[0])?.id;
  };
  const save = async (): Promise<void> =>
    download(
      await openRun.frontend.announce("Exporting…", () => exportRun(run)),
      `${title.slice(0, 40)}.tabloom.zip`,
    );
  return (
    <header class="run-header" part="header">
      <div part="title">
        <h1 title={title}>{title}</h1>
        <div class="meta">
          <span class="status" role="status">
            <Dot tone={tone} />
            {openRun.driver.value === "elsewhere" ? "Running in another tab" : status}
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
            <button
              type="button"
              class="link"
              onClick={() => frontend.attempt(() => frontend.open(origin.id))}
            >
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
        {run.graph && frontend.editGraphOf && (
          <Button
            label="Edit graph"
            icon={Pencil}
            onClick={() => frontend.attempt(() => frontend.editGraphOf?.(run))}
          />
        )}
        {!run.settings.recordedBy && <Controls openRun={openRun} />}
        {children}
        <IconButton
          part="debug"
          label="Export this run"
          icon={Download}
          onClick={() => frontend.attempt(save)}
        />
      </div>
    </header>
  );
}

function Controls({ openRun }: { openRun: OpenRun }): JSX.Element | null {
  const driver = openRun.driver.value;
  const view = openRun.view.value;
  const drive = (): Promise<void> => openRun.frontend.attempt(() => openRun.drive());
  if (driver === "here" || driver === "pausing") {
    return (
      <>
        <Button
          label={driver === "pausing" ? "Pausing…" : "Pause"}
          icon={Pause}
          disabled={driver === "pausing"}
          onClick={() => openRun.pause()}
        />
        <Button label="Stop" icon={Square} onClick={() => openRun.stop()} />
      </>
    );
  }
  if (openRun.selection.cursor.value !== undefined) return null;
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
      <Button
        label="Step"
        icon={StepForward}
        onClick={() => openRun.frontend.attempt(() => openRun.step())}
      />
      <Button kind="primary" label="Continue" icon={Play} onClick={drive} />
    </>
  );
}
