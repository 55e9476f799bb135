import { readInput } from "tabloom";
import { expect, test } from "vitest";
import { png } from "../support/files/image.js";
import { lookAt } from "../support/files/pixels.js";

const read = async (name, ...bytes) => (await readInput(new File(bytes, name))).files[0];

/** An image whose upper half is black. */
async function drawn(type, width, height) {
  const canvas = new OffscreenCanvas(width, height);
  const context = canvas.getContext("2d");
  context.fillStyle = "white";
  context.fillRect(0, 0, width, height);
  context.fillStyle = "black";
  context.fillRect(0, 0, width, height / 2);
  return canvas.convertToBlob({ type });
}

test("an image that every provider takes goes as it is, under its true type", async () => {
  const file = await read("a.jpg", png());
  const picture = await file.picture();
  expect([file.kind, file.width, file.height, picture.type]).toEqual(["image", 320, 200, "image/png"]);
  expect(await picture.bytes()).toEqual(png());
});

test("a large image is scaled down", async () => {
  const file = await read("a.png", await drawn("image/png", 3000, 1500));
  expect(await lookAt(await file.picture())).toMatchObject({ width: 2000, height: 1000 });
});

test("a WebP and an animated GIF become PNGs", async () => {
  const frame = (colour) => [
    0x21,
    0xf9,
    4,
    0,
    9,
    0,
    0,
    0,
    0x2c,
    0,
    0,
    0,
    0,
    1,
    0,
    1,
    0,
    0,
    2,
    2,
    0x44 + 8 * colour,
    1,
    0,
  ];
  const gif = await read(
    "a.gif",
    "GIF89a",
    Uint8Array.of(1, 0, 1, 0, 0x80, 0, 0, 0, 0, 0, 255, 255, 255, ...frame(0), ...frame(1), 0x3b),
  );
  const webp = await read("a.webp", await drawn("image/webp", 40, 40));
  for (const picture of [await gif.picture(), await webp.picture()])
    expect([picture.type, (await lookAt(picture)).isDark(0, 0)]).toEqual(["image/png", true]);
  expect(gif.note).toMatch(/first frame/);
});

test("a photograph is turned as its EXIF data says", async () => {
  const jpeg = await drawn("image/jpeg", 80, 40);
  const quarterTurn = Uint8Array.of(
    0,
    42,
    0,
    0,
    0,
    8,
    0,
    1,
    1,
    0x12,
    0,
    3,
    0,
    0,
    0,
    1,
    0,
    6,
    0,
    0,
    0,
    0,
    0,
    0,
  );
  const file = await read(
    "a.jpg",
    jpeg.slice(0, 2),
    Uint8Array.of(0xff, 0xe1, 0, 34),
    "Exif\0\0MM",
    quarterTurn,
    jpeg.slice(2),
  );
  const picture = await file.picture();
  const { width, height, isDark } = await lookAt(picture);
  expect([file.width, file.height, width, height]).toEqual([40, 80, 40, 80]);
  expect([picture.type, isDark(0.25, 0.5), isDark(0.75, 0.5)]).toEqual(["image/png", false, true]);
});

test("a very tall screenshot is cut into strips, and stays as wide as it was", async () => {
  const file = await read("a.png", await drawn("image/png", 600, 3000));
  const { width, isDark } = await lookAt(await file.picture());
  expect([width, isDark(0.25, 0.9), isDark(0.75, 0.1)]).toEqual([1216, true, false]);
  expect(file.note).toMatch(/2 strips/);
});

test.each([
  ["a cut PNG", "damaged", "a.png", () => png().slice(0, 100)],
  ["a cut JPEG", "damaged", "a.jpg", async () => (await drawn("image/jpeg", 800, 800)).slice(0, -1000)],
  ["an image of 900 megapixels", "too large", "a.png", () => png({ claims: [30_000, 30_000] })],
])("%s is refused as %s", async (_, fault, name, bytes) => {
  await expect(read(name, await bytes())).rejects.toMatchObject({ fault });
});
