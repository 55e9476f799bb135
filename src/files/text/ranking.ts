// Okapi BM25, which ranks passages by how often they have a query's words, how rare those are, and how short they are.

/** How soon more of the same word stops counting, and how much a passage's length counts against it. */
const K1 = 1.2;
const B = 0.75;

/** Some lines that have at least one of the words. */
export interface Candidate {
  file: number;
  start: number;
  end: number;
  text: string;
  /** How often it has each word. */
  counts: number[];
}

/** What is known of all the passages that were looked at. */
export interface Corpus {
  passages: number;
  characters: number;
  /** How many passages have each word. */
  having: number[];
}

export function bestOf(
  candidates: Candidate[],
  { passages, characters, having }: Corpus,
  limit: number,
): Candidate[] {
  const rarity = having.map((count) => Math.log(1 + (passages - count + 0.5) / (count + 0.5)));
  const scoreOf = ({ text, counts }: Candidate): number => {
    const damping = K1 * (1 - B + (B * text.length * passages) / characters);
    return counts.reduce((sum, count, word) => sum + ((rarity[word] ?? 0) * count) / (count + damping), 0);
  };
  return candidates
    .map((candidate) => ({ candidate, score: scoreOf(candidate) }))
    .sort((a, b) => b.score - a.score)
    .slice(0, limit)
    .map(({ candidate }) => candidate);
}
