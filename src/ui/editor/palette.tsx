import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { NodeTypeSource } from "../../index";
import { submitting, TextInput } from "../kit/controls";
import type { PaletteItem } from "./catalog";
import { paletteOf } from "./catalog";

export function Palette({
  nodeTypes,
  onAdd,
}: {
  nodeTypes: readonly NodeTypeSource[];
  onAdd(piece: PaletteItem): void;
}): JSX.Element {
  const [query, setQuery] = useState("");
  const has = (text: string): boolean => text.toLowerCase().includes(query.trim().toLowerCase());
  const found = paletteOf(nodeTypes).filter(({ name, about, nodes }) =>
    has(`${name} ${about} ${nodes[0]?.type}`),
  );
  const groups = Array.from(
    Map.groupBy(found, ({ group }) => group),
    ([title, pieces]) => ({ title, pieces }),
  );
  const best = found.find(({ name }) => has(name)) ?? found[0];
  function add(piece: PaletteItem): void {
    onAdd(piece);
    setQuery("");
  }
  return (
    <form class="palette" aria-label="Palette" onSubmit={submitting(() => query && best && add(best))}>
      <TextInput
        type="search"
        aria-label="Find a node"
        placeholder="Find a node"
        value={query}
        onText={setQuery}
      />
      {groups.map(({ title, pieces }) => [
        <h2 key={title}>{title}</h2>,
        ...pieces.map((piece) => (
          <button
            type="button"
            class="row"
            key={piece.name}
            title={piece.about}
            aria-current={query !== "" && piece === best}
            onClick={() => add(piece)}
          >
            {piece.name}
          </button>
        )),
      ])}
      {!best && <p class="hint">No node is like that.</p>}
    </form>
  );
}
