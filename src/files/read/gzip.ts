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
import { itemsOf } from "../../base/chunks";
import { MAX_RUN_BYTES } from "../contents";
import { UnreadableFile } from "../reader";
import { type Advance, summed } from "./advance";
import { type Chunk, type Content, chunksOf, sizeOf } from "./content";
import { tooManyBytes } from "./limits";

/** To zlib, this means a window of any size, and gzip's header and checksum. */
const GZIP_FORMAT = 15 + 16;
const OUTPUT_BYTES = 2 ** 18;
/** Deflate packs no better than this. */
const MAX_RATIO = 1032;
const SAMPLE_BYTES = 2 ** 25;
/** The browser unpacks all that it is given at once. */
const INPUT_BYTES = 2 ** 15;

/**
 * What a gzipped file unpacks to, in chunks of a bounded size. The browser inflates twice as fast as pako, but fails
 * after the first member, and `cat`, `gzip >>` and bgzip make many. So pako takes over from where it has failed.
 */
export async function* gunzip(content: Content, advance: Advance): AsyncGenerator<Chunk> {
  let furthest = 0;
  const read = (): AsyncGenerator<Chunk> =>
    chunksOf(
      content,
      summed((share) => {
        advance(Math.max(0, share - furthest));
        furthest = Math.max(furthest, share);
      }),
    );
  let given = 0;
  try {
    for await (const chunk of firstMember(read())) {
      given += chunk.length;
      yield chunk;
    }
  } catch {
    let passed = 0;
    for await (const chunk of allMembers(read())) {
      if (passed + chunk.length > given) yield chunk.subarray(Math.max(0, given - passed));
      passed += chunk.length;
    }
  }
}

/**
 * Throws if a gzipped file unpacks past the limit, which its format does not state. Counting is several times as fast as
 * keeping, so this counts, for as long as the part so far suggests that the whole is too large.
 */
export async function checkUnpackedSize(content: Content, advance: Advance): Promise<void> {
  if (sizeOf(content) * MAX_RATIO < MAX_RUN_BYTES) return;
  let share = 0;
  let size = 0;
  const onRead = (more: number): void => {
    share += more;
    advance(0);
  };
  for await (const chunk of gunzip(content, onRead)) {
    size += chunk.length;
    if (size > MAX_RUN_BYTES) throw tooManyBytes();
    if (size < share * MAX_RUN_BYTES && size > SAMPLE_BYTES) return;
  }
}

function firstMember(packed: AsyncGenerator<Chunk>): AsyncGenerator<Chunk> {
  const pieces = new ReadableStream<BufferSource>({
    async pull(controller) {
      const { done, value } = await packed.next();
      if (done) return controller.close();
      for (let at = 0; at < value.length; at += INPUT_BYTES)
        controller.enqueue(value.slice(at, at + INPUT_BYTES));
    },
    cancel: async () => void (await packed.return(undefined)),
  });
  return itemsOf(pieces.pipeThrough(new DecompressionStream("gzip")));
}

async function* allMembers(packed: AsyncIterable<Chunk>): AsyncGenerator<Chunk> {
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
