import { withCommas } from "../../base/wording";
import { MAX_RUN_BYTES } from "../contents";
import { UnreadableFile } from "../reader";

/** A line is searched as one string, and a browser's strings end at about twice this. */
export const MAX_LINE_BYTES = 256 * 2 ** 20;
/** Files and folders in one input. In an archive, those that are left out count too. */
export const MAX_FILES = 100_000;
/** How many archives may lie around a file. A .tar.gz counts as two. */
export const MAX_DEPTH = 6;
export const MAX_PATH_LENGTH = 1024;

/** A limit on the whole input. It refuses all of a folder, and not only the file at which it was reached. */
export class OverLimit extends UnreadableFile {
  constructor(message: string) {
    super("too large", message);
  }
}

export const tooManyBytes = (): OverLimit =>
  new OverLimit(
    `It comes to over ${MAX_RUN_BYTES / 2 ** 30} GB unpacked, which is the limit. Add only the part that you need.`,
  );

export const tooManyFiles = (): OverLimit =>
  new OverLimit(
    `It has over ${withCommas(MAX_FILES)} files, which is the limit. Add only the part that you need.`,
  );

/** Gives a function that keeps a sum, and throws once that is over the limit. */
export function allowance(limit: number, refusal: () => OverLimit): (amount: number) => void {
  let used = 0;
  return (amount) => {
    used += amount;
    if (used > limit) throw refusal();
  };
}
