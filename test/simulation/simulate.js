import { Disk, watchIndexedDb } from "./disk.js";
import { generate } from "./programs.js";
import { Schedule } from "./schedule.js";
import { Workers } from "./workers.js";

/** So many seeds in a row share a program, and its undisturbed run. */
const SEEDS_PER_PROGRAM = 10;
/** A run hangs if nothing at all happens in it for so long. */
const PATIENCE_MS = 20_000;

/**
 * Plays the schedules of `count` seeds from `first`, `lanes` at a time. Gives a tally of what happened, and the
 * failures. A seed fixes the program, the faults and their places; workers and IndexedDB keep their own pace.
 * With `staged`, which is `{ program, faults }`, those are played in place of what the seeds would draw.
 */
export async function simulate({ first, count: total, lanes = 8, staged }) {
  const [tally, failures] = [{}, []];
  const count = (what) => {
    tally[what] = (tally[what] ?? 0) + 1;
  };
  const [workers, unwatch, baselines, playing] = [new Workers(), watchIndexedDb(), new Map(), new Set()];
  const onStray = ({ reason, error = reason }) =>
    failures.push({
      seed: [...playing].join(" or "),
      broken: [["nothing goes unhandled", error?.stack ?? String(error)]],
      trace: [],
    });
  for (const type of ["unhandledrejection", "error"]) addEventListener(type, onStray);

  async function play(lane, given) {
    const schedule = new Schedule({ ...given, disk: lane.disk, workers });
    let timer;
    const hang = new Promise((_, reject) => {
      let seen;
      timer = setInterval(() => {
        if (seen === schedule.trace.length) reject(new Error("It hangs."));
        seen = schedule.trace.length;
      }, PATIENCE_MS);
    });
    await Promise.race([schedule.play(), hang]).catch((error) =>
      schedule.laws.require(false, "nothing hangs or throws", error.stack ?? String(error)),
    );
    clearInterval(timer);
    const { broken } = schedule.laws;
    if (broken.length === 0) return schedule;
    const trace = schedule.trace.map((line) => line.filter((part) => part !== undefined).join(" "));
    failures.push({ seed: given.seed, broken, trace });
    schedule.abandon();
    lane.disk.discard();
    lane.disk = new Disk();
    return schedule;
  }

  let next = first;
  async function work() {
    const lane = { disk: new Disk() };
    while (next < first + total) {
      const seed = next++;
      const number = Math.floor(seed / SEEDS_PER_PROGRAM);
      playing.add(seed);
      if (!baselines.has(number))
        baselines.set(number, play(lane, { seed, program: staged?.program ?? generate(number), count() {} }));
      const undisturbed = await baselines.get(number);
      const { program, laws } = undisturbed;
      const played =
        laws.outcome && (await play(lane, { seed, program, count, undisturbed, faults: staged?.faults }));
      if (played?.laws.broken.length === 0)
        count(`${played.laws.lacks ? "lists what it lacks" : "same outcome"}: ${program.kind}`);
      count("schedules");
      playing.delete(seed);
    }
    lane.disk.discard();
  }

  await Promise.all(Array.from({ length: lanes }, work));
  for (const type of ["unhandledrejection", "error"]) removeEventListener(type, onStray);
  unwatch();
  workers.close();
  return { tally, failures };
}
