import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { FileView } from "../../../index";
import { Scroll } from "../../kit/controls";
import { Unshown } from "./lines";

/** An image, or a page of a PDF. It is drawn on a canvas, which needs nothing of a page's content security policy. */
export function Picture({ file, page }: { file: FileView; page?: number }): JSX.Element {
  const canvas = useRef<HTMLCanvasElement>(null);
  const [state, setState] = useState<"drawing" | "drawn" | Error>("drawing");
  async function draw(): Promise<void> {
    const bitmap = await createImageBitmap(await file.picture(page));
    if (canvas.current) Object.assign(canvas.current, { width: bitmap.width, height: bitmap.height });
    canvas.current?.getContext("bitmaprenderer")?.transferFromImageBitmap(bitmap);
    setState("drawn");
  }
  useEffect(() => void draw().catch(setState), []);
  if (state instanceof Error) return <Unshown error={state} />;
  return (
    <Scroll>
      {state === "drawing" && <p class="blank">Drawing…</p>}
      <canvas
        ref={canvas}
        role="img"
        aria-label={page ? `Page ${page} of ${file.path}` : file.path}
        hidden={state === "drawing"}
      />
    </Scroll>
  );
}
