// Parquet files as CSV.
import { gzipSync } from "fflate";
import { readInput } from "tabloom";
import { expect, test } from "vitest";
import { parquetFile } from "../support/files/parquet.js";

const TEXT = { type: "BYTE_ARRAY", converted_type: "UTF8" };
const decimal = (scale) => ({
  type: "FIXED_LEN_BYTE_ARRAY",
  type_length: 16,
  converted_type: "DECIMAL",
  precision: 38,
  scale,
});
const timestamp = (unit, isAdjustedToUTC) => ({
  type: "INT64",
  logical_type: { type: "TIMESTAMP", unit, isAdjustedToUTC },
});

const viewOf = async (file) => (await readInput(file)).files[0];

test.each([
  ["integer", { type: "INT64" }, [2n ** 63n - 1n, null], "9223372036854775807\n\n"],
  [
    "decimal",
    decimal(9),
    [12345678901234567890123456789n, -1n],
    "12345678901234567890.123456789\n-0.000000001\n",
  ],
  ["number", { type: "FLOAT" }, [1.1, Number.NaN], "1.1\nNaN\n"],
  ["number", { type: "DOUBLE" }, [0.1 + 0.2], "0.30000000000000004\n"],
  ["timestamp", timestamp("NANOS", true), [1700000000123456789n], "2023-11-14T22:13:20.123456789Z\n"],
  ["timestamp", timestamp("MICROS", false), [-1n], "1969-12-31T23:59:59.999999\n"],
  ["date", { type: "INT32", converted_type: "DATE" }, [-719162, 2 ** 31 - 1], "0001-01-01\n+5881580-07-11\n"],
  ["time", { type: "INT32", converted_type: "TIME_MILLIS" }, [30_600_250], "08:30:00.25\n"],
  ["text", TEXT, ['é, "so"', "", null], '"é, ""so"""\n""\n\n'],
  ["bytes", { type: "BYTE_ARRAY" }, [Uint8Array.of(255, 0), Uint8Array.of(97)], "0xff00\na\n"],
])("a column of type %s is exact", async (type, element, values, lines) => {
  const file = await viewOf(parquetFile({ x: [values, element] }));
  expect(file).toMatchObject({ kind: "parquet", rows: values.length, columns: [{ name: "x", type }] });
  expect(await file.text()).toBe(`x\n${lines}`);
});

test("a nested value is JSON that parses with no loss", async () => {
  const order = [
    [{ id: 2n ** 62n, count: 3n, prices: [150n, null] }],
    { num_children: 3 },
    { name: "id", type: "INT64" },
    { name: "count", type: "INT64" },
    { name: "prices", converted_type: "LIST", num_children: 1 },
    { name: "list", repetition_type: "REPEATED", num_children: 1 },
    { name: "element", ...decimal(2) },
  ];
  const file = await viewOf(parquetFile({ order }));
  expect(file.columns[0].type).toBe("{ id: integer, count: integer, prices: list of decimal }");
  expect(await file.text()).toBe(
    'order\n"{""id"":""4611686018427387904"",""count"":3,""prices"":[""1.50"",null]}"\n',
  );
});

test.each(["SNAPPY", "GZIP"])("row groups packed by %s are read in order", async (codec) => {
  const numbers = Array.from({ length: 2500 }, (_, n) => n);
  const columns = { n: [numbers, { type: "INT32" }], "a,b": [numbers.map((n) => `v${n % 3}`), TEXT] };
  const file = await viewOf(
    parquetFile(columns, { codec, compressors: { GZIP: gzipSync }, rowGroupSize: 1000 }),
  );
  expect(await file.text()).toBe(`n,"a,b"\n${numbers.map((n) => `${n},v${n % 3}\n`).join("")}`);
});

test("a cut, spoilt or encrypted file is refused with its cause", async () => {
  const good = parquetFile({ n: [[1, 2, 3], { type: "INT32" }] });
  const refusal = (...parts) => expect(readInput(new File(parts, "data.parquet"))).rejects;
  await refusal(good.slice(0, -10)).toMatchObject({
    fault: "damaged",
    message: expect.stringContaining("cut short"),
  });
  await refusal("PAR1", new Uint8Array(20).fill(255), good.slice(24)).toMatchObject({ fault: "damaged" });
  await refusal("PARE", good.slice(4, -4), "PARE").toMatchObject({ fault: "locked" });
});
