// All that acts on a run. Starting, checking, reading and steering need none of it, so it is fetched at the first step.
export { ModelError } from "../model/model-error";
export { Repl } from "./code/repl";
export { Driver } from "./driver/driver";
export { Scheduler } from "./driver/scheduler";
export { Budget } from "./models/budget";
export { Mirror } from "./models/mirror";
