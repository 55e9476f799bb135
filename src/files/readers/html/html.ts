import { inWorker } from "../in-worker";
import type { HtmlJobs } from "./html.worker";

export const callHtml = inWorker<HtmlJobs>(() => import("./html.worker?worker&inline"));
