// A CSV file from MarkItDown's tests. It is in Windows' Shift-JIS, and iconv gives the same text from it as CP932.
import { expect, inject, test } from "vitest";
import { errorOf, read, textsOf } from "../support/files/reading.js";

const NAME = "test_mskanji.csv";
const bytes = Uint8Array.fromBase64(new Map(inject("documents")).get(NAME));

test("it is refused with its first line, by which a person can choose the encoding", async () => {
  const { fault, oddLine } = await errorOf(read(NAME, bytes, "text/csv"));
  expect([fault, oddLine.number]).toEqual(["encoding", 1]);
  expect(new TextDecoder("shift_jis").decode(oddLine.bytes)).toBe("名前,年齢,住所");
});

test("it is read once its encoding is named", async () => {
  expect(await textsOf(read(NAME, bytes, "text/csv;charset=shift_jis"))).toEqual({
    [NAME]: "名前,年齢,住所\n佐藤太郎,30,東京\n三木英子,25,大阪\n髙橋淳,35,名古屋\n",
  });
});
