// What "tabloom" means in the project "copies": the library, with a Flow in which the copies replace the originals.
import { Flow as PlainFlow } from "../../../src/index";
import { Chat } from "./written/chat";
import { prompt } from "./written/prompt";

export * from "../../../src/index";

export class Flow extends PlainFlow {
  constructor(options = {}) {
    super({ ...options, nodeTypes: [Chat, prompt, ...(options.nodeTypes ?? [])] });
  }
}
