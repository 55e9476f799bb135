import { inWorker } from "../in-worker";
import type { ImageJobs } from "./image.worker";

export const callImages = inWorker<ImageJobs>(() => import("./image.worker?worker&inline"));
