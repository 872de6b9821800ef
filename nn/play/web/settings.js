// The Network tab's strip of settings.
import { add, addButton } from "../../../autograd/show/web/dom.js";
import { PLAIN_TEXT } from "../../../autograd/show/web/number.js";
import { addField, addSelect, addWhole } from "./controls.js";
import { mountOwnFile } from "./own-file.js";

const RATES = [0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30];
const BATCHES = [1, 2, 4, 10, 32, 100, [0, "all"]];
const FOR_DIGITS = 16; // neurons: the few that fit on cards cannot tell ten digits apart

/** Calls `change(fields)`, or `changeRate(rate)`. Returns `{ show(settings, rate), showData(fixed) }`. */
export function mountSettings(strip, page, change, changeRate) {
  const selects = {};
  const addChoice = (name, title, onChange = (chosen) => change({ [name]: chosen })) => {
    selects[name] = addSelect(addField(strip, title), name, onChange);
  };

  addChoice("data", "Data", chooseData);
  const layers = add(strip, "div", { class: "row layers" });
  const hidden = add(addField(layers, "Hidden layers"), "input", { ...PLAIN_TEXT, name: "hidden", placeholder: "none" });
  hidden.title = "The neurons in each hidden layer, as in 4 4 2";
  addButton(layers, "fewer", "−", "Take a layer away", () => setHidden(sizes().slice(0, -1))).ariaLabel = "Take a layer away";
  addButton(layers, "more", "+", "Add a layer", () => setHidden([...sizes(), sizes().at(-1) ?? 3])).ariaLabel = "Add a layer";
  addChoice("activation", "Activation");
  addChoice("start", "Start");
  const seed = addWhole(addField(strip, "Seed"), "seed", 0, (chosen) => change({ seed: chosen }));
  addChoice("loss", "Loss");
  addChoice("optimizer", "Optimizer");
  addChoice("rate", "Rate", (chosen) => changeRate(Number(chosen)));
  addChoice("batch", "Batch", (chosen) => change({ batch: Number(chosen) }));
  const ownFile = mountOwnFile(strip, page, change);
  let [menus, shown, shownRate] = [null, null, null];

  const sizes = () => (hidden.value.match(/[^\s,;]+/g) ?? []).map((word) => (/^\d+$/.test(word) ? Number(word) : word));
  hidden.oninput = () => change({ hidden: sizes() });

  function setHidden(next) {
    hidden.value = next.join(" ");
    change({ hidden: next });
  }

  function chooseData(data) {
    if (data === menus.digits && sizes().length === 1 && sizes()[0] < 10) setHidden([FOR_DIGITS]);
    else if (shown.data === menus.digits && String(sizes()) === String(FOR_DIGITS)) setHidden([3]);
    change({ data });
  }

  async function show(settings, rate) {
    if (settings === shown && rate === shownRate && menus) return;
    menus ??= await page.ask({ ask: "network choices" });
    [shown, shownRate] = [settings, rate];
    const offered = { ...menus?.choices, rate: RATES, batch: BATCHES };
    for (const [name, select] of Object.entries(selects)) select.show(name === "rate" ? rate : settings[name], offered[name] ?? []);
    if (String(sizes()) !== String(settings.hidden) && document.activeElement !== hidden) hidden.value = settings.hidden.join(" ");
    if (document.activeElement !== seed) seed.value = settings.seed;
    await ownFile.show(settings, settings.data === menus?.ownFile);
  }

  /** Not every loss suits every kind of data. */
  function showData({ loss, losses }) {
    selects.loss.show(loss, losses);
  }

  return { show, showData };
}
