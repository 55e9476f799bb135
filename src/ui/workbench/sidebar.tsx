import { GitBranch, Library, Pencil, Plus, Settings2, Trash2, Upload, Workflow } from "lucide-preact";
import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import type { RunSummary, SavedGraph } from "../../index";
import { Button, Dialog, Field, FileButton, IconButton, TextInput } from "../kit/controls";
import { formatAge, plural } from "../kit/format";
import { Rows } from "../kit/rows";
import { Dot, describeStatus } from "../run-view/parts/status";
import { nameOf, underOrigins } from "./state/library";
import type { Workbench } from "./state/workbench";

const MAX_INDENT = 3;

export function Sidebar({ bench }: { bench: Workbench }): JSX.Element {
  const [query, setQuery] = useState("");
  const matches = (title: string): boolean => title.toLowerCase().includes(query.trim().toLowerCase());
  const [allRuns, allGraphs] = [bench.library.runs.value, bench.library.graphs.value];
  const runs = underOrigins(allRuns.filter(({ title }) => matches(title)));
  const graphs = allGraphs.filter((graph) => matches(nameOf(graph)));
  return (
    <aside class="sidebar">
      <span class="brand">
        <GitBranch size={18} /> Tabloom
      </span>
      <div class="pair">
        <Button label="New task" icon={Plus} onClick={() => bench.goHome()} />
        <Button label="New graph" icon={Workflow} onClick={() => bench.edit()} />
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
            {(graph) => <GraphRow bench={bench} saved={graph} />}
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
        {(row) => <RunRow bench={bench} {...row} />}
      </Rows>
      <footer>
        <Button kind="quiet" label="Records" icon={Library} onClick={() => bench.showRecords()} />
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

function RunRow({ bench, run, depth }: { bench: Workbench; run: RunSummary; depth: number }): JSX.Element {
  const [status, tone] = describeStatus(
    run.status,
    bench.live.value.has(run.id) || bench.library.elsewhere.value.has(run.id),
  );
  return (
    <Row
      bench={bench}
      noun="run"
      id={run.id}
      title={run.title}
      depth={depth}
      open={() => bench.open(run.id)}
      rename={(title) => bench.store?.rename(run.id, title)}
      remove={() => bench.delete(run)}
    >
      <Dot tone={tone} />
      {status} · {run.origin ? `branch at step ${run.origin.step}` : formatAge(run.createdAt)}
    </Row>
  );
}

function GraphRow({ bench, saved }: { bench: Workbench; saved: SavedGraph }): JSX.Element {
  async function rename(name: string): Promise<void> {
    const current = await bench.store?.graphs.get(saved.id);
    if (current) await bench.store?.graphs.save({ ...current, graph: { ...current.graph, name } });
  }
  return (
    <Row
      bench={bench}
      noun="graph"
      id={saved.id}
      title={nameOf(saved)}
      open={async () => bench.edit(await bench.loadGraph(saved.id))}
      rename={rename}
      remove={() => bench.deleteGraph(saved)}
    >
      {plural([saved.graph.nodes ?? []].flat().length, "node")} · {formatAge(saved.updatedAt)}
    </Row>
  );
}

interface RowProps {
  bench: Workbench;
  noun: string;
  id: string;
  title: string;
  depth?: number;
  open(): unknown;
  rename(title: string): unknown;
  remove(): unknown;
  children: ComponentChildren;
}

function Row({ bench, noun, id, title, depth = 0, open, rename, remove, children }: RowProps): JSX.Element {
  const [name, setName] = useState<string>();
  function confirm(): void {
    bench.attempt(() => rename(name?.trim() || title));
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
        aria-current={bench.screen.value.hash === `#/${noun}/${id}`}
        onClick={() => bench.attempt(open)}
      >
        <span class="title">{title}</span>
        <span class="meta">{children}</span>
      </button>
      <div class="actions">
        <IconButton label={`Rename this ${noun}`} icon={Pencil} onClick={() => setName(title)} />
        <IconButton label={`Delete this ${noun}`} icon={Trash2} onClick={() => bench.attempt(remove)} />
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
