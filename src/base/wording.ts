// Phrases for error messages.
import { distance } from "fastest-levenshtein";

/** The known name that another is most likely a misspelling of. */
export function nearest(name: string, known: readonly string[]): string | undefined {
  const spelt = name.slice(0, 100).toLowerCase();
  const [best] = known
    .map((other) => ({ other, score: distance(spelt, other.slice(0, 100).toLowerCase()) }))
    .filter(({ score }) => score <= Math.max(2, name.length / 3) && score < name.length)
    .sort((a, b) => a.score - b.score);
  return best?.other;
}

/** A sentence that offers the likeliest meaning of a name that is not known. */
export function suggestion(name: string, known: Iterable<string>): string {
  const names = [...known];
  const best = nearest(name, names);
  if (best !== undefined) return ` Did you mean "${best}"?`;
  return names.length > 0 && names.length <= 8 ? ` Choose from ${quoted(names)}.` : "";
}

export function quoted(names: readonly string[], most = 12): string {
  const list = names
    .slice(0, most)
    .map((name) => `"${name}"`)
    .join(", ");
  return names.length > most ? `${list} and ${names.length - most} more` : list;
}

/** A whole number with commas, as in 20,000. A prompt is built for every turn, and `toLocaleString` would take as long as all the rest of it. */
export const withCommas = (number: number): string =>
  String(Math.round(number)).replace(/\B(?=(\d{3})+$)/g, ",");

/** Such as "1 page" or "2,000 pages". */
export const counted = (count: number, noun: string): string =>
  `${withCommas(count)} ${noun}${count === 1 ? "" : "s"}`;

/** A size in bytes for people, such as "1.5 MB". */
export function formatBytes(bytes: number): string {
  const power = Math.min(3, Math.floor(Math.log2(bytes || 1) / 10));
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${["B", "kB", "MB", "GB"][power]}`;
}
