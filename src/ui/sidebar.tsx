import { GitBranch, Library, Plus, Settings2, Trash2, Upload } from "lucide-preact";
import type { JSX } from "preact";
import type { RunSummary } from "../index";
import { Button, Dot, describeStatus, FileButton, IconButton } from "./controls";
import { formatAge } from "./format";
import { Rows } from "./rows";
import type { Workbench } from "./workbench";

interface Props {
  bench: Workbench;
  onNavigate(): void;
}

export function Sidebar({ bench, onNavigate }: Props): JSX.Element {
  const runs = bench.list.runs.value;
  return (
    <aside class="sidebar">
      <span class="brand">
        <GitBranch size={18} /> Tabloom
      </span>
      <Button
        label="New task"
        icon={Plus}
        onClick={() => {
          bench.goHome();
          onNavigate();
        }}
      />
      <h2>Runs</h2>
      {runs.length === 0 && (
        <p class="hint">Every step of a run is saved in this browser, and listed here.</p>
      )}
      <Rows label="Past runs" items={runs} height={52} keyOf={({ id }) => id}>
        {(run) => <RunRow bench={bench} run={run} onNavigate={onNavigate} />}
      </Rows>
      <footer>
        <Button
          kind="quiet"
          label="Records"
          icon={Library}
          onClick={() => {
            bench.showRecords();
            onNavigate();
          }}
        />
        <FileButton
          label="Import"
          icon={Upload}
          accept=".zip,.json"
          onFiles={([file]) => file && bench.attempt(() => bench.import(file))}
        />
        <Button
          kind="quiet"
          label="Settings"
          icon={Settings2}
          onClick={() => {
            bench.settingsOpen.value = true;
          }}
        />
      </footer>
    </aside>
  );
}

function RunRow({ bench, run, onNavigate }: Props & { run: RunSummary }): JSX.Element {
  const [status, tone] = describeStatus(
    run.status,
    bench.live.value.has(run.id) || bench.list.elsewhere.value.has(run.id),
  );
  return (
    <div class="run-row">
      <button
        type="button"
        class="row"
        aria-current={bench.session.value?.id === run.id}
        onClick={() => bench.attempt(() => bench.open(run.id)).then(onNavigate)}
      >
        <span class="title">{run.title}</span>
        <span class="meta">
          <Dot tone={tone} />
          {status} · {run.origin ? `branch at step ${run.origin.step}` : formatAge(run.createdAt)}
        </span>
      </button>
      <IconButton
        label="Delete this run"
        icon={Trash2}
        onClick={() => bench.attempt(() => bench.delete(run))}
      />
    </div>
  );
}
