// The report's colours and bitmaps, and its one rule for drawing the size of a δ.

export const ORANGE = "#c85200";
export const BLUE = "#1f63ad";
export const SLATE = "#4f5d75";
export const INK = "#1f2733";

export const bytes = (text) => Array.from(atob(text), (letter) => letter.charCodeAt(0));
export const signedShares = (text) => bytes(text).map((byte) => (byte - 127) / 127);
export const peak = (numbers) => numbers.reduce((most, x) => Math.max(most, Math.abs(x)), 0);

export function signColor(x) {
  if (x === 0) return SLATE;
  return x > 0 ? BLUE : ORANGE;
}

/** From 0 to 1. `largest` is of the whole run, in which δ falls a thousandfold: the root keeps it in sight. */
export const drawnSize = (delta, largest) => Math.sqrt(Math.abs(delta) / (largest || 1));

/** A square picture from one [colour, strength] a pixel. A plane's rows come from the bottom up. */
export const bitmap = (pixels, upward) => canvasOf(pixels, upward).toDataURL();

export function canvasOf(pixels, upward) {
  const side = Math.sqrt(pixels.length);
  const canvas = Object.assign(document.createElement("canvas"), { width: side, height: side });
  const pen = canvas.getContext("2d", { willReadFrequently: true });
  pixels.forEach(([fillStyle, globalAlpha], i) => {
    const row = Math.floor(i / side);
    Object.assign(pen, { fillStyle, globalAlpha }).fillRect(i % side, upward ? side - 1 - row : row, 1, 1);
  });
  return canvas;
}

export const signedBitmap = (text, upward, strength) =>
  bitmap(signedShares(text).map((x) => [signColor(x), strength * Math.abs(x)]), upward);
