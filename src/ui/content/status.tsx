import type { JSX } from "preact";
import type { LogLine, Status } from "../../index";

export type Tone = "busy" | "good" | "bad" | "asking" | "idle";

const STATUSES: Record<Status, [label: string, tone: Tone]> = {
  RUNNING: ["Paused", "idle"],
  WAITING: ["Waiting for you", "asking"],
  COMPLETED: ["Completed", "good"],
  FAILED: ["Failed", "bad"],
  CANCELLED: ["Stopped", "idle"],
  TIMED_OUT: ["Timed out", "bad"],
};

export const FIRING_TONES: Record<LogLine["status"], Tone> = {
  running: "busy",
  fired: "good",
  skipped: "idle",
  failed: "bad",
};

export function describeStatus(status: Status, driven: boolean): [label: string, tone: Tone] {
  return status === "RUNNING" && driven ? ["Running", "busy"] : STATUSES[status];
}

export function Dot({ tone }: { tone: Tone }): JSX.Element {
  return <span class="dot" data-tone={tone} />;
}
