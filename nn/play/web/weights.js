// Changing one weight by hand: choose it from a menu, or click its row on a card.
import { add } from "../../../autograd/show/web/dom.js";
import { addNumber } from "../../../autograd/show/web/number.js";
import { addField, addSelect } from "./controls.js";

/** Calls `edit(place, value)`, and before that `pause()`. Returns `{ show(weights) }`, for those that are on cards. */
export function mountWeights(aside, picture, { edit, pause, isBeingMoved }) {
  const root = add(aside, "div", { class: "row weight", hidden: "" });
  const select = addSelect(addField(root, "Change a weight"), "weight", choose);
  const number = addNumber(root, "Its value", (value) => edit(chosen.place, value));
  let [weights, chosen] = [[], null];
  const rowOf = ({ row }) => picture.querySelector(`[data-key="${row}"]`);

  function choose(name) {
    const isAnother = name !== chosen?.name;
    chosen = weights.find((weight) => weight.name === name) ?? weights[0];
    select.show(chosen.name, weights.map((weight) => weight.name));
    if (isAnother || !isBeingMoved()) number.show(chosen.value); // or a late reply would pull the slider back
    for (const weight of weights) rowOf(weight)?.classList.toggle("chosen", weight === chosen);
  }

  function show(next) {
    weights = next;
    root.hidden = !weights.length;
    if (root.hidden) return;
    choose(chosen?.name);
    for (const weight of weights) {
      rowOf(weight)?.classList.add("editable");
      rowOf(weight)?.addEventListener("click", () => {
        number.box.blur();
        choose(weight.name);
        number.box.focus();
        number.box.select();
      });
    }
  }

  root.addEventListener("focusin", pause);
  return { show };
}
