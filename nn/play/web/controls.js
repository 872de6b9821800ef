// Controls that the tabs share.
import { readAnswer } from "../../../autograd/show/web/answers.js";
import { add } from "../../../autograd/show/web/dom.js";

export const PLAIN_TEXT = { type: "text", autocomplete: "off", autocapitalize: "off", spellcheck: "false" };

/** Returns a function that runs `work`, never twice at once. Calls made meanwhile become one more run. */
export function oneAtATime(work) {
  let [isBusy, isWanted] = [false, false];
  return async () => {
    isWanted = true;
    if (isBusy) return;
    isBusy = true;
    try {
      while (isWanted) {
        isWanted = false;
        await work();
      }
    } finally {
      isBusy = false;
    }
  };
}

/** Returns a function that runs `work` once it has not been called for that many ms. */
export function afterAPause(pause, work) {
  let timer = null;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(work, pause);
  };
}

/** Adds a label, and returns it, for a control to go under its words. */
export const addField = (parent, title, name = "") => add(parent, "label", { class: `field ${name}` }, title);

/** A menu that calls `change(text)`. Returns `{ element, show(value, choices) }`. A choice is a value, or [value, words]. */
export function addSelect(parent, name, change) {
  const element = add(parent, "select", { name });
  element.onchange = () => change(element.value);
  let listed = "";

  function show(value, choices) {
    const pairs = choices.map((choice) => (Array.isArray(choice) ? choice : [choice, choice]));
    if (!pairs.some(([each]) => each === value)) pairs.push([value, String(value).slice(0, 20)]); // from a link
    if (listed !== JSON.stringify(pairs)) element.replaceChildren(...pairs.map(([each, words]) => new Option(words, each)));
    listed = JSON.stringify(pairs);
    if (element.value !== String(value)) element.value = value;
  }

  return { element, show };
}

/** A box for a whole number from `min` up. It calls `change(number)`. */
export function addWhole(parent, name, min, change) {
  const box = add(parent, "input", { type: "number", name, min, max: 1_000_000, required: "" });
  box.oninput = () => box.validity.valid && change(box.valueAsNumber);
  return box;
}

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
