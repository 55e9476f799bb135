import type { Builtin } from "./builtin";

export const askUser: Builtin = {
  name: "ask_user",
  offeredTo: ["agents", "nodes"],
  source: `(question) => call("ask_user", question)`,
  describe: ({ canAskUser }) => canAskUser && "ask_user(question): only for what you cannot find out.",
  plan({ host, agent }, { args }) {
    // A graph's author has chosen to ask. An agent may only if the host shows questions to someone.
    if (agent && !host.askUser) throw new Error("Nobody can answer questions here. Decide for yourself.");
    if (typeof args !== "string") throw new Error("ask_user takes the question as a string.");
    return { kind: "question" };
  },
};
