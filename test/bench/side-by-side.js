// Tabloom beside its peers: one browser, a page each, and turns taken in rotation.
import { buildPeers } from "./build-peers.js";
import { figure, inNewBrowser, median, pageFor, printHead, printRow, storedBytes, time } from "./measure.js";

const [WARM_UPS, REPEATS] = [3, Number(process.env.REPEATS ?? 9)];

const CONTENDERS = {
  "In memory": ["page/tabloom", {}],
  Committed: ["page/tabloom", { stored: "bench" }],
  "Two workers": ["page/tabloom", { stored: "bench", workers: 2 }],
  "One worker": ["page/tabloom", { stored: "bench", workers: 1 }],
  "Rivet core": ["dist/rivet"],
  "LangGraph.js, MemorySaver": ["dist/langgraph"],
  "LangGraph.js, DeltaChannel": ["dist/langgraph"],
  "@langchain/quickjs": ["dist/langchain-quickjs"],
  "LangGraph.js and @langchain/quickjs": ["dist/langchain-quickjs"],
};

const GRAPH_RACES = [
  ["In memory", "Rivet core"],
  ["In memory", "LangGraph.js, MemorySaver"],
  ["Committed", "LangGraph.js, MemorySaver"],
];
const CELL_RACES = ["In memory", "Committed"].map((ours) => [ours, "@langchain/quickjs"]);
const AGENT_RACES = [["Committed", "LangGraph.js and @langchain/quickjs"]];

/** Each has a title, the work and its size, and the pairs that race: ours and theirs. */
export const ROWS = [
  ["Chain of 200", "chain", 200, GRAPH_RACES],
  ["Loop of 1,000", "loop", 1000, GRAPH_RACES],
  ["Fan-out and join of 1,000", "fan", 1000, GRAPH_RACES],
  ["500 turns of 1 kB", "turns", 500, [["Committed", "LangGraph.js, DeltaChannel"]]],
  ["A cell that builds, sorts and filters 100,000 rows", "compute", 100_000, CELL_RACES],
  ["A cell that searches 10 MB", "search", 10, CELL_RACES],
  ["200 agent turns", "agentTurns", 200, AGENT_RACES],
  ["200 sub-agents of two turns", "subAgents", 200, AGENT_RACES],
  ["Eight compute-heavy sub-agents", "heavyChildren", 8, [["Two workers", "One worker"]]],
];

async function race(built, [title, work, size, races]) {
  const names = [...new Set(races.flat())];
  const entries = [];
  for (const name of names) {
    const [module, { stored, ...options } = {}] = CONTENDERS[name];
    entries.push({
      runs: [],
      page: await pageFor(built, module, work, size, { ...options, stored: stored && `${work} ${name}` }),
    });
  }
  for (let round = 0; round < WARM_UPS + REPEATS; round++) {
    for (const { page, runs } of entries) {
      // What the one before has left to the collector or the disk is not this one's to pay for.
      await page.waitForTimeout(100);
      runs.push(await time(page));
    }
  }
  const of = (name, field) =>
    median(entries[names.indexOf(name)].runs.slice(WARM_UPS).map((run) => run[field]));
  for (const [ours, theirs] of races) {
    const ratio = of(theirs, "ms") / of(ours, "ms");
    const freezes = [ours, theirs].map((name) => Math.round(of(name, "freeze"))).join(" / ");
    printRow(title, ours, of(ours, "ms"), theirs, of(theirs, "ms"), `${figure(ratio)}×`, freezes);
  }
  if (work === "turns") {
    const sizes = [
      (await storedBytes(entries[0].page, "turns Committed")) / (WARM_UPS + REPEATS),
      await entries[1].page.evaluate(() => work.bytes()),
    ];
    printRow(
      "The same, kB kept",
      names[0],
      sizes[0] / 1000,
      names[1],
      sizes[1] / 1000,
      `${figure(sizes[1] / sizes[0])}×`,
      "",
    );
  }
  for (const { page } of entries) await page.close();
}

export async function sideBySide(isWanted) {
  await buildPeers();
  printHead("Beside its peers", "Work", "Tabloom", "ms", "Peer", "ms", "Lead", "Freezes, ms");
  await inNewBrowser(async (built) => {
    for (const row of ROWS.filter(([title]) => isWanted(title))) await race(built, row);
  });
}
