import { Flow } from "tabloom";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { manualClock } from "../support/clock.js";
import { constant, flowWith, graph } from "../support/graphs.js";
import { afterTicks } from "../support/waiting.js";

const MINUTE = 60_000;

test("a clock that lacks a method is refused", () => {
  expect(() => new Flow({ clock: { now: Date.now } })).toThrow(
    "must have the methods now, monotonic and sleep",
  );
});

test.each([
  [999, "COMPLETED"],
  [1000, "TIMED_OUT"],
])("a run with a limit of a second whose node takes %i ms is %s", async (ms, status) => {
  const clock = manualClock();
  function work() {
    clock.advance(ms);
    return afterTicks(5, {});
  }
  const flow = flowWith({ work }, { clock, limits: { timeoutMs: 1000 } });
  expect((await flow.drive(flow.start(graph({ n: "work" })))).status).toBe(status);
});

describe("an hourly schedule that is set at half past eight", () => {
  async function scheduled() {
    const clock = manualClock(Date.parse("2030-01-01T08:30:00Z"));
    const firedAt = [];
    const onRun = () => firedAt.push(new Date(clock.now()).toISOString().slice(11, 16));
    const options = { name: "hourly", cron: "0 * * * *", timeZone: "UTC", onRun };
    const stop = await new Flow({ clock }).schedule(graph({ n: constant(1) }), options);
    onTestFinished(stop);
    async function pass(minutes) {
      clock.advance(minutes * MINUTE);
      await afterTicks(20);
    }
    const expectFired = (...times) => vi.waitFor(() => expect(firedAt).toEqual(times), 10_000);
    return { pass, expectFired };
  }

  test("fires at each full hour, and not before", async () => {
    const { pass, expectFired } = await scheduled();
    await pass(29);
    await pass(1);
    await expectFired("09:00");
    await pass(60);
    await expectFired("09:00", "10:00");
  });

  test("fires a tick that is a little late, and drops one that the machine slept through", async () => {
    const { pass, expectFired } = await scheduled();
    await pass(36);
    await pass(58);
    await expectFired("10:04");
  });
});
