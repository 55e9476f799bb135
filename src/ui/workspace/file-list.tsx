import type { ComponentChildren, JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { TextInput } from "../kit/controls";
import { plural } from "../kit/format";
import { Rows } from "../kit/rows";

interface Props<Item> {
  label: string;
  items: readonly Item[];
  pathOf(item: Item): string;
  /** What goes beside the filter. */
  actions?: ComponentChildren;
  children(item: Item): JSX.Element;
}

/** A list of any number of files, with a filter on their paths. */
export function FileList<Item>({ label, items, pathOf, actions, children }: Props<Item>): JSX.Element {
  const [filter, setFilter] = useState("");
  const found = useMemo(() => {
    const wanted = filter.trim().toLowerCase();
    return wanted ? items.filter((item) => pathOf(item).toLowerCase().includes(wanted)) : items;
  }, [items, filter]);
  return (
    <div class="file-list">
      <div class="bar">
        <TextInput
          type="search"
          aria-label="Filter by path"
          placeholder="Filter by path"
          value={filter}
          onText={setFilter}
        />
        <span class="meta">{plural(found.length, "file")}</span>
        {actions}
      </div>
      <Rows key={filter} label={label} items={found} height={34} keyOf={pathOf}>
        {children}
      </Rows>
    </div>
  );
}

/** A row of a `FileList` that opens its file. */
export function FileRow({
  path,
  about,
  tag,
  onOpen,
}: {
  path: string;
  about?: string;
  tag?: string;
  onOpen(): void;
}): JSX.Element {
  return (
    <button type="button" class="row" title={path} onClick={onOpen}>
      <span class="title">{path}</span>
      {tag && <span class="meta tag">{tag}</span>}
      <span class="meta about">{about}</span>
    </button>
  );
}
