// The Formula tab: type a formula, and drag its inputs.
import { add } from "../../../autograd/show/web/dom.js";
import { PLAIN_TEXT, addNumber, oneAtATime } from "./controls.js";
import { mountPicture } from "./picture.js";

const start = {
  text: "z = w*x + b; a = sigmoid(z); L = (a - y)^2",
  inputs: [
    { name: "w", value: 0.8, fixed: false },
    { name: "b", value: -0.4, fixed: false },
    { name: "x", value: 1.5, fixed: true },
    { name: "y", value: 1, fixed: true },
  ],
  frame: -1,
};

function mount(panel, page) {
  const strip = add(panel, "div", { class: "strip" });
  const text = add(add(strip, "label", { class: "wide" }, "Formula"), "input", { ...PLAIN_TEXT, class: "text" });
  const picture = mountPicture(panel, (frame) => change({ frame }));
  const list = add(add(panel, "aside"), "div", { class: "inputs" });
  let [state, names] = [null, ""];

  function change(fields) {
    Object.assign(state, fields);
    page.save();
  }

  const refresh = oneAtATime(async () => {
    const reply = await page.ask({ ask: "formula", ...state });
    if (!reply) return;
    picture.show(reply.picture, state.frame);
    if (names === String(reply.inputs.map(({ name }) => name))) return;
    names = String(reply.inputs.map(({ name }) => name));
    change({ inputs: reply.inputs });
    list.replaceChildren();
    for (const input of state.inputs) {
      const row = add(list, "div", {}, input.name);
      addNumber(row, input.name, (value) => {
        input.value = value;
        refresh();
      }).show(input.value);
    }
  });

  text.oninput = () => {
    change({ text: text.value });
    refresh();
  };

  function show(next) {
    [state, names] = [next, ""];
    text.value = state.text;
    refresh();
  }

  return { show, picture: picture.svg };
}

export const formulaTab = { name: "formula", title: "Formula", start, mount };
