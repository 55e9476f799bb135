import { gzipSync, strToU8 } from "fflate";
import { readInput } from "tabloom";
import { expect, test } from "vitest";

/** Gzipped members may follow one another. Each of these unpacks to 8 MB, in 8,192 lines. */
const members = (count) => Array(count).fill(gzipSync(strToU8(`${"a".repeat(1023)}\n`.repeat(8192))));

test("a gzip that unpacks past the limit is refused", async () => {
  await expect(readInput(new File(members(400), "big.log.gz"))).rejects.toMatchObject({ fault: "too large" });
});

test("one whose start only suggests that is read whole", async () => {
  const noise = Array.from({ length: 150_000 }, () => `${crypto.randomUUID()}\n`).join("");
  const { files } = await readInput(new File([...members(8), gzipSync(strToU8(noise))], "mixed.log.gz"));
  expect(files[0].lines).toBe(8 * 8192 + 150_000);
});
