// A cell's value as text. Its format says what kind of value it is, and never how many of its digits to keep.
import { type CellObject, SSF, utils } from "@e965/xlsx";
import { clockText, DAY_MS, dateText } from "../csv";

/** Stands for the value of a formula that has none. No XML may have this character. */
export const UNCALCULATED = "\uffff";
/** Stands for a formula's 0 in a workbook that has yet to be calculated, where some programs write it for any value. */
export const DOUBTFUL_ZERO = "\ufffe";

const DATE = { like: 14, code: "m/d/yy" };
const TIME = { like: 21, code: "h:mm:ss" };

/** The formats that East Asian versions of Excel have built in, and that SheetJS would take for plain numbers. */
export const LOCAL_FORMATS = new Map([
  ...[27, 28, 29, 30, 31, 36, 50, 51, 52, 53, 54, 55, 56, 57, 58].map((id) => [id, DATE] as const),
  ...[32, 33, 34, 35].map((id) => [id, TIME] as const),
]);

/** What the cells of a workbook depend on. */
export interface CellContext {
  isFrom1904: boolean;
  strings: readonly string[];
}

export function cellText(cell: CellObject, { isFrom1904, strings }: CellContext): string {
  if (cell.v === undefined || cell.v === null) return "";
  switch (cell.t as CellObject["t"] | "shared") {
    case "n":
      return numberText(cell, isFrom1904);
    case "b":
      return cell.v ? "TRUE" : "FALSE";
    case "e":
      return utils.format_cell(cell);
    case "shared": {
      const text = strings[Number(cell.v)];
      if (text === undefined) throw new Error("A cell refers to a text that is missing.");
      return text;
    }
    default:
      return String(cell.v);
  }
}

function numberText({ v, z = "General", w }: CellObject, isFrom1904: boolean): string {
  const value = Number(v);
  const kind = kindOf(String(z));
  if (kind !== "number" && kind !== "padded" && Math.abs(value) <= LAST_DAY)
    return timeText(value, kind, isFrom1904);
  // Spreadsheets work to 15 digits. Those beyond are what is left of rounding in binary.
  if (!Number.isInteger(value)) return String(Math.abs(value) < 1e15 ? Number(value.toPrecision(15)) : value);
  const shown = w ?? (kind === "padded" ? SSF.format(z, value) : "");
  const digits = /^\(?0[\d ()-]+$/.test(shown) ? shown.replace(/\D/g, "") : undefined;
  return digits && Number(digits) === value ? digits : String(value);
}

/** 9999-12-31. */
const LAST_DAY = 2_958_466;

function timeText(serial: number, kind: TimeKind, isFrom1904: boolean): string {
  const ms = Math.round(serial * DAY_MS);
  const day = Math.floor(ms / DAY_MS);
  // The 1900 system has no day 0, and a time of day may well be shown for a sum of hours.
  const hasNoDate = kind === "duration" || (kind === "time" && day < 366) || (day === 0 && !isFrom1904);
  if (hasNoDate) return clockText(BigInt(ms), 1000n);
  const date = isFrom1904 ? dateText(day - 24_107) : dateFrom1900(day);
  const time = ms - day * DAY_MS;
  return kind === "date" && time === 0 ? date : `${date}T${clockText(BigInt(time), 1000n)}`;
}

/** Excel counts a 29 February 1900 that never was. Days before its first come from programs that do not. */
const dateFrom1900 = (day: number): string =>
  day === 60 ? "1900-02-29" : dateText(day - (day > 0 && day < 60 ? 25_568 : 25_569));

type TimeKind = "date" | "time" | "date and time" | "duration";
type FormatKind = TimeKind | "number" | "padded";

const kinds = new Map<string, FormatKind>();

function kindOf(format: string): FormatKind {
  const kind = kinds.get(format) ?? classify(format);
  kinds.set(format, kind);
  return kind;
}

function classify(format: string): FormatKind {
  if (!SSF.is_date(format))
    return /^[\d\\ ()"-]*00[\d\\ ()"-]*$/.test(format.replace(/\[[^\]]*\]|;.*/g, "")) ? "padded" : "number";
  const codes = format.replace(/"[^"]*"|[\\_*]./g, "");
  if (/\[(h+|m+|s+)\]/i.test(codes)) return "duration";
  const letters = codes.replace(/\[[^\]]*\]/g, "");
  if (!/[hs]/i.test(letters)) return "date";
  return /[dy]/i.test(letters) ? "date and time" : "time";
}
