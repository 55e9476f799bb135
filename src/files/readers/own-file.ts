import { messageOf } from "../../base/errors";

/** Fetches a file that a reader needs from Tabloom's own folder. */
export async function fetchOwnFile(url: string): Promise<Uint8Array<ArrayBuffer>> {
  try {
    const response = await fetch(url);
    if (!response.ok) throw new Error(`status ${response.status}`);
    return new Uint8Array(await response.arrayBuffer());
  } catch (error) {
    throw new TypeError(
      `A reader could not fetch ${url} (${messageOf(error)}). Check the connection, and try again.`,
    );
  }
}
