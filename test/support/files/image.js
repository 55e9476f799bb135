// Generates images, in a browser and in Node.
import CRC32 from "crc-32";
import { zlibSync } from "fflate";

const DIGITS = "75557 26227 71747 71717 55711 74717 74757 71111 75757 75717".split(" ");

/** Grey pixels, a byte each: a whole number in large black digits on white. */
export function drawNumber(number, width, height) {
  const digits = [...String(number)].map((digit) => DIGITS[digit]);
  const dot = Math.max(1, Math.floor(Math.min(width / (4 * digits.length + 1), height / 7)));
  return Uint8Array.from({ length: width * height }, (_, at) => {
    const [x, y] = [at % width, Math.floor(at / width)].map((pixel) => Math.floor(pixel / dot) - 1);
    return x >= 0 && digits[x >> 2]?.[y] & (4 >> (x % 4)) ? 0 : 255;
  });
}

const uint32 = (number) => [24, 16, 8, 0].map((shift) => (number >>> shift) & 255);

function chunk(type, data) {
  const body = [...new TextEncoder().encode(type), ...data];
  return [...uint32(data.length), ...body, ...uint32(CRC32.buf(body))];
}

/** The bytes of a PNG that shows a number. `claims` is the size that its header gives, if that is to be untrue. */
export function png({ number = 42, width = 320, height = 200, claims = [width, height] } = {}) {
  const pixels = drawNumber(number, width, height);
  const rows = new Uint8Array((width + 1) * height);
  for (let y = 0; y < height; y++) rows.set(pixels.subarray(y * width, (y + 1) * width), y * (width + 1) + 1);
  return Uint8Array.from([
    ...[137, 80, 78, 71, 13, 10, 26, 10],
    ...chunk("IHDR", [...claims.flatMap(uint32), 8, 0, 0, 0, 0]),
    ...chunk("IDAT", zlibSync(rows)),
    ...chunk("IEND", []),
  ]);
}
