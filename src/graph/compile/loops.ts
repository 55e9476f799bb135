// Finds a graph's loops: which `iterIn` goes with which `iterOut`, how the loops nest, and the budget of each.

import { DEFAULT_GRAPH_LIMITS } from "../../contracts/limits";
import type { CompiledNode, Loop } from "../compiled-graph";
import * as flatIds from "../format/flat-ids";
import { MAX_NESTING } from "../format/graph-schema";
import { ITER_IN, ITER_OUT, UNKNOWN } from "../format/structural";
import { bodiesOf, sharedDepth } from "../structure/bodies";
import type { CompileContext } from "./compile-context";
import { declareSlots } from "./ports";

/** Pairs each `iterIn` with its `iterOut` by `pairedWith`, which names a node of the same graph or subgraph. */
export function pairLoops({ nodes, problems }: CompileContext): Loop[] {
  const partnerOf = ({ path, config }: CompiledNode): CompiledNode | undefined =>
    nodes.get(flatIds.join([...path.slice(-1).map(({ id }) => id), String(config.pairedWith)]));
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
      // `nestLoops` and `buildLevels` fill in the rest.
      loops.push({ ...pair, persistent: declareSlots(pair) } as Loop);
    }
  }
  return loops;
}

/** Finds each loop's body, and from the bodies which loop is inside which. Gives the loops, the outer ones first. */
export function nestLoops(
  { nodes, problems, countParts }: CompileContext,
  loops: Loop[],
  stepBudget?: number,
): Loop[] {
  const bodies = bodiesOf([...nodes.values()], loops, countParts).sort((a, b) => b.body.size - a.body.size);
  for (const { loop, body } of bodies) {
    const place = { nodeId: loop.iterIn.id };
    loop.parent = loop.iterIn.loop;
    // Larger loops have marked their nodes already. If this one nests properly, all its nodes bear the same mark.
    const stray = [...body].find((node) => node.loop !== loop.parent);
    if (stray) {
      const other = (stray.loop ?? loop.parent) as Loop;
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
