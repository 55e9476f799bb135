import { parquetWriteBuffer } from "hyparquet-writer";

/** `columns` gives each name its values, and the elements of its schema, of which the first needs no name. */
export function parquetFile(columns, options) {
  const all = Object.entries(columns);
  const elements = all.flatMap(([name, [, first, ...inner]]) => [{ name, ...first }, ...inner]);
  const buffer = parquetWriteBuffer({
    columnData: all.map(([name, [data]]) => ({ name, data })),
    schema: [
      { name: "root", num_children: all.length },
      ...elements.map((element) => ({ repetition_type: "OPTIONAL", ...element })),
    ],
    ...options,
  });
  return new File([buffer], "data.parquet");
}
