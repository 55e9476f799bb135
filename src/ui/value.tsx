import type { JSX } from "preact";
import type { Json } from "../index";
import { Code, LongText } from "./code";
import { asText } from "./format";

/** An image that a value holds as data is shown. Nothing is ever fetched. */
export function Value({ value }: { value: Json }): JSX.Element {
  const items = [value].flat();
  const images = items.filter(
    (item): item is string =>
      typeof item === "string" && /^data:image\/(png|jpeg|gif|webp);base64,/.test(item),
  );
  if (images.length > 0 && images.length === items.length) {
    return (
      <div class="chips">
        {images.slice(0, 24).map((source) => (
          <img key={source} src={source} alt="What the node gave" />
        ))}
      </div>
    );
  }
  return typeof value === "string" ? <LongText text={value} /> : <Code text={asText(value)} />;
}

/** Values by name, a card each. */
export function Values({ values }: { values: Record<string, Json> }): JSX.Element {
  return (
    <>
      {Object.entries(values).map(([name, value]) => (
        <article class="entry output" key={name}>
          <header>
            <span class="meta">{name}</span>
          </header>
          <Value value={value} />
        </article>
      ))}
    </>
  );
}
