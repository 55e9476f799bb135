import { Flow, openStore } from "/dist/lib/tabloom.js";
import { js } from "/test/support/scripted.js";

const BUFFER_BYTES = 2 ** 21;

/** `work()` does the `task` that the page has been given, and leaves its result in `found`. */
export async function prepare() {
  const picker = Object.assign(document.createElement("input"), { type: "file", id: "file" });
  document.body.append(picker);
  let cell = "done(1)";
  const flow = new Flow({ model: () => js(cell), store: await openStore("files") });
  let run;
  const resultOf = (next) => {
    run = next;
    if (run.status !== "COMPLETED") throw new Error(run.failure.message);
    return run.result();
  };

  const tasks = {
    start: async () => resultOf(await flow.drive(flow.start("Look.", { inputs: { log: picker.files[0] } }))),
    async cell(code) {
      cell = code;
      return resultOf(await flow.send(run, "Go on."));
    },
    /** The least that a search can do: it streams the file through one buffer, and counts the matches in its whole lines. */
    async bare(pattern, flags) {
      const regex = new RegExp(pattern, `${flags}g`);
      const decoder = new TextDecoder();
      // Chromium would collect a reader that only a pending read refers to.
      globalThis.reader = picker.files[0].stream().getReader({ mode: "byob" });
      let count = 0;
      let bytes = new Uint8Array(BUFFER_BYTES);
      for (let kept = 0; ; ) {
        const { done, value } = await reader.read(bytes.subarray(kept));
        if (done) break;
        bytes = new Uint8Array(value.buffer);
        const filled = kept + value.length;
        const length = bytes.lastIndexOf(10, filled - 1) + 1;
        const text = decoder.decode(bytes.subarray(0, length));
        while (regex.test(text)) count++;
        bytes.copyWithin(0, length, filled);
        kept = filled - length;
      }
      return count;
    },
  };
  return async () => {
    const [name, args] = globalThis.task;
    globalThis.found = await tasks[name](...args);
  };
}
