import type { Json, Run } from "../../index";

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const relative = new Intl.RelativeTimeFormat("en", { style: "short" });

export const formatCount = (count: number): string => compact.format(count);

export const formatNumber = (count: number): string => count.toLocaleString("en");

export const plural = (count: number, one: string, many = `${one}s`): string =>
  `${formatNumber(count)} ${count === 1 ? one : many}`;

export function formatDuration(ms: number): string {
  return ms < 60_000
    ? `${(ms / 1000).toFixed(1)} s`
    : `${Math.floor(ms / 60_000)} min ${Math.floor(ms / 1000) % 60} s`;
}

export function formatAge(time: number): string {
  const minutes = Math.floor((Date.now() - time) / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return relative.format(-minutes, "minute");
  return minutes < 1440
    ? relative.format(-Math.floor(minutes / 60), "hour")
    : new Date(time).toLocaleDateString();
}

export const isDataUrl = (value: unknown): value is string =>
  typeof value === "string" && value.startsWith("data:");

export const asText = (value: Json | undefined): string =>
  typeof value === "string" ? value : JSON.stringify(value ?? null, null, 2);

/** The start of a value as JSON, in a time that does not depend on its size. */
export function preview(value: Json | undefined, length = 160): string {
  let room = length;
  const text = JSON.stringify(value ?? null, (_, part: Json) => {
    if (room <= 0) return undefined;
    room -= typeof part === "string" ? part.length : 1;
    return typeof part === "string" || Array.isArray(part) ? part.slice(0, length) : part;
  });
  return text.length > length ? `${text.slice(0, length)}…` : text;
}

export const titleOfGraph = ({ name }: { name?: unknown }): string =>
  (typeof name === "string" && name) || "Untitled graph";

/** A run's title until it is renamed: its graph's name, or its task. */
export function titleOfRun({ graph, agents }: Run): string {
  return (graph ? titleOfGraph(graph) : String(agents[0]?.query)).slice(0, 200);
}
