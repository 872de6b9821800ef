// Back, Play, Next and a slider, for anything that comes in steps.
import { add, addButton, clamp, onKeys } from "./dom.js";

/**
 * Adds the controls to `bar`, and calls `show(step)` at each move.
 * `keys` is the element or window whose keys count, until `signal` aborts. `pace` is Play's ms to a step.
 * Returns `{ step, go(step), reset(last, step), pause() }`. `reset` starts it, with steps from 0 to `last`.
 */
export function mountStepper(bar, show, { label, pace, keys, signal }) {
  let [step, last, timer] = [0, 0, null];
  const back = () => go(step - 1);
  const next = () => go(step + 1);
  addButton(bar, "back", "Back", "← or Page Up", back);
  const play = addButton(bar, "play", "Play", "Space", playOrPause);
  addButton(bar, "next", "Next", "→ or Page Down", next);
  const slider = add(bar, "input", { class: "scrub", type: "range", min: 0, "aria-label": label });
  slider.oninput = () => go(Number(slider.value));

  function move(wanted) {
    step = clamp(wanted, 0, last);
    slider.value = step;
    show(step);
  }

  function pause() {
    clearInterval(timer);
    timer = null;
    play.textContent = "Play";
  }

  function go(wanted) {
    pause();
    move(wanted);
  }

  function advance() {
    move(step === last ? 0 : step + 1);
    if (step === last) pause();
  }

  function playOrPause() {
    if (timer) return pause();
    play.textContent = "Pause";
    timer = setInterval(advance, pace);
    advance();
  }

  function reset(newLast, wanted) {
    last = slider.max = newLast;
    go(wanted);
  }

  // A presenter's clicker sends Page Down and Page Up.
  const moves = { ArrowLeft: back, PageUp: back, ArrowRight: next, PageDown: next };
  onKeys(keys, { ...moves, Home: () => go(0), End: () => go(last), " ": playOrPause }, signal);
  signal.addEventListener("abort", pause);
  return { go, reset, pause, get step() { return step; } };
}
