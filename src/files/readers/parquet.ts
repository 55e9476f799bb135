import type { Reader } from "../reader";
import { inWorker } from "./in-worker";
import type { ParquetJobs } from "./parquet/parquet.worker";

const call = inWorker<ParquetJobs>(() => import("./parquet/parquet.worker?worker&inline"));

export const parquetReader: Reader = {
  extensions: ["parquet"],
  types: ["application/vnd.apache.parquet"],
  read: (file, context) => call("read", file, context),
};
