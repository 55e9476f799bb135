const MAX_LENGTH = 48;

/** A name that can be one part of an agent's id, and so of a path. */
export function safeName(name: string, length = MAX_LENGTH): string {
  return name.slice(0, length).replace(/[^\p{L}\p{M}\p{N}_-]+/gu, "_");
}

/** A safe name that is not taken yet. */
export function uniqueName(name: string, taken: ReadonlyMap<string, unknown>): string {
  const safe = safeName(name, 4 * MAX_LENGTH);
  let unique = safe;
  for (let copy = 2; taken.has(unique); copy++) unique = `${safe}_${copy}`;
  return unique;
}
