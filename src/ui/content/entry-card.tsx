import type { ComponentChildren, JSX } from "preact";

/** One entry of a transcript. Its kind is also the name of a part, for a host page to style. */
export function EntryCard(props: {
  kind: string;
  label: string;
  actions?: ComponentChildren;
  children: ComponentChildren;
}): JSX.Element {
  return (
    <article class={`entry ${props.kind}`} part={`entry ${props.kind}`}>
      <header>
        <span class="meta">{props.label}</span>
        {props.actions}
      </header>
      {props.children}
    </article>
  );
}
