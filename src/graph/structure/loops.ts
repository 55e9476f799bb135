import { DEFAULT_GRAPH_LIMITS } from "../../contracts/limits";
import type { CompileContext } from "../compile/flatten";
import { declareSlots } from "../compile/ports";
import type { CompiledNode, Level, Loop, Vertex } from "../compiled-graph";
import { MAX_NESTING } from "../format/graph-schema";
import type { Problems } from "../format/problems";
import { ITER_IN, ITER_OUT, UNKNOWN } from "../format/structural";
import { bodiesOf, sharedDepth } from "./bodies";

/** Pairs the pivots by `pairedWith`, which names a node of the same graph or subgraph. */
export function pairPivots(nodes: ReadonlyMap<string, CompiledNode>, problems: Problems): Loop[] {
  const partnerOf = ({ path, config }: CompiledNode): CompiledNode | undefined =>
    nodes.get((path.length > 0 ? `${path.at(-1)?.id}__` : "") + config.pairedWith);
  const loops: Loop[] = [];
  for (const node of nodes.values()) {
    if (node.type !== ITER_IN && node.type !== ITER_OUT) continue;
    const wanted = node.type === ITER_IN ? ITER_OUT : ITER_IN;
    const partner = partnerOf(node);
    const place = { nodeId: node.id };
    if (partner?.type === UNKNOWN) continue;
    if (partner?.type !== wanted || partnerOf(partner) !== node) {
      const fix = `Its pairedWith must name an ${wanted.type} whose pairedWith names it in turn.`;
      problems.add(`The ${node.type.type} "${node.id}" is unpaired. ${fix}`, place);
    } else if (node.type === ITER_IN) {
      if (node.incoming.length === 0) {
        problems.add(
          `The iterIn "${node.id}" has no edge into it, and never starts by itself. Wire a first value to one of its inputs.`,
          place,
        );
      }
      const pair = { iterIn: node, iterOut: partner };
      const [vertex, level] = [undefined as unknown as Vertex, undefined as unknown as Level];
      loops.push({ ...pair, budget: 0, persistent: declareSlots(pair), vertex, level });
    }
  }
  return loops;
}

/** Finds each loop's body, and from the bodies the forest of loops. Gives the loops, the outer ones first. */
export function nestLoops(
  nodes: CompiledNode[],
  loops: Loop[],
  stepBudget: number | undefined,
  { problems, countParts }: CompileContext,
): Loop[] {
  const bodies = bodiesOf(nodes, loops, countParts).sort((a, b) => b.body.size - a.body.size);
  for (const { loop, body } of bodies) {
    const place = { nodeId: loop.iterIn.id };
    loop.parent = loop.iterIn.loop;
    // A loop lies wholly inside each larger one that it touches, so all of it has the same loop around it.
    const stray = [...body].find((node) => node.loop !== loop.parent);
    if (stray) {
      const other = [stray.loop, loop.parent].find(
        (around) => around && (around === stray.loop || !stray.loop),
      ) as Loop;
      const fix = "One must lie wholly inside the other, or take its values from the other's final_ handles.";
      problems.add(
        `The loops of "${other.iterIn.id}" and "${loop.iterIn.id}" partly overlap, at "${stray.id}". ${fix}`,
        place,
      );
    }
    for (const node of body) node.loop = loop;
    if (depthOf(loop) === MAX_NESTING + 1)
      problems.add(
        `The loop of "${loop.iterIn.id}" is nested more than ${MAX_NESTING} deep, which is the limit.`,
        place,
      );
    const given = budgetOf(loop) ?? stepBudget;
    loop.budget = given ?? DEFAULT_GRAPH_LIMITS.step_budget;
    loop.hasDefaultBudget = given === undefined;
  }
  return bodies.map(({ loop }) => loop);
}

/** Its own budget, else that of the nearest loop or subgraph around it that has one. */
function budgetOf({ iterIn, parent }: Loop): number | undefined {
  const inside = iterIn.path.slice(sharedDepth(iterIn, parent?.iterIn));
  const own = iterIn.config.step_budget as number | undefined;
  return (
    own ??
    inside.findLast(({ stepBudget }) => stepBudget)?.stepBudget ??
    (parent?.hasDefaultBudget ? undefined : parent?.budget)
  );
}

function depthOf(loop?: Loop): number {
  let depth = 0;
  for (let around = loop; around && depth <= MAX_NESTING + 1; around = around.parent) depth++;
  return depth;
}
