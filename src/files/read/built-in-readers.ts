import type { Reader } from "../reader";
import { DOCUMENT_READERS } from "../readers/documents";

/** Tabloom's own readers. Each fetches its worker when it is first used. */
export const BUILT_IN_READERS: readonly Reader[] = [...DOCUMENT_READERS];
