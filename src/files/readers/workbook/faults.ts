// The limits on a workbook, and the refusals that its formats share.
import { UnreadableFile } from "../../reader";

/** A million rows of ten columns unpack to about 400 MB as XLSX, and to 1.5 GB as ODS. */
export const MAX_UNPACKED_BYTES = 2 * 2 ** 30;

export const damaged = (): UnreadableFile =>
  new UnreadableFile(
    "damaged",
    "It is damaged or cut short. Get a new copy, or open it in a spreadsheet program and save it as XLSX.",
  );

export const locked = (): UnreadableFile =>
  new UnreadableFile(
    "locked",
    "It is encrypted. Open it, remove its password or protection, and save it again.",
  );

export const otherKind = (): UnreadableFile =>
  new UnreadableFile(
    "unknown",
    "It is not a workbook. Give its name the right ending, or save it as XLSX in the program that made it.",
  );

export const tooLarge = (excess: string): UnreadableFile =>
  new UnreadableFile("too large", `${excess}, which is the limit. Divide it, or save its sheets as CSV.`);
