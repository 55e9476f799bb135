/** A file, and where in it. Lines and pages count from 1, and `end` is included. */
export interface Place {
  path: string;
  lines?: { start: number; end: number };
  page?: number;
}

/** Takes apart a place such as "app.log#L120-L124". A path that `exists` is whole, whatever it ends in. */
export function parsePlace(place: string, exists: (path: string) => boolean): Place {
  const [, path, start, end = start, page] = /^(.*)#(?:L(\d+)(?:-L?(\d+))?|page=(\d+))$/s.exec(place) ?? [];
  if (path === undefined || exists(place)) return { path: place };
  if (page) return { path, page: Number(page) };
  const ends = [Number(start), Number(end)];
  return { path, lines: { start: Math.min(...ends), end: Math.max(...ends) } };
}
