// A routing edge may lead to or from a composite, which has no node of its own once it is expanded. Such a composite
// gets gates, which are nodes that pass their inputs on. For the composite "c", the entrance is "c" and the exit "c__".
import type { CompiledNode } from "../compiled-graph";
import { GATE, GRAPH_IN, GRAPH_OUT, NOTE } from "../format/structural";
import { connect } from "./edges";
import { Expansion, type Member } from "./expansion";

/** The node that takes a member's tokens. A composite's entrance takes its inputs too, and starts all that is inside. */
export function entranceOf(member: Member): CompiledNode {
  if (!(member instanceof Expansion)) return member;
  if (member.entrance) return member.entrance;
  const gate = addGate(member, member.id);
  for (const [name, ports] of member.ports(GRAPH_IN))
    for (const port of ports) connect("wire", gate, port, { sourceHandle: name, targetHandle: "value" });
  for (const node of member.nodes) {
    if (node.isEntry) connect("route", gate, node);
    else if (node.incoming.length === 0 && node.type !== NOTE && !node.awaitsToken)
      connect("trigger", gate, node);
    node.isEntry = false;
  }
  member.entrance = gate;
  return gate;
}

/** The node that a member's tokens leave from. A composite's exit waits for all that is inside, and has its outputs. */
export function exitOf(member: Member): CompiledNode {
  if (!(member instanceof Expansion)) return member;
  if (member.exit) return member.exit;
  const gate = addGate(member, member.prefix);
  for (const node of member.nodes) if (node.type !== NOTE) connect("trigger", node, gate);
  for (const [name, ports] of member.ports(GRAPH_OUT))
    for (const port of ports) connect("wire", port, gate, { sourceHandle: "value", targetHandle: name });
  member.exit = gate;
  return gate;
}

function addGate(composite: Expansion, id: string): CompiledNode {
  return (composite.outer ?? composite).addNode(id, GATE);
}
