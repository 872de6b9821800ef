// What `ag.play` shows in a notebook: sliders above a player. anywidget calls `render` for each view.
import { add } from "./dom.js";
import { addNumber } from "./number.js";
import { mountPlayer } from "./player.js";

export function render({ model, el }) {
  const root = add(el, "div", { class: "chalkgrad sliders" });
  // Jupyter takes the arrow keys for its own shortcuts, unless the very element in focus says no.
  root.addEventListener("focusin", ({ target }) => target.setAttribute("data-lm-suppress-shortcuts", "true"));
  const list = add(root, "div", { class: "inputs" });
  const problem = add(root, "p", { class: "wrong", role: "alert" });
  const host = add(root, "div", { class: "picture" });
  let picture = model.get("drawing");
  const player = mountPlayer(host, picture, { step: picture.still });

  const sliders = Object.keys(model.get("values")).map((name) => {
    const row = add(list, "div");
    add(row, "b", {}, name);
    const slider = addNumber(row, name, (value) => {
      model.set("values", { ...model.get("values"), [name]: value });
      model.save_changes();
    });
    return () => slider.show(model.get("values")[name]);
  });

  function showValues() {
    for (const show of sliders) show();
  }

  function showPicture() {
    const isAtTheEnd = player.step === picture.still;
    picture = model.get("drawing");
    player.load(picture, isAtTheEnd ? picture.still : player.step);
  }

  function showProblem() {
    problem.textContent = model.get("problem");
    host.classList.toggle("stale", Boolean(problem.textContent));
  }

  model.on("change:values", showValues);
  model.on("change:drawing", showPicture);
  model.on("change:problem", showProblem);
  showValues();
  showProblem();
  return player.destroy;
}
