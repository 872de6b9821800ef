// A picture to step through, with its caption and controls.
import { mountCamera } from "./camera.js";
import { add, addButton, onKeys, onResize } from "./dom.js";
import { stepAbout, watchFolds } from "./folds.js";
import { watchGestures } from "./gestures.js";
import { mountGuess } from "./guess.js";
import { mountOverview } from "./overview.js";
import { mountScene } from "./scene.js";
import { mountStepper } from "./stepper.js";

/**
 * Fills `host`, which needs a height, with a player of `picture`, from Python's `player_data`.
 *
 * Options: `step` to start at; `onStep(step)`; `keys`, the element or window whose keys count, by default
 * the player itself; `pageScrolls`, false if the player may have the wheel and every swipe; `readable`, as in the camera; and
 * `pictureAt(depth)`, which gives the same pass with more or fewer of its groups open.
 * Returns `{ step, go(step), load(picture), destroy() }`. `load` keeps the step and the reader's zoom.
 */
export function mountPlayer(host, picture, { step = 0, onStep, keys, pageScrolls = true, readable, pictureAt = () => null } = {}) {
  const root = add(host, "div", { class: "chalkgrad player" });
  const heading = add(root, "div", { class: "heading" });
  const stage = add(root, "div", { class: "stage paper", tabindex: 0, role: "group" });
  const sheet = add(add(stage, "svg", { "text-rendering": "geometricPrecision" }), "g", { class: "sheet" });
  const legend = add(root, "div", { class: "legend", hidden: "" });
  const captions = add(root, "div", { class: "captions" });
  const caption = add(captions, "p", { class: "caption", "aria-live": "polite" });
  const longest = add(captions, "p", { class: "longest" }); // unseen: it keeps the picture from jumping
  const asking = add(root, "div");
  const bar = add(root, "div", { class: "bar" });
  const [steps, tools] = [add(bar, "div", { class: "steps" }), add(bar, "div", { class: "tools" })];

  const life = new AbortController();
  const keyboard = { keys: keys ?? root, signal: life.signal };
  const stepper = mountStepper(steps, show, { label: "Step", pace: 1600, ...keyboard });
  const count = add(steps, "span", { class: "count" });
  const camera = mountCamera(stage, sheet, afterMove, readable);
  const overview = mountOverview(tools, camera);
  const folds = watchFolds(pictureAt, changeDepth);
  const guess = mountGuess(asking, tools, stepper.go);
  const subject = () => stepper.step + (guess.isAsking() ? 1 : 0);
  let scene = null;
  let isMeasured = false;

  const fold = addButton(tools, "fold", "Fold", "Close the open groups (Escape)", closeGroups);
  const zoomIn = () => camera.zoomBy(1.4);
  const zoomOut = () => camera.zoomBy(1 / 1.4);
  addButton(tools, "zoom-out", "−", "Zoom out (−)", zoomOut).ariaLabel = "Zoom out";
  addButton(tools, "zoom-in", "+", "Zoom in (+)", zoomIn).ariaLabel = "Zoom in";
  const fit = addButton(tools, "fit", "Fit", "Show it all, or follow the step (0)", fitOrFollow);
  const key = addButton(tools, "key", "Key", "How to read the picture", () => showLegend(legend.hidden));

  function showLegend(isShown) {
    legend.hidden = !isShown;
    key.ariaExpanded = isShown;
  }

  function fitOrFollow() {
    if (!camera.showsAll()) return camera.fit();
    camera.takeOver();
    aim(true);
  }

  function closeGroups() {
    const isHere = (card) => scene.part(card.key).matches(sheet.contains(document.activeElement) ? ":focus" : ".active");
    folds.close(picture.cards.find(isHere));
  }

  function changeDepth(next, cards) {
    load(next, stepAbout(next, cards, stepper.step / (picture.frames.length - 1 || 1)));
    const parts = cards.map(scene.part).filter(Boolean);
    camera.follow([...scene.subjects(stepper.step).slice(0, 1), ...parts], false);
    const buttons = parts.filter((part) => part.matches("[role=button]"));
    (buttons.find((part) => part.matches(".active")) ?? buttons[0] ?? stage).focus({ preventScroll: true });
  }

  function afterMove() {
    fit.textContent = camera.showsAll() && camera.isLarge() ? "Follow" : "Fit";
    scene.spotlight(camera.isLarge() ? subject() : null);
    overview.update();
  }

  function aim(glides) {
    if (!stage.clientWidth || !stage.clientHeight) return; // a hidden player waits until it is shown
    const isNew = !isMeasured;
    if (isNew) {
      const isElsewhere = stepper.step !== picture.still;
      if (isElsewhere) scene.paint(picture.still); // where every label has its text
      camera.measure();
      overview.draw(picture.cards.map((card) => scene.part(card.key)));
      if (isElsewhere) scene.paint(stepper.step);
      isMeasured = true;
    }
    camera.follow(scene.subjects(subject()), glides && !isNew);
  }

  function show(now) {
    scene.paint(now);
    caption.textContent = picture.frames[now][0];
    count.textContent = `${now} / ${picture.frames.length - 1}`;
    guess.show(now);
    aim(true);
    onStep?.(now);
  }

  function load(next, at = stepper.step) {
    picture = next;
    scene = mountScene(sheet, picture);
    isMeasured = false;
    folds.attach(picture, scene);
    guess.load(picture);
    fold.hidden = !folds.canClose();
    stage.ariaLabel = picture.title;
    heading.replaceChildren();
    add(heading, "b", {}, picture.title);
    for (const note of picture.notes) add(heading, "div", {}, note);
    longest.textContent = picture.frames.map(([text]) => text).reduce((a, b) => (b.length > a.length ? b : a));
    legend.replaceChildren();
    for (const sentence of picture.legend) add(legend, "p", {}, sentence);
    if (sheet.querySelector(".opens")) add(legend, "p", {}, "a click on a grey card opens it");
    key.hidden = !legend.children.length;
    stepper.reset(picture.frames.length - 1, at);
  }

  function destroy() {
    life.abort();
    root.remove();
  }

  onKeys(keyboard.keys, {
    "+": zoomIn,
    "=": zoomIn,
    "-": zoomOut,
    0: fitOrFollow,
    ...(pictureAt(picture.depth) ? { Escape: closeGroups } : {}),
    "Shift+ArrowLeft": () => camera.panBy(80, 0),
    "Shift+ArrowRight": () => camera.panBy(-80, 0),
    "Shift+ArrowUp": () => camera.panBy(0, 80),
    "Shift+ArrowDown": () => camera.panBy(0, -80),
  }, life.signal);
  watchGestures(stage, camera, pageScrolls);
  stage.addEventListener("focusin", ({ target }) => {
    if (target !== stage && target.matches(":focus-visible")) camera.follow([target], true);
  });
  onResize(stage, () => aim(false));
  showLegend(false);
  load(picture, step);
  return { go: stepper.go, load, destroy, get step() { return stepper.step; } };
}

/** The saved page, and the frame in a notebook. */
export function fillWindow({ depth, pictures }) {
  const options = { keys: window, pageScrolls: window !== window.top, pictureAt: (wanted) => pictures[wanted] };
  mountPlayer(document.body, pictures[depth], options);
}
