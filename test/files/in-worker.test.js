// How a reader calls its worker.
import { expect, onTestFinished, test, vi } from "vitest";
import { inWorker } from "../../src/files/readers/in-worker";
import { errorOf } from "../support/files/reading.js";

const call = inWorker(() => import("../support/files/unsteady.worker.js?worker&inline"));

test("one worker serves many files, also after it has refused one", async () => {
  const id = await call("id");
  expect(await errorOf(call("refuse"))).toMatchObject({
    fault: "encoding",
    message: "Odd.",
    oddLine: { number: 3, bytes: Uint8Array.of(255) },
  });
  expect(await call("id")).toBe(id);
});

test("a stop ends a worker that is busy, and the next file gets a new one", async () => {
  const id = await call("id");
  const stop = new AbortController();
  const progress = (share) => share > 0 && stop.abort("enough");
  expect(await errorOf(call("spin", null, { signal: stop.signal, progress }))).toBe("enough");
  expect(await call("id")).not.toBe(id);
});

test("a worker that stalls is an error", async () => {
  await call("id");
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => vi.useRealTimers());
  const progress = (share) => share > 0 && vi.advanceTimersByTime(120_000);
  expect((await errorOf(call("spin", null, { progress }))).message).toContain("no progress for 2 minutes");
});
