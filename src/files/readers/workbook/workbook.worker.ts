import { serve } from "../serve";
import { readWorkbook } from "./read-workbook";

const jobs = { read: readWorkbook };
export type WorkbookJobs = typeof jobs;

serve(jobs);
