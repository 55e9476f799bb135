import { imageMeta } from "image-meta";
import { type Reading, UnreadableFile } from "../../reader";
import { serve } from "../serve";
import { encode, fitOf, MAX_BYTES, MAX_SIDE, type Size, scaled } from "./fit";

/** Above the 200 of a phone's largest photograph. Each takes 4 MB while the image is open. */
const MAX_MEGAPIXELS = 250;

/** Gemini takes no GIF, and llama.cpp no WebP. */
const TAKEN_BY_ALL: Record<string, string> = { png: "image/png", jpg: "image/jpeg" };

const damaged = (): UnreadableFile =>
  new UnreadableFile(
    "damaged",
    "It is damaged or cut short, or is not a PNG, JPEG, WebP or GIF. Get a whole copy, or save it as one of those.",
  );

async function headerOf(file: Blob): Promise<ReturnType<typeof imageMeta>> {
  const bytes = new Uint8Array(await file.arrayBuffer());
  try {
    return imageMeta(bytes);
  } catch {
    throw damaged();
  }
}

/** The first frame, turned as its EXIF data says. */
async function decode(file: Blob, { width, height }: Size): Promise<ImageBitmap> {
  if (width * height > MAX_MEGAPIXELS * 1e6)
    throw new UnreadableFile(
      "too large",
      `It has over ${MAX_MEGAPIXELS} megapixels, which is the limit. Scale it down, or cut it into parts.`,
    );
  return createImageBitmap(file).catch(() => Promise.reject(damaged()));
}

const stripsOf = (size: Size): number => (size.height > MAX_SIDE ? fitOf(size).strips : 1);

const jobs = {
  async read(file: Blob): Promise<Reading> {
    const header = await headerOf(file);
    const bitmap = await decode(file, header);
    const size = { width: bitmap.width, height: bitmap.height };
    bitmap.close();
    const strips = stripsOf(size);
    const notes = [
      header.animated && "It is animated, and a model is shown its first frame.",
      strips > 1 && `It is very tall, so a model is shown it as ${strips} strips, from left to right.`,
    ];
    const note = notes.filter(Boolean).join(" ");
    return { kind: "image", ...size, ...(note && { note }) };
  },

  async picture(file: Blob): Promise<Blob> {
    const header = await headerOf(file);
    const type = TAKEN_BY_ALL[header.type ?? ""];
    // Providers do not all heed EXIF data.
    const isPlain = !header.animated && (header.orientation ?? 1) === 1;
    if (type && isPlain && file.size <= MAX_BYTES && Math.max(header.width, header.height) <= MAX_SIDE)
      return file.slice(0, file.size, type);

    const whole = await decode(file, header);
    const strips = stripsOf(whole);
    const { width, height } = scaled(whole, Math.min(1, fitOf(whole).scale));
    const options = { resizeWidth: width, resizeHeight: height, resizeQuality: "high" } as const;
    return encode(await createImageBitmap(whole, options).finally(() => whole.close()), strips);
  },
};

export type ImageJobs = typeof jobs;

serve(jobs);
