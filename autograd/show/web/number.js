// A box and a slider for one number.
import { readAnswer } from "./answers.js";
import { add } from "./dom.js";

export const PLAIN_TEXT = { type: "text", autocomplete: "off", autocapitalize: "off", spellcheck: "false" };

/** A number to type or to drag. Calls `change(value)`, and returns `{ box, show(value) }`. */
export function addNumber(parent, name, change) {
  const box = add(parent, "input", { ...PLAIN_TEXT, class: "number", "aria-label": name });
  const slider = add(parent, "input", { type: "range", "aria-label": `Drag ${name}` });
  let now = 0;

  function moveSlider() {
    if (Number(slider.value) === now && slider.max) return;
    const reach = Math.abs(now) <= 3 ? 3 : 10 ** Math.ceil(Math.log10(1.01 * Math.abs(now)));
    Object.assign(slider, { min: -reach, max: reach, step: reach === 3 ? 0.05 : reach / 100 }).value = now;
  }

  function write() {
    box.value = Number(now.toPrecision(4));
    box.ariaInvalid = false;
  }

  function show(value) {
    if (value === now && box.value) return;
    now = value;
    if (document.activeElement !== box) write();
    moveSlider();
  }

  box.oninput = () => {
    const { values = [] } = readAnswer(box.value);
    box.ariaInvalid = values.length !== 1;
    if (values.length !== 1) return;
    now = values[0];
    moveSlider();
    change(now);
  };
  box.onblur = () => box.ariaInvalid === "true" && write();
  slider.oninput = () => {
    now = Number(slider.value);
    write();
    change(now);
  };
  return { box, show };
}
