import { expose } from "comlink";
import { hashSlices } from "./content";

const hasher = { hashSlices };
export type Hasher = typeof hasher;

expose(hasher);
