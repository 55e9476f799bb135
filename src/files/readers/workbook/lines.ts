import { Spool } from "../../read/spool";

/** A row that has a value: its number from 1, how many fields it has, and their CSV. */
type Line = [row: number, width: number, csv: string];

const BATCH_LENGTH = 2 ** 18;

/** Keeps a sheet's lines until its width is known. All but the latest are in a Blob, in batches of JSON. */
export class Lines {
  #latest: Line[] = [];
  #length = 0;
  #spool?: Spool;
  readonly #ends: number[] = [];

  async add(line: Line): Promise<void> {
    this.#latest.push(line);
    this.#length += line[2].length;
    if (this.#length < BATCH_LENGTH) return;
    this.#spool ??= new Spool();
    await this.#spool.write(new TextEncoder().encode(JSON.stringify(this.#latest)));
    this.#ends.push(this.#spool.size);
    this.#latest = [];
    this.#length = 0;
  }

  async *batches(): AsyncGenerator<Line[]> {
    const earlier = (await this.#spool?.close()) ?? new Blob();
    for (const [index, end] of this.#ends.entries())
      yield JSON.parse(await earlier.slice(this.#ends[index - 1], end).text());
    yield this.#latest;
  }
}
