// Opening a folded card, and closing it again. Each depth is a picture of its own.
import { asButton } from "./dom.js";

/**
 * `pictureAt(depth)` gives a picture, or nothing. `change(picture, keys)` has to show it, at those cards.
 * Returns `{ attach(picture, scene), canClose(), close(card) }`.
 */
export function watchFolds(pictureAt, change) {
  let picture = null;
  const canClose = () => Boolean(pictureAt(picture.depth - 1));

  function open(card) {
    const deeper = pictureAt(picture.depth + 1);
    const inside = deeper.cards.filter(({ key, parent }) => parent === card.key || key === card.key);
    change(deeper, inside.map(({ key }) => key));
  }

  function close(card) {
    if (canClose()) change(pictureAt(picture.depth - 1), card ? [card.parent ?? card.key] : []);
  }

  function attach(next, scene) {
    picture = next;
    for (const card of picture.cards) {
      const part = scene.part(card.key);
      const name = part.querySelector("text")?.textContent;
      if (card.opens && pictureAt(picture.depth + 1)) {
        asButton(part, `Open ${name}`, () => open(card));
        part.classList.add("opens");
      } else if (card.parent && canClose()) {
        asButton(part, `Close the group of ${name}`, () => close(card));
        part.tabIndex = -1; // there may be hundreds, and Escape does the same
      }
    }
  }

  return { attach, canClose, close };
}

/** The step of `picture` that is about one of `keys`, and nearest to `share` of the way through. */
export function stepAbout(picture, keys, share) {
  const wanted = Math.round(share * (picture.frames.length - 1));
  const steps = [...picture.frames.keys()].filter((step) => picture.frames[step][1].some((key) => keys.includes(key)));
  return steps.sort((a, b) => Math.abs(a - wanted) - Math.abs(b - wanted))[0] ?? wanted;
}
