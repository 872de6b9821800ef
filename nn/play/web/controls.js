// Controls that the tabs share.
import { add } from "../../../autograd/show/web/dom.js";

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
