// What the writer and the reader of archives and backups agree on. docs/storage.md has the format.
import { sha256 } from "../content";

export const FORMAT = "tabloom-run";
export const VERSION = 2;
export const MANIFEST = "manifest.json";
export const VALUES = "values.jsonl";

export const BACKUP_VERSION = 2;
export const INDEX = "backup.json";
export const runPath = (id: string): string => `runs/${id}.zip`;

/** Long texts and blobs are named by their content, and a backup has each once for all its runs. */
export const textPath = (hash: string): string => `texts/${hash}.json`;
export const blobPath = (name: string): string => `blobs/${name}`;
export const isBlobPath = (path: string): boolean => /(^|\/)blobs\/[0-9a-f]{64}$/.test(path);

/** The name of the blob whose slices have these hashes. */
export const blobName = (hashes: string[]): Promise<string> => sha256(hashes.join(""));

/** A blob of a journal, with the hashes of its slices, as it goes between the page and a worker. */
export interface HashedBlob {
  key: string;
  blob: Blob;
  hashes: string[];
}
