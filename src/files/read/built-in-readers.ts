import type { Reader } from "../reader";
import { DOCUMENT_READERS } from "../readers/documents";
import { parquetReader } from "../readers/parquet";
import { workbookReader } from "../readers/workbook";

/** Tabloom's own readers. Each fetches its worker when it is first used. */
export const BUILT_IN_READERS: readonly Reader[] = [workbookReader, parquetReader, ...DOCUMENT_READERS];
