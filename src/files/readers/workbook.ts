import type { Reader } from "../reader";
import { inWorker } from "./in-worker";
import type { WorkbookJobs } from "./workbook/workbook.worker";

const call = inWorker<WorkbookJobs>(() => import("./workbook/workbook.worker?worker&inline"));

export const workbookReader: Reader = {
  extensions: ["xlsx", "xlsm", "xls", "ods"],
  types: [
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "application/vnd.ms-excel.sheet.macroenabled.12",
    "application/vnd.ms-excel",
    "application/vnd.oasis.opendocument.spreadsheet",
  ],
  read: (file, context) => call("read", file, context),
};
