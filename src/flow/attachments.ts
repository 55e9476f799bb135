import { invalid } from "../run/errors";

/** Above what providers take in one request. */
const MAX_BYTES = 32 * 2 ** 20;

export async function toDataUrl(attachment: Blob | string): Promise<string> {
  if (typeof attachment === "string") {
    if (/^data:[^,]+;base64,/.test(attachment)) return attachment;
    throw invalid("An attachment must be a File, a Blob, or a data URL in base64.");
  }
  if (attachment.size > MAX_BYTES) throw invalid(`An attachment may have ${MAX_BYTES / 2 ** 20} MB.`);
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result as string);
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(attachment);
  });
}
