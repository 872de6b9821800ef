// The player, for a picture that keeps changing under it.
import { add } from "../../../autograd/show/web/dom.js";
import { mountPlayer } from "../../../autograd/show/web/player.js";

const READABLE = 9; // px: less than on a slide, since the point here is to see every δ answer at once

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
    const pageScrolls = matchMedia("(max-width: 800px)").matches;
    if (player) player.load(picture, at);
    else player = mountPlayer(element, picture, { step: at, onStep: moved, pageScrolls, readable: READABLE });
    isLoading = false;
  }

  function moved(now) {
    element.classList.toggle("finished", now === picture.still);
    if (!isLoading) onStep(now === picture.still ? -1 : now);
  }

  // A presenter's clicker works wherever the focus is, and so do the arrows while it is nowhere.
  window.addEventListener("keydown", (event) => {
    const arrows = event.target === document.body && !event.altKey ? { ArrowLeft: -1, ArrowRight: 1 } : {};
    const by = { PageUp: -1, PageDown: 1, ...arrows }[event.key];
    if (!by || !player || event.defaultPrevented || event.ctrlKey || !element.checkVisibility()) return;
    event.preventDefault();
    player.go(player.step + by);
  });
  return { element, show, svg: () => picture?.svg };
}
