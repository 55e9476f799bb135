// All that acts on a run. Starting, checking, reading and steering need none of it, so it is fetched at the first step.
export { ModelError } from "../model/failure";
export { Budget } from "./budget";
export { Driver } from "./driver";
export { Mirror } from "./mirror";
export { Repl } from "./repl";
export { Work } from "./work";
