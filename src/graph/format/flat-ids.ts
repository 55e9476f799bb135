// Compiling replaces each composite with the nodes inside it. Events, problems and outlines therefore know a node or
// an edge by its flat id, which has the ids of the composites around it first: "inner" in "outer" is "outer__inner".

const SEPARATOR = "__";

/** The flat id of the last of these ids, inside the composites before it: `["a", "b"]` gives `"a__b"`. */
export function join(ids: readonly string[]): string {
  return ids.join(SEPARATOR);
}

/** The parts of a flat id, for display. An id that has `__` in it by itself is split there too. */
export function split(flatId: string): string[] {
  return flatId.split(SEPARATOR);
}

/** What all flat ids inside these nested composites begin with: `["a", "b"]` gives `"a__b__"`, and `[]` gives `""`. */
export function prefixOf(composites: readonly string[]): string {
  return join([...composites, ""]);
}

/** Whether a flat id lies inside the composite that has the flat id `composite`, at any depth. */
export function isInside(flatId: string | undefined, composite: string): boolean {
  return flatId?.startsWith(composite + SEPARATOR) ?? false;
}

/** The one of a graph's own node `ids` that a flat id is, or lies inside. */
export function ownerOf(flatId: string, ids: ReadonlySet<string>): string | undefined {
  return ids.has(flatId) ? flatId : ids.values().find((id) => isInside(flatId, id));
}
