// Samples in a row of cells, and the panel of the model's mistakes.
import { add, short } from "../../../autograd/show/web/dom.js";
import { bitmap, bytes } from "./paint.js";
import { inUnits } from "./table.js";

export function nameOf(data, answer) {
  if (data.classes) return data.names[answer] ?? String(answer);
  return data.table?.deviation ? inUnits(data.table, answer) : short(answer);
}

/** One cell: the sample's image or else its row in the data, and the answer. */
export function addSample(list, data, { row, image, said, target }) {
  const isWrong = data.classes && said !== target;
  const cell = add(list, "div", { class: isWrong ? "wrong" : "", title: `row ${row}` });
  if (image) add(cell, "img", { alt: `row ${row}`, src: bitmap(bytes(image).map((ink) => ["#000", ink / 255]), false) });
  else add(cell, "div", { class: "row" }, `row ${row}`);
  let words = nameOf(data, said);
  if (isWrong || !data.classes) words += `, not ${nameOf(data, target)}`;
  add(cell, "div", {}, words);
  return cell;
}

/** Returns `draw(frame)`. */
export function mountMistakes(panel, data) {
  const list = add(panel, "div", { class: "samples" });
  const note = add(panel, "p");
  const heldOut = data.table ? "held-out" : "validation";
  const samples = `${data.frames[0].scores.validation ? heldOut : "training"} ${data.table ? "rows" : "samples"}`;

  function describe({ wrong, of, pairs }) {
    if (!data.classes) return `The ${samples} whose answers are furthest from their ${data.table?.target ?? "targets"}.`;
    const total = of.toLocaleString("en");
    if (!wrong) return `All ${total} ${samples} are right.`;
    const habits = pairs.map(([[target, said], n]) => `${nameOf(data, target)} taken for ${nameOf(data, said)} (${n}×)`);
    return `Wrong on ${wrong.toLocaleString("en")} of ${total} ${samples}, with the surest mistakes first.
      Most often: ${habits.join(", ")}.`;
  }

  return ({ mistakes }) => {
    list.replaceChildren();
    for (const [row, said, target] of mistakes.worst) {
      addSample(list, data, { row, said, target, image: data.mistakeImages[row] });
    }
    note.textContent = describe(mistakes);
  };
}
