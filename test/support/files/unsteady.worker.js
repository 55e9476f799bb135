// A reader's worker that can be told to go wrong.
import { UnreadableFile } from "../../../src/files/reader";
import { serve } from "../../../src/files/readers/serve";

const id = Math.random();

serve({
  id: () => id,
  refuse() {
    throw new UnreadableFile("encoding", "Odd.", { number: 3, bytes: Uint8Array.of(255) });
  },
  spin(_, progress) {
    progress(0.5);
    for (;;);
  },
});
