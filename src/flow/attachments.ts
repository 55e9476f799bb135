import { invalid } from "../base/errors";
import { dataUrlOf } from "../files/data-url";

/** Above what providers take in one request. */
const MAX_BYTES = 32 * 2 ** 20;

export function checkedDataUrl(attachment: unknown): string {
  if (typeof attachment === "string" && /^data:[^,]+;base64,/.test(attachment)) return attachment;
  throw invalid("An attachment must be a data URL in base64, or for `send`, a File or a Blob.");
}

export async function toDataUrl(attachment: Blob | string): Promise<string> {
  if (!(attachment instanceof Blob)) return checkedDataUrl(attachment);
  if (attachment.size > MAX_BYTES) throw invalid(`An attachment may have ${MAX_BYTES / 2 ** 20} MB.`);
  return dataUrlOf(attachment);
}
