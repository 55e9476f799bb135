import { Trash2 } from "lucide-preact";
import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Access, Records, StoredRecord } from "../../index";
import { Code } from "../content/code";
import { Markdown } from "../content/markdown";
import { IconButton, Scroll } from "../kit/controls";
import { asText, formatAge } from "../kit/format";
import { Rows } from "../kit/rows";
import type { Workbench } from "./state/workbench";

const ACCESS: Record<Access, string> = {
  shared: "Shared with every run",
  private: "Private",
  locked: "Locked to all runs",
};

/** The records that runs have written, by memory. */
export function RecordsView({ workbench }: { workbench: Workbench }): JSX.Element {
  const [all, setAll] = useState<StoredRecord[]>();
  const [filter, setFilter] = useState("");
  const [picked, setPicked] = useState<string>();
  const { records } = workbench.flows.own.value;
  const read = (): Promise<void> =>
    workbench.attempt(async () => setAll((await records.list()).sort((a, b) => b.updatedAt - a.updatedAt)));
  useEffect(() => void read(), [records, workbench.saved.runs.value]);
  const found =
    all?.filter(({ urn, name }) => `${urn} ${name}`.toLowerCase().includes(filter.toLowerCase())) ?? [];
  const record = found.find(({ urn }) => urn === picked) ?? found[0];

  async function remove(gone: StoredRecord): Promise<void> {
    await records.delete(gone.urn);
    workbench.notice.value = {
      text: `“${gone.name}” was deleted.`,
      undo: () => workbench.attempt(() => records.put(gone.urn, gone).then(read)),
    };
    await read();
  }
  return (
    <div class="run">
      <header class="run-header ruled">
        <div>
          <h1>Records</h1>
          <p class="meta">
            Documents that routed flows read and write. They outlast their runs, and do not rewind.
          </p>
        </div>
        <input
          type="search"
          aria-label="Filter the records"
          placeholder="Filter"
          value={filter}
          onInput={({ currentTarget }) => setFilter(currentTarget.value)}
        />
      </header>
      <div class="run-body">
        <div class="tree">
          <Rows label="Records" items={found} height={32} keyOf={({ urn }) => urn}>
            {({ urn, loc, memory }) => (
              <button
                type="button"
                class="row"
                aria-current={urn === record?.urn}
                onClick={() => setPicked(urn)}
              >
                <span class="title">{loc}</span>
                <span class="meta">{memory}</span>
              </button>
            )}
          </Rows>
        </div>
        {record ? (
          <Detail
            key={record.urn}
            records={records}
            record={record}
            onDelete={() => workbench.attempt(() => remove(record))}
          />
        ) : (
          <p class="sheet hint">
            {all &&
              (filter ? "No record matches." : "There are no records yet. The triage example writes one.")}
          </p>
        )}
      </div>
    </div>
  );
}

function Detail({
  records,
  record,
  onDelete,
}: {
  records: Records;
  record: StoredRecord;
  onDelete(): void;
}): JSX.Element {
  const { urn, memory, name, content, data, tags = [], createdBy, updatedAt } = record;
  const [access, setAccess] = useState<Access>("shared");
  useEffect(() => void records.accessOf(memory).then(setAccess), [memory]);
  const change = (chosen: Access): Promise<void> =>
    records.setAccess(memory, chosen).then(() => setAccess(chosen));
  return (
    <section class="panel" aria-label={name}>
      <header>
        <h2>{urn}</h2>
        <IconButton label="Delete this record" icon={Trash2} onClick={onDelete} />
      </header>
      <Scroll>
        <div class="transcript">
          <p class="meta">
            {[`Changed ${formatAge(updatedAt)}`, createdBy && `made by ${createdBy}`, ...tags]
              .filter(Boolean)
              .join(" · ")}
          </p>
          {content && <Markdown text={content} />}
          {data && <Code text={asText(data)} />}
          <label class="check meta">
            The memory “{memory}” is
            <select value={access} onInput={({ currentTarget }) => change(currentTarget.value as Access)}>
              {Object.entries(ACCESS).map(([value, label]) => (
                <option key={value} value={value}>
                  {label}
                </option>
              ))}
            </select>
          </label>
        </div>
      </Scroll>
    </section>
  );
}
