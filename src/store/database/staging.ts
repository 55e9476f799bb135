// Transactions over the same object stores take turns, so one that wrote gigabytes would hold up every other run.
// A large batch's pieces therefore go ahead of its events, in many short transactions. Until the events commit, the
// pieces are kept by uses in a staging segment that is named after the run.
import type { Batch } from "./batch";
import { PIECES, type Piece, RUNS_AND_PIECES, rangeOf, type Span, type Transaction } from "./database";
import type { RunLocks } from "./locks";
import { freeUses, missingOf, putUses } from "./pieces";
import type { Connection } from "./store-connection";

/** About the most that one transaction writes. */
const GROUP_BYTES = 2 ** 24;
/** What a piece counts for at the least, since a browser may make a file for each. */
const MIN_PIECE_BYTES = 2 ** 17;
const STAGING = "staging:";

const stagingOf = (run: string): Span => ({ segment: STAGING + run, start: 0, end: Infinity });

/**
 * Runs `writeEvents` in a transaction, and if that gives true, stores the batch's pieces with the events.
 * Otherwise, or if anything fails, none of the pieces stay. The caller must hold the run's lock.
 */
export async function writeWithPieces(
  connection: Connection,
  run: string,
  { uses, pieces }: Batch,
  writeEvents: (tx: Transaction<"readwrite">) => Promise<boolean>,
): Promise<boolean> {
  if (uses.length === 0) return connection.write(writeEvents);
  const staging = stagingOf(run);
  try {
    if (groupsOf(pieces).length > 1) {
      const missing = await connection.read((tx) => missingOf(tx, pieces), PIECES);
      for (const group of groupsOf(missing))
        await connection.write((tx) => stage(tx, staging, group), PIECES);
    }
    return await connection.write(async (tx) => {
      const isWritten = await writeEvents(tx);
      // Every piece is looked for again, since another tab may have freed one in the meantime.
      if (isWritten) await putUses(tx, uses, pieces);
      await freeUses(tx, staging);
      return isWritten;
    }, RUNS_AND_PIECES);
  } catch (error) {
    // If this fails too, `freeAbandoned` is left to do it.
    await connection.write((tx) => freeUses(tx, staging), PIECES).catch(() => {});
    throw error;
  }
}

/** Frees the pieces of tabs that closed in the middle of a write. */
export async function freeAbandoned(connection: Connection, locks: RunLocks): Promise<void> {
  const range = IDBKeyRange.bound([STAGING], [`${STAGING}\uffff`]);
  const keys = await connection.read((tx) => tx.objectStore("uses").getAllKeys(range), ["uses"]);
  for (const run of new Set(keys.map(([segment]) => segment.slice(STAGING.length)))) {
    if (!(await locks.isHeldElsewhere(run)))
      await connection.write((tx) => freeUses(tx, stagingOf(run)), PIECES);
  }
}

async function stage(tx: Transaction<"readwrite">, staging: Span, group: [string, Piece][]): Promise<void> {
  // The uses of a write that was cut off may still be there, and must not be overwritten.
  const line = await tx.objectStore("uses").count(rangeOf(staging));
  await putUses(tx, [{ segment: staging.segment, line, hashes: group.map(([hash]) => hash) }], group);
}

function groupsOf(pieces: Iterable<[string, Piece]>): [string, Piece][][] {
  const groups: [string, Piece][][] = [];
  let bytes = Infinity;
  for (const [hash, piece] of pieces) {
    if (bytes >= GROUP_BYTES) {
      groups.push([]);
      bytes = 0;
    }
    groups.at(-1)?.push([hash, piece]);
    bytes += Math.max(typeof piece === "string" ? piece.length : piece.size, MIN_PIECE_BYTES);
  }
  return groups;
}
