// A small map of a picture that does not fit, with a frame around the part that shows.
import { add, set } from "./dom.js";

const attributesOf = ({ x, y, width, height }) => ({ x, y, width, height });

/** Adds the map to `parent`. Returns `{ draw(cards), update() }`, for a new picture and for each move. */
export function mountOverview(parent, camera) {
  const svg = add(parent, "svg", { class: "overview paper", "aria-hidden": true });
  const [blocks, frame] = [add(svg, "g"), add(svg, "rect", { class: "seen" })];
  let pairs = [];

  function draw(cards) {
    const boxes = cards.map((card) => camera.boxOf(card, 0)); // all before any change, which would cost a layout each
    const { x, y, width, height } = camera.whole();
    set(svg, { viewBox: `${x} ${y} ${width} ${height}` });
    blocks.replaceChildren();
    pairs = cards.map((card, i) => [card, add(blocks, "rect", attributesOf(boxes[i]))]);
  }

  function update() {
    svg.style.visibility = camera.showsAll() ? "hidden" : "visible";
    set(frame, attributesOf(camera.view()));
    for (const [card, block] of pairs) block.classList.toggle("here", card.classList.contains("active"));
  }

  return { draw, update };
}
