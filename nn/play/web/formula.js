// The Formula tab: type a formula, and drag its inputs.
import { add, addButton } from "../../../autograd/show/web/dom.js";
import { PLAIN_TEXT, addNumber } from "../../../autograd/show/web/number.js";
import { addField, addSelect, afterAPause, oneAtATime } from "./controls.js";
import { mountPicture } from "./picture.js";

const RATES = [0.01, 0.03, 0.1, 0.3, 1, 3];
const REMEMBERED_INPUTS = 12; // beyond those in use, so that a name which is typed again has its value

const start = {
  text: "z = w*x + b; a = sigmoid(z); L = (a - y)^2",
  inputs: [
    { name: "w", value: 0.8, fixed: false },
    { name: "b", value: -0.4, fixed: false },
    { name: "x", value: 1.5, fixed: true },
    { name: "y", value: 1, fixed: true },
  ],
  rate: 0.3,
  worked: false,
  frame: -1,
};

function mount(panel, page) {
  const strip = add(panel, "div", { class: "strip" });
  const text = add(addField(strip, "Formula", "wide"), "input", { ...PLAIN_TEXT, name: "formula" });
  const worked = addButton(strip, "worked", "Worked solution", "In place of the picture", () => change({ worked: !state.worked }));
  const picture = mountPicture(panel, (frame) => keep({ frame }));
  const solution = add(panel, "pre", { class: "solution", tabindex: 0, hidden: "" });
  const aside = add(panel, "aside");
  add(aside, "h2", {}, "Inputs");
  const list = add(aside, "div", { class: "inputs" });
  const warning = add(aside, "p", { class: "warning wrong", role: "status" });
  add(aside, "h2", {}, "Gradient descent");
  add(aside, "p", {}, "Each input that learns moves by −rate × δ.");
  const descent = add(aside, "div", { class: "row" });
  const rate = addSelect(addField(descent, "Rate"), "rate", (chosen) => keep({ rate: Number(chosen) }));
  addButton(descent, "descend", "Take a step", "", oneAtATime(descend));
  const changes = add(aside, "p", { class: "changes", role: "status" });
  let [state, rows, guesses, isDragging] = [null, new Map(), {}, false];

  function keep(fields) {
    Object.assign(state, fields);
    page.save();
  }

  function change(fields) {
    keep(fields);
    changes.textContent = "";
    refresh();
  }

  const refresh = oneAtATime(async () => {
    const [asked, quick] = [state, isDragging];
    const reply = await page.ask({ ask: "formula", ...state, quick });
    if (asked !== state) return;
    panel.classList.toggle("stale", !reply);
    if (!reply) return;
    if (!quick) guesses = reply.picture.guesses; // in a drag the last ones stand in, so that the player's controls stay
    solution.textContent = reply.solution;
    warning.textContent = reply.warning;
    [worked.ariaPressed, picture.element.hidden, solution.hidden] = [state.worked, state.worked, !state.worked];
    picture.show({ ...reply.picture, guesses }, state.frame);
    showInputs(reply.inputs);
  });

  const settle = afterAPause(400, () => {
    isDragging = false;
    refresh();
  });

  function showInputs(inputs) {
    const names = inputs.map(({ name }) => name);
    if (String(names) !== String([...rows.keys()])) {
      list.replaceChildren();
      rows = new Map(names.map((name) => [name, addInput(name)]));
      const unused = state.inputs.filter(({ name }) => !names.includes(name)).slice(0, REMEMBERED_INPUTS);
      for (const each of unused) each.fixed = false; // in another formula, x need not be data
      keep({ inputs: [...inputs.map(({ name, value, fixed }) => inputOf(name) ?? { name, value, fixed }), ...unused] });
    }
    if (!someLearn()) for (const name of names) inputOf(name).fixed = false; // as Python has decided
    for (const each of inputs) rows.get(each.name)(inputOf(each.name).value, each);
  }

  const inputOf = (name) => state.inputs.find((each) => each.name === name);
  const someLearn = () => [...rows.keys()].some((name) => !inputOf(name).fixed);

  function addInput(name) {
    const row = add(list, "div", { class: "input" });
    add(row, "b", { title: name }, name);
    const number = addNumber(row, name, (value) => {
      inputOf(name).value = value;
      isDragging = true;
      settle();
      change({});
    });
    const shownDelta = add(row, "span", { class: "delta" });
    const label = add(row, "label");
    const learns = add(label, "input", { type: "checkbox", "aria-label": `${name} learns` });
    label.append("learns");
    learns.onchange = () => {
      inputOf(name).fixed = !learns.checked;
      if (someLearn()) return change({});
      [inputOf(name).fixed, learns.checked] = [false, true];
      page.say("One input at least has to learn, or nothing would have a δ.");
    };
    return (value, { fixed, delta }) => {
      shownDelta.textContent = fixed ? "" : `δ ${delta}`;
      number.show(value);
      learns.checked = !fixed;
    };
  }

  async function descend() {
    const reply = await page.ask({ ask: "formula descent", ...state });
    if (!reply) return;
    for (const [name, value] of Object.entries(reply.moved)) Object.assign(inputOf(name) ?? {}, { value });
    change({});
    changes.textContent = reply.changes.join("\n");
  }

  text.oninput = () => {
    isDragging = false;
    page.dismiss();
    change({ text: text.value, frame: -1 });
  };

  function show(next) {
    [state, rows] = [next, new Map()];
    state.inputs = state.inputs.filter((each) => typeof each?.name === "string" && Number.isFinite(each.value));
    text.value = state.text;
    rate.show(state.rate, RATES);
    change({});
  }

  const program = async () => (await page.ask({ ask: "formula program", ...state }))?.program;
  return { show, program, picture: picture.svg };
}

export const formulaTab = { name: "formula", title: "Formula", start, mount };
