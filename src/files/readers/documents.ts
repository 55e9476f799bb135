import type { Reader } from "../reader";

export const DOCUMENT_READERS: readonly Reader[] = [];
