import { Flow, openStore } from "/dist/lib/tabloom.js";
import { js } from "/test/support/scripted.js";

const SLICE_BYTES = 2 ** 23;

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
    /** The least that a search can do: it decodes the file in slices of whole lines and counts the matches. */
    async bare(pattern, flags) {
      const [file] = picker.files;
      const regex = new RegExp(pattern, `${flags}g`);
      const decoder = new TextDecoder();
      let count = 0;
      for (let start = 0; start < file.size; ) {
        const bytes = new Uint8Array(await file.slice(start, start + SLICE_BYTES).arrayBuffer());
        const length = bytes.lastIndexOf(10) + 1;
        const text = decoder.decode(bytes.subarray(0, length));
        while (regex.test(text)) count++;
        start += length;
      }
      return count;
    },
  };
  return async () => {
    const [name, args] = globalThis.task;
    globalThis.found = await tasks[name](...args);
  };
}
