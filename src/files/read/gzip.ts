// The browser's own DecompressionStream stops at the end of the first member, and `cat`, `gzip >>` and bgzip make many.
import {
  Z_BUF_ERROR,
  Z_NO_FLUSH,
  Z_OK,
  Z_STREAM_END,
  ZStream,
  zlibInflate,
  zlibInflateInit2,
  zlibInflateReset,
} from "pako";
import { UnreadableFile } from "../reader";
import type { Chunk } from "./content";

/** To zlib, this means a window of any size, and gzip's header and checksum. */
const GZIP_FORMAT = 15 + 16;
const OUTPUT_BYTES = 2 ** 18;

/** What gzipped bytes unpack to, in chunks of a bounded size however well they were packed. */
export async function* gunzip(packed: AsyncIterable<Chunk>): AsyncGenerator<Chunk> {
  const stream = new ZStream();
  zlibInflateInit2(stream, GZIP_FORMAT);
  let isMemberOpen = false;
  for await (const input of packed) {
    Object.assign(stream, { input, next_in: 0, avail_in: input.length });
    while (stream.avail_in > 0) {
      // A member may be padded with zeros.
      if (!isMemberOpen && input[stream.next_in] === 0) {
        stream.next_in++;
        stream.avail_in--;
        continue;
      }
      if (stream.avail_out === 0) {
        if (stream.next_out > 0) yield stream.output;
        Object.assign(stream, { output: new Uint8Array(OUTPUT_BYTES), next_out: 0, avail_out: OUTPUT_BYTES });
      }
      const status = zlibInflate(stream, Z_NO_FLUSH);
      isMemberOpen = status !== Z_STREAM_END;
      if (!isMemberOpen) zlibInflateReset(stream);
      else if (status !== Z_OK && status !== Z_BUF_ERROR) throw broken("damaged");
    }
  }
  if (isMemberOpen) throw broken("cut short");
  yield stream.output.subarray(0, stream.next_out);
}

const broken = (how: string): UnreadableFile =>
  new UnreadableFile("damaged", `It is ${how}. Get it again, or save what is left of it with zcat.`);
