import { TIMER } from "../../sandbox/runtime";
import type { Builtin } from "./builtin";

/** The sandbox has `setTimeout` and `setInterval` by itself. Each wait of theirs is this call. */
export const timer: Builtin = {
  name: TIMER,
  offeredTo: ["agents", "nodes"],
  plan: (_, { args }) => ({ kind: "timer", ms: Number(args) }),
};
