import { openDB } from "idb";

const sizeOf = (row) =>
  row instanceof Blob ? row.size : (typeof row === "string" ? row : JSON.stringify(row)).length;

/** The characters, and the bytes of blobs, that a store holds, in all its tables or `only` in some. */
export async function sizeOnDisk({ name }, only) {
  const database = await openDB(name);
  const tables = await Promise.all(
    [...(only ?? database.objectStoreNames)].map((table) => database.getAll(table)),
  );
  database.close();
  return tables.flat().reduce((sum, row) => sum + sizeOf(row), 0);
}
