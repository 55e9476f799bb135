import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { CallEnded, Run } from "../../../index";
import { LongText } from "../../content/code";
import { Reasoning } from "../../content/reasoning";
import { Check, Dialog, Scroll, TextInput } from "../../kit/controls";
import { formatNumber, plural } from "../../kit/format";

const PAGE = 100;
const SNIPPET = 160;

interface Query {
  /** From 1, in the order that the code made them. */
  number: number;
  system?: string;
  prompt: string;
  /** The length of the start that its prompt shares with all others of its cell. The table skips that part. */
  shared: number;
  reply: string;
  error: string;
  tokens: number;
  ended?: CallEnded;
}

export const isQueryOf = (agentId: string) => (event: Run["events"][number]) =>
  event.type === "call_started" && event.name === "llm_query" && event.agentId === agentId;

/** All of an agent's one-shot queries, as a table to search. */
export function Queries({ view, agentId }: { view: Run; agentId: string }): JSX.Element {
  const [search, setSearch] = useState("");
  const [onlyFailed, setOnlyFailed] = useState(false);
  const [page, setPage] = useState(0);
  const [opened, setOpened] = useState<Query>();
  const all = useMemo(() => queriesOf(view, agentId), [view, agentId]);
  const pattern = useMemo(() => new RegExp(search.replace(/[^\w\s]/g, "\\$&"), "i"), [search]);
  const found = useMemo(
    () =>
      all.filter(
        ({ prompt, reply, error }) =>
          (error || !onlyFailed) && [reply, error, prompt].some((text) => pattern.test(text)),
      ),
    [all, pattern, onlyFailed],
  );
  const lastPage = Math.max(0, Math.ceil(found.length / PAGE) - 1);
  const shownPage = Math.min(page, lastPage);
  return (
    <>
      <div class="toolbar">
        <TextInput
          type="search"
          aria-label="Search the queries"
          placeholder="Search prompts, replies and errors"
          value={search}
          onText={(text) => {
            setSearch(text);
            setPage(0);
          }}
        />
        <Check label="Only failed" checked={onlyFailed} onToggle={setOnlyFailed} />
        <span class="meta" role="status">
          {found.length < all.length && `${formatNumber(found.length)} of `}
          {plural(all.length, "query", "queries")}
        </span>
        {lastPage > 0 && (
          <select
            aria-label="Page"
            value={shownPage}
            onInput={({ currentTarget }) => setPage(Number(currentTarget.value))}
          >
            {Array.from({ length: lastPage + 1 }, (_, index) => (
              <option key={index} value={index}>{`Page ${index + 1} of ${lastPage + 1}`}</option>
            ))}
          </select>
        )}
      </div>
      <Scroll key={shownPage}>
        <table class="figures queries" part="queries">
          <thead>
            <tr>
              <th class="number">No.</th>
              <th>Prompt</th>
              <th>Reply</th>
              <th class="number">Tokens</th>
              <th>Error</th>
            </tr>
          </thead>
          <tbody>
            {found.slice(shownPage * PAGE, (shownPage + 1) * PAGE).map((query) => (
              <tr key={query.number}>
                <td class="number">
                  <button
                    type="button"
                    class="link"
                    aria-label={`Open query ${query.number}`}
                    onClick={() => setOpened(query)}
                  >
                    {query.number}
                  </button>
                </td>
                <td>{snippetOf(query.prompt, pattern, query.shared)}</td>
                <td>{snippetOf(query.reply, pattern)}</td>
                <td class="number">
                  {query.ended?.reused ? "reused" : query.ended && formatNumber(query.tokens)}
                </td>
                <td data-failed>{snippetOf(query.error, pattern)}</td>
              </tr>
            ))}
          </tbody>
        </table>
      </Scroll>
      {opened && <Whole query={opened} onClose={() => setOpened(undefined)} />}
    </>
  );
}

function Whole({ query, onClose }: { query: Query; onClose(): void }): JSX.Element {
  const { number, system, prompt, reply, error, ended } = query;
  const parts = {
    System: system,
    Prompt: prompt,
    [ended?.model ? `Reply of ${ended.model}` : "Reply"]: reply,
    Error: error,
  };
  return (
    <Dialog wide title={`Query ${number}`} onClose={onClose}>
      {Object.entries(parts).map(
        ([label, text]) =>
          text && (
            <div key={label}>
              <span class="meta">{label}</span>
              <LongText text={text} />
            </div>
          ),
      )}
      <Reasoning text={ended?.reasoning} />
    </Dialog>
  );
}

/** The part of a text around what was searched for, or else from `start` on. */
function snippetOf(text: string, pattern: RegExp, start = 0): JSX.Element {
  const { 0: match = "", index = 0 } = pattern.exec(text) ?? {};
  const isInSight = index >= start && index + match.length <= start + SNIPPET;
  const from = match && !isInSight ? Math.max(0, index - SNIPPET / 4) : start;
  const to = Math.max(from + SNIPPET, index + match.length);
  return (
    <>
      {from > 0 && "…"}
      {text.slice(from, match ? index : to)}
      {match && <mark>{match}</mark>}
      {match && text.slice(index + match.length, to)}
      {to < text.length && "…"}
    </>
  );
}

function queriesOf({ events }: Run, agentId: string): Query[] {
  const isQuery = isQueryOf(agentId);
  const cells = new Map<string, Query[]>();
  for (const event of events) {
    if (!("call" in event && "scope" in event) || !event.scope || event.call === undefined) continue;
    if (event.type === "call_started" && isQuery(event)) {
      const { system, prompt } = Object(event.args);
      const calls = cells.get(event.scope) ?? [];
      const texts = { system: system ? String(system) : undefined, prompt: String(prompt ?? "") };
      calls[event.call] = { ...texts, number: 0, shared: 0, reply: "", error: "", tokens: 0 };
      cells.set(event.scope, calls);
    }
    const query = cells.get(event.scope)?.[event.call];
    if (!query) continue;
    if ("usage" in event && event.usage) query.tokens += event.usage.inputTokens + event.usage.outputTokens;
    if (event.type === "call_ended")
      Object.assign(query, {
        ended: event,
        reply: event.reply ?? String(event.value ?? ""),
        error: event.error?.message ?? "",
      });
  }
  return [...cells.values()]
    .flatMap((calls) => {
      const queries = calls.filter(Boolean);
      const shared = sharedLength(queries.map(({ prompt }) => prompt));
      return queries.map((query) => ({ ...query, shared }));
    })
    .map((query, index) => ({ ...query, number: index + 1 }));
}

/** The prompts of a batch begin with the same instruction, and what tells them apart comes after it. */
function sharedLength([first = "", ...others]: string[]): number {
  const differing = others.filter((other) => other !== first);
  let shared = differing.length > 0 ? first.slice(0, 4000) : "";
  for (const other of differing) while (!other.startsWith(shared)) shared = shared.slice(0, -1);
  return shared.length > 20 ? shared.search(/\S*$/) : 0;
}
