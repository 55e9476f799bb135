/** A picture's size, and whether it is dark at a place, which is given in shares of its width and height. */
export async function lookAt(picture) {
  const bitmap = await createImageBitmap(picture);
  const { width, height } = bitmap;
  const context = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
  context.drawImage(bitmap, 0, 0);
  const isDark = (x, y) => context.getImageData(x * width, y * height, 1, 1).data[0] < 128;
  return { width, height, isDark };
}
