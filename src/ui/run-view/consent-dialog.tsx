import type { JSX } from "preact";
import { Dialog } from "../kit/controls";
import type { Consent } from "../state/consent";

const WORDING = {
  effects: {
    title: "These may happen again",
    text: "The original run had these side effects after this point. Rewinding does not undo them, and the branch may repeat them.",
    confirm: "Branch anyway",
  },
  limits: {
    title: "This run asks for higher limits",
    text: "It may take more time and tokens than a run of your own.",
    confirm: "Allow and run",
  },
};

export function ConsentDialog({ consent: { request } }: { consent: Consent }): JSX.Element | null {
  if (!request.value) return null;
  const { about, items, answer } = request.value;
  const { text, ...wording } = WORDING[about];
  return (
    <Dialog {...wording} onConfirm={() => answer(true)} onClose={() => answer(false)}>
      <p>{text}</p>
      <pre>
        {[...items.slice(0, 50), ...(items.length > 50 ? [`… and ${items.length - 50} more`] : [])].join(
          "\n",
        )}
      </pre>
    </Dialog>
  );
}
