import { GitBranch, Library, Pencil, Plus, Settings2, Trash2, Upload, Workflow } from "lucide-preact";
import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import type { RunSummary, SavedGraph } from "../../index";
import { Dot, describeStatus } from "../content/status";
import { Button, Dialog, Field, FileButton, IconButton, TextInput } from "../kit/controls";
import { formatAge, plural, titleOfGraph } from "../kit/format";
import { Rows } from "../kit/rows";
import { deleteGraph, deleteRun } from "./state/deleting";
import type { Workbench } from "./state/workbench";

const MAX_INDENT = 3;

export function Sidebar({ workbench }: { workbench: Workbench }): JSX.Element {
  const [query, setQuery] = useState("");
  const matches = (title: string): boolean => title.toLowerCase().includes(query.trim().toLowerCase());
  const allRuns = workbench.saved.runs.value;
  const allGraphs = workbench.saved.graphs.value;
  const runs = underOrigins(allRuns.filter(({ title }) => matches(title)));
  const graphs = allGraphs.filter((graph) => matches(titleOfGraph(graph.graph)));
  return (
    <aside class="sidebar">
      <span class="brand">
        <GitBranch size={18} /> Tabloom
      </span>
      <div class="pair">
        <Button label="New task" icon={Plus} onClick={() => workbench.navigation.goHome()} />
        <Button label="New graph" icon={Workflow} onClick={() => workbench.navigation.edit()} />
      </div>
      {allRuns.length + allGraphs.length > 0 && (
        <TextInput
          type="search"
          aria-label="Search graphs and runs"
          placeholder="Search"
          value={query}
          onText={setQuery}
        />
      )}
      {graphs.length > 0 && (
        <div class="shelf">
          <h2>Graphs</h2>
          <Rows label="Saved graphs" items={graphs} height={52} keyOf={({ id }) => id}>
            {(graph) => <GraphRow workbench={workbench} saved={graph} />}
          </Rows>
        </div>
      )}
      <h2>Runs</h2>
      {runs.length === 0 && (
        <p class="hint">
          {query
            ? "No run has that in its title."
            : "Every step of a run is saved in this browser, and listed here."}
        </p>
      )}
      <Rows label="Past runs" items={runs} height={52} keyOf={({ run }) => run.id}>
        {(row) => <RunRow workbench={workbench} {...row} />}
      </Rows>
      <footer>
        <Button
          kind="quiet"
          label="Records"
          icon={Library}
          onClick={() => workbench.navigation.showRecords()}
        />
        <FileButton
          label="Import"
          icon={Upload}
          accept=".zip,.json"
          onFiles={([file]) => file && workbench.attempt(() => workbench.import(file))}
        />
        <Button
          kind="quiet"
          label="Settings"
          icon={Settings2}
          onClick={() => {
            workbench.settingsOpen.value = true;
          }}
        />
      </footer>
    </aside>
  );
}

function RunRow({
  workbench,
  run,
  depth,
}: {
  workbench: Workbench;
  run: RunSummary;
  depth: number;
}): JSX.Element {
  const [status, tone] = describeStatus(
    run.status,
    workbench.live.value.has(run.id) || workbench.saved.elsewhere.value.has(run.id),
  );
  return (
    <Row
      workbench={workbench}
      noun="run"
      id={run.id}
      title={run.title}
      depth={depth}
      open={() => workbench.open(run.id)}
      rename={(title) => workbench.store?.rename(run.id, title)}
      remove={() => deleteRun(workbench, run)}
    >
      <Dot tone={tone} />
      {status} · {run.origin ? `branch at step ${run.origin.step}` : formatAge(run.createdAt)}
    </Row>
  );
}

function GraphRow({ workbench, saved }: { workbench: Workbench; saved: SavedGraph }): JSX.Element {
  async function rename(name: string): Promise<void> {
    const current = await workbench.store?.graphs.get(saved.id);
    if (current) await workbench.store?.graphs.save({ ...current, graph: { ...current.graph, name } });
  }
  return (
    <Row
      workbench={workbench}
      noun="graph"
      id={saved.id}
      title={titleOfGraph(saved.graph)}
      open={async () => workbench.navigation.edit(await workbench.saved.loadGraph(saved.id))}
      rename={rename}
      remove={() => deleteGraph(workbench, saved)}
    >
      {plural([saved.graph.nodes ?? []].flat().length, "node")} · {formatAge(saved.updatedAt)}
    </Row>
  );
}

interface RowProps {
  workbench: Workbench;
  noun: string;
  id: string;
  title: string;
  depth?: number;
  open(): unknown;
  rename(title: string): unknown;
  remove(): unknown;
  children: ComponentChildren;
}

function Row({
  workbench,
  noun,
  id,
  title,
  depth = 0,
  open,
  rename,
  remove,
  children,
}: RowProps): JSX.Element {
  const [name, setName] = useState<string>();
  function confirm(): void {
    workbench.attempt(() => rename(name?.trim() || title));
    setName(undefined);
  }
  return (
    <div
      class="run-row"
      data-branch={depth > 0}
      style={{ marginLeft: `${12 * Math.min(depth, MAX_INDENT)}px` }}
    >
      <button
        type="button"
        class="row"
        aria-current={workbench.navigation.screen.value.hash === `#/${noun}/${id}`}
        onClick={() => workbench.attempt(open)}
      >
        <span class="title">{title}</span>
        <span class="meta">{children}</span>
      </button>
      <div class="actions">
        <IconButton label={`Rename this ${noun}`} icon={Pencil} onClick={() => setName(title)} />
        <IconButton label={`Delete this ${noun}`} icon={Trash2} onClick={() => workbench.attempt(remove)} />
      </div>
      {name !== undefined && (
        <Dialog
          title={`Rename the ${noun}`}
          confirm="Rename"
          onConfirm={confirm}
          onClose={() => setName(undefined)}
        >
          <Field label="Title">
            <TextInput required maxLength={200} value={name} onText={setName} />
          </Field>
        </Dialog>
      )}
    </div>
  );
}

interface TreeRow {
  run: RunSummary;
  depth: number;
}

/** Each run, followed by its branches. */
function underOrigins(runs: RunSummary[]): TreeRow[] {
  const ids = new Set(runs.map(({ id }) => id));
  const branchesOf = Map.groupBy(runs, ({ origin }) =>
    origin && ids.has(origin.id) ? origin.id : undefined,
  );
  const below = (id: string | undefined, depth: number): TreeRow[] =>
    (branchesOf.get(id) ?? []).flatMap((run) => [{ run, depth }, ...below(run.id, depth + 1)]);
  return below(undefined, 0);
}
