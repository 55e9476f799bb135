import { signal } from "@preact/signals";
import type { FunctionComponent } from "preact";
import { useEffect } from "preact/hooks";

/** A view whose code is fetched when it is first shown. */
export function lazy<Props extends object>(
  load: () => Promise<FunctionComponent<Props>>,
): FunctionComponent<Props> {
  const loaded = signal<FunctionComponent<Props> | Error | undefined>(undefined);
  const take = (view: FunctionComponent<Props> | Error): void => {
    loaded.value = view;
  };
  return (props) => {
    useEffect(() => void load().then(take, take), []);
    const View = loaded.value;
    if (typeof View === "function") return <View {...props} />;
    return (
      <p class="stage blank">
        {View ? "This view could not be fetched. Check the connection, and reload." : "Loading…"}
      </p>
    );
  };
}
