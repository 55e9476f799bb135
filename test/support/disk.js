import { openDB } from "idb";

/** The characters that a store holds, whatever its layout. */
export async function sizeOnDisk({ name }) {
  const database = await openDB(name);
  const tables = await Promise.all([...database.objectStoreNames].map((table) => database.getAll(table)));
  database.close();
  return tables.flat().reduce((sum, row) => sum + JSON.stringify(row).length, 0);
}
