// Reads a zip's index, which the format calls its central directory. The numbers are the offsets of its fields.
import { strFromU8 } from "fflate";

const END_SIGNATURE = 0x06054b50;
const END_LENGTH = 22;
const MAX_COMMENT_LENGTH = 2 ** 16;
const ZIP64_LOCATOR_SIGNATURE = 0x07064b50;
const ENTRY_SIGNATURE = 0x02014b50;
const ENCRYPTED_FLAG = 1;
const UTF8_FLAG = 2048;
const ZIP64_EXTRA_ID = 1;
/** A size or an offset with this value is to be found in the entry's Zip64 extra field. */
const IN_ZIP64 = 2 ** 32 - 1;

export interface IndexEntry {
  path: string;
  isEncrypted: boolean;
  method: number;
  crc: number;
  /** What the index says that it unpacks to. */
  size: number;
  /** Its packed bytes. */
  data: Uint8Array<ArrayBuffer>;
}

/** Throws a `RangeError` where the index is damaged, as the view itself does for an offset beyond the file. */
export function* readIndex(view: DataView<ArrayBuffer>): Generator<IndexEntry> {
  const u16 = (at: number): number => view.getUint16(at, true);
  const u32 = (at: number): number => view.getUint32(at, true);
  const u64 = (at: number): number => Number(view.getBigUint64(at, true));
  const bytes = (at: number, length: number) => new Uint8Array(view.buffer, at, length);

  // The end record says where the index is. It comes last, but for a comment.
  let end = view.byteLength - END_LENGTH;
  while (u32(end) !== END_SIGNATURE) {
    end--;
    if (view.byteLength - end > END_LENGTH + MAX_COMMENT_LENGTH) throw new RangeError();
  }
  const end64 = end >= 20 && u32(end - 20) === ZIP64_LOCATOR_SIGNATURE ? u64(end - 12) : undefined;
  const count = end64 === undefined ? u16(end + 10) : u64(end64 + 32);
  let at = end64 === undefined ? u32(end + 16) : u64(end64 + 48);

  for (let index = 0; index < count; index++) {
    if (u32(at) !== ENTRY_SIGNATURE) throw new RangeError();
    const flags = u16(at + 8);
    const name = bytes(at + 46, u16(at + 28));
    let extra = at + 46 + name.length;
    const extraEnd = extra + u16(at + 30);
    while (extra + 4 <= extraEnd && u16(extra) !== ZIP64_EXTRA_ID) extra += 4 + u16(extra + 2);
    // The Zip64 field has only the values that need it, so these three must be read in this order.
    const wide = (place: number): number => {
      if (u32(place) !== IN_ZIP64) return u32(place);
      extra += 8;
      return u64(extra - 4);
    };
    const size = wide(at + 24);
    const packedSize = wide(at + 20);
    const header = wide(at + 42);
    yield {
      path: strFromU8(name, !(flags & UTF8_FLAG)).replaceAll("\\", "/"),
      isEncrypted: Boolean(flags & ENCRYPTED_FLAG),
      method: u16(at + 10),
      crc: u32(at + 16),
      size,
      data: bytes(header + 30 + u16(header + 26) + u16(header + 28), packedSize),
    };
    at = extraEnd + u16(at + 32);
  }
}
