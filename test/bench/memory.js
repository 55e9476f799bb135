import { readFileSync } from "node:fs";

/** The memory of its own that a process has in RAM, in MB. It is read from /proc, and so only on Linux. */
function megabytesOf(id) {
  try {
    const sizes = readFileSync(`/proc/${id}/status`, "utf8").matchAll(/^Rss(?:Anon|Shmem):\s+(\d+)/gm);
    return [...sizes].reduce((sum, [, kilobytes]) => sum + kilobytes / 1024, 0);
  } catch {
    return 0;
  }
}

/** Samples all of a browser's processes. `takePeak` gives the most, since it was last called, over what they had at first. */
export async function watchMemory({ context }) {
  const session = await context.browser().newBrowserCDPSession();
  const now = async () =>
    (await session.send("SystemInfo.getProcessInfo")).processInfo.reduce(
      (sum, { id }) => sum + megabytesOf(id),
      0,
    );
  const idle = await now();
  let peak = idle;
  const timer = setInterval(async () => {
    const megabytes = await now().catch(() => 0);
    peak = Math.max(peak, megabytes);
  }, 100);
  return {
    takePeak() {
      const over = peak - idle;
      peak = idle;
      return over;
    },
    stop: () => clearInterval(timer),
  };
}
