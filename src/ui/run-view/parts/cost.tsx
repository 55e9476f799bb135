import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Cost, Run, Spending } from "../../../index";
import { Dialog } from "../../kit/controls";
import { formatNumber } from "../../kit/format";

const MAX_ROWS = 50;

export function formatDollars(dollars: number): string {
  const digits = dollars > 0 && dollars < 0.1 ? { maximumSignificantDigits: 2 } : {};
  return dollars.toLocaleString("en", { style: "currency", currency: "USD", ...digits });
}

export function formatCost({ dollars, knownDollars }: Cost): string {
  if (dollars !== undefined) return formatDollars(dollars);
  return knownDollars > 0 ? `${formatDollars(knownDollars)} + unknown` : "unknown";
}

/** A run's cost so far, which opens on where it has gone. */
export function CostButton({ view }: { view: Run }): JSX.Element {
  const [isOpen, setOpen] = useState(false);
  const { dollars: limit = Infinity } = view.settings.limits;
  return (
    <>
      <button type="button" class="link" part="cost" onClick={() => setOpen(true)}>
        {`Cost ${formatCost(view.cost)}${limit < Number.MAX_SAFE_INTEGER ? ` of ${formatDollars(limit)}` : ""}`}
      </button>
      {isOpen && <Breakdown view={view} onClose={() => setOpen(false)} />}
    </>
  );
}

function Breakdown({ view: { spending, cost }, onClose }: { view: Run; onClose(): void }): JSX.Element {
  return (
    <Dialog title="Cost of this run" onClose={onClose}>
      <Table heading="Model" spending={spending} field="model" />
      <Table heading="Agent" spending={spending} field="agentId" />
      <Table heading="Node" spending={spending} field="nodeId" />
      <p class="hint">
        {cost.dollars === undefined &&
          "A model whose price is unknown is not counted as free. Give it a price, and later calls are counted. "}
        These are worked out from tokens and prices, so your provider’s bill may differ.
      </p>
    </Dialog>
  );
}

interface TableProps {
  heading: string;
  spending: Spending[];
  field: "model" | "agentId" | "nodeId";
}

function Table({ heading, spending, field }: TableProps): JSX.Element | null {
  const groups = Map.groupBy(
    spending.filter((row) => row[field] !== undefined),
    (row) => String(row[field]),
  );
  if (groups.size === 0) return null;
  const sorted = Array.from(groups, ([name, rows]) => ({ name, ...sumOf(rows) })).sort(
    (a, b) => b.knownDollars - a.knownDollars || b.inputTokens - a.inputTokens,
  );
  const rest = sorted.splice(MAX_ROWS);
  if (rest.length > 0) sorted.push({ name: `${formatNumber(rest.length)} more`, ...sumOf(rest) });
  return (
    <table class="figures">
      <thead>
        <tr>
          <th>{heading}</th>
          <th class="number">Tokens in</th>
          <th class="number">Tokens out</th>
          <th class="number">Cost</th>
        </tr>
      </thead>
      <tbody>
        {sorted.map((row) => (
          <tr key={row.name}>
            <td>{row.name}</td>
            <td class="number">{formatNumber(row.inputTokens)}</td>
            <td class="number">{formatNumber(row.outputTokens)}</td>
            <td class="number">{formatCost(row)}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

type Sum = Omit<Spending, "model">;

function sumOf(rows: Sum[]): Sum {
  const total = (field: "inputTokens" | "outputTokens" | "knownDollars"): number =>
    rows.reduce((sum, row) => sum + row[field], 0);
  const knownDollars = total("knownDollars");
  const dollars = rows.every((row) => row.dollars !== undefined) ? knownDollars : undefined;
  return { inputTokens: total("inputTokens"), outputTokens: total("outputTokens"), knownDollars, dollars };
}
