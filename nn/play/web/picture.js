// The player, for a picture that keeps changing under it.
import { add } from "../../../autograd/show/web/dom.js";
import { mountPlayer } from "../../../autograd/show/web/player.js";

/**
 * Adds a player to `parent`. A step of -1 is the end of the backward pass, whichever number that has.
 * `onStep(step)` tells of the reader's moves. Returns `{ element, show(picture, step), svg() }`.
 */
export function mountPicture(parent, onStep = () => {}) {
  const element = add(parent, "div", { class: "picture" });
  let [player, picture, isLoading] = [null, null, false];

  function show(next, step = -1) {
    [picture, isLoading] = [next, true];
    const at = step < 0 ? picture.still : Math.round(step);
    const moved = (now) => isLoading || onStep(now === picture.still ? -1 : now);
    if (player) player.load(picture, at);
    else player = mountPlayer(element, picture, { step: at, onStep: moved, pageScrolls: matchMedia("(max-width: 800px)").matches });
    isLoading = false;
  }

  // A presenter's clicker works wherever the focus is.
  const move = (by) => () => player?.go(player.step + by);
  window.addEventListener("keydown", (event) => {
    if (element.checkVisibility() && event.key.startsWith("Page") && !event.defaultPrevented) {
      event.preventDefault();
      move(event.key === "PageDown" ? 1 : -1)();
    }
  });
  return { element, show, svg: () => picture?.svg };
}
