// Writes the CSV that sheets and Parquet files become.
import { Spool } from "../read/spool";

export const csvField = (text: string): string =>
  /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;

/** Joins pieces of text, of which only one is in memory at a time. */
export async function blobOfTexts(texts: AsyncIterable<string>): Promise<Blob> {
  const spool = new Spool();
  try {
    for await (const text of texts) await spool.write(new TextEncoder().encode(text));
    return await spool.close();
  } finally {
    spool.discard();
  }
}

/** A time of day or a duration, as in 08:30:00 or -36:00:00.25, from so many units of which `perSecond` make a second. */
export function clockText(units: bigint, perSecond: bigint): string {
  if (units < 0n) return `-${clockText(-units, perSecond)}`;
  const seconds = Number(units / perSecond);
  const whole = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60, seconds % 60]
    .map((part) => String(part).padStart(2, "0"))
    .join(":");
  const fraction = units % perSecond;
  return fraction
    ? `${whole}.${String(perSecond + fraction)
        .slice(1)
        .replace(/0+$/, "")}`
    : whole;
}

export const DAY_MS = 86_400_000;

const DAYS_IN_400_YEARS = 146_097;

/** The ISO date that is so many days after 1970-01-01. */
export function dateText(days: number): string {
  const cycles = Math.trunc(days / DAYS_IN_400_YEARS);
  // The calendar repeats, and a Date does not reach the years that databases write for "never".
  const near = new Date((days - cycles * DAYS_IN_400_YEARS) * DAY_MS).toISOString();
  const year = Number(near.slice(0, 4)) + cycles * 400;
  return (
    (year < 0 ? "-" : year > 9999 ? "+" : "") + String(Math.abs(year)).padStart(4, "0") + near.slice(4, 10)
  );
}
