import { serve } from "../serve";
import { readParquet } from "./read-parquet";

const jobs = { read: readParquet };
export type ParquetJobs = typeof jobs;

serve(jobs);
