// Archives, backups and rlmflow runs that no export would write.
import { strToU8, unzipSync, zipSync } from "fflate";

/** The bytes of a zip of texts or bytes, by path. */
export function zipOf(files, level = 1) {
  const entries = Object.entries(files).map(([path, data]) => [
    path,
    typeof data === "string" ? strToU8(data) : data,
  ]);
  return zipSync(Object.fromEntries(entries), { level, mtime: "2020-01-01" });
}

/** An archive's files, with a manifest that vouches for them as they are now. */
export async function sealed({ "manifest.json": manifest, ...files }) {
  const sha256 = {};
  for (const [path, text] of Object.entries(files))
    sha256[path] = new Uint8Array(
      await crypto.subtle.digest("SHA-256", strToU8(text.trim() && `${text.trimEnd()}\n`)),
    ).toHex();
  return { ...files, "manifest.json": JSON.stringify({ ...JSON.parse(manifest), sha256 }) };
}

export function backupOf(archive) {
  const index = {
    version: 1,
    runs: [{ id: "a1", title: "Kept", createdAt: 1 }],
    graphs: [],
    records: [],
    memories: [],
    receipts: [],
  };
  return zipOf({ "runs/a1.zip": archive, "backup.json": JSON.stringify(index) }, 0);
}

/** A run in which each agent waits for the next. */
export function rlmflowFiles(agents) {
  const idOf = (index) => (index === 0 ? "root" : `a${index}`);
  const files = {};
  for (let index = 0; index < agents; index++) {
    const waited = index + 1 < agents ? [idOf(index + 1)] : [];
    const nodes = [
      { type: "user_query", content: "Ask." },
      { type: "llm_action", model: "m" },
      { type: "llm_output", reply: "r", code: "c", input_tokens: 1, output_tokens: 2 },
      { type: "exec_action", code: "c" },
      { type: "supervising_output", waiting_on: waited },
      { type: "resume_action", resumed_from: waited },
      { type: "done_output", result: "Fertig, naïve 名前" },
    ];
    const agent = { agent_id: idOf(index), parent_agent_id: index ? idOf(index - 1) : null, query: "q" };
    files[`${idOf(index)}/agent.json`] = JSON.stringify(agent);
    files[`${idOf(index)}/session.jsonl`] = nodes.map((node) => `${JSON.stringify(node)}\n`).join("");
  }
  return files;
}

/** The files of a zip, as bytes by path. */
export const filesOf = async (blob) => unzipSync(await blob.bytes());
