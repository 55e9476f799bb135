import { type Graph, importGraph } from "../../index";

export interface Example {
  file: string;
  name: string;
  about: string;
}

export const EXAMPLES: Example[] = [
  { file: "caption", name: "Caption pipeline", about: "One model describes a picture, another sums it up." },
  { file: "rollout", name: "Grid-world rollout", about: "A loop in which a model moves and a world steps." },
  {
    file: "reflect",
    name: "Reflect and retry",
    about: "A loop around that loop, which learns from a failed try.",
  },
  { file: "react", name: "ReAct", about: "A router sends each action down its tool's branch." },
  { file: "quote", name: "Insurance quote", about: "A conversation in three stages, with tools and state." },
  { file: "invoice", name: "Invoice extraction", about: "One request, and JSON that is held to a schema." },
  { file: "workers", name: "Parallel workers", about: "Two argue side by side, and a third joins them." },
  { file: "triage", name: "Support triage", about: "Conditions route a ticket, or let it fall through." },
  { file: "review", name: "Draft and review", about: "A cycle that goes round until it is approved." },
];

export async function loadExample({ file }: Example): Promise<Graph> {
  const { FILES } = await import("./files");
  return importGraph(FILES[`./${file}.json`] as string);
}
