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

/** A number to type or to drag. Calls `change(value)`, and returns `{ show(value) }`. */
export function addNumber(parent, name, change) {
  const box = add(parent, "input", { ...PLAIN_TEXT, class: "number", "aria-label": name });
  const slider = add(parent, "input", { type: "range", "aria-label": `Drag ${name}` });
  const typed = () => readAnswer(box.value).values;

  function show(value) {
    if (typed()?.[0] !== value && document.activeElement !== box) box.value = Number(value.toPrecision(6));
    if (Number(slider.value) === value && slider.max) return;
    const reach = Math.abs(value) <= 3 ? 3 : 10 ** Math.ceil(Math.log10(1.01 * Math.abs(value)));
    Object.assign(slider, { min: -reach, max: reach, step: reach === 3 ? 0.05 : reach / 100 }).value = value;
  }

  box.oninput = () => {
    box.ariaInvalid = typed()?.length !== 1;
    if (typed()?.length !== 1) return;
    show(typed()[0]);
    change(typed()[0]);
  };
  slider.oninput = () => {
    box.value = slider.value;
    box.ariaInvalid = false;
    change(Number(slider.value));
  };
  return { show };
}
