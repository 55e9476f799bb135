import { inWorker } from "../readers/in-worker";
import type { TextJobs } from "./text.worker";
import type { UnpackJobs } from "./unpack.worker";

export const inTextWorker = inWorker<TextJobs>(() => import("./text.worker?worker&inline"));

export const inUnpackWorker = inWorker<UnpackJobs>(() => import("./unpack.worker?worker&inline"));
