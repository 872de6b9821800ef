// For a model of a table: its names and units, and what was done with its columns.
import { add } from "../../../autograd/show/web/dom.js";

const MOST_NAMES = 40;

/** A standardised answer in the target's own units, with the decimals that `chalkgrad predict` gives. */
export function inUnits({ mean, deviation, unit }, answer) {
  const decimals = Math.min(20, Math.max(0, 2 - Math.floor(Math.log10(deviation))));
  return `${Number((mean + deviation * answer).toFixed(decimals))}\u00a0${unit}`.trim().replace("-", "−");
}

/** Which column runs along which side of the plane or the curve. */
export function addAxes(panel, { kind, table }) {
  const [across, up] = kind === "plane" ? table.inputs : [table.inputs[0], table.target];
  add(panel, "div", { class: "axes" }, `→ ${across} · ↑ ${up}`);
}

/** The summary, and a key to the names in the backward pass. */
export function mountTable(panel, { table, names }) {
  add(panel, "pre", { tabindex: 0 }, table.summary);
  const outputs = names.length ? key(names, (k) => `class${k}`) : `${table.target}, standardised`;
  add(panel, "p", {}, `The network's inputs: ${key(table.inputs, (i) => `x${i + 1}`)}.`);
  add(panel, "p", {}, `It answers with ${outputs}. Rows have the numbers that they have in the file.`);
}

function key(names, symbolOf) {
  const more = names.length > MOST_NAMES ? [`and ${names.length - MOST_NAMES} more`] : [];
  return [...names.slice(0, MOST_NAMES).map((name, i) => `${symbolOf(i)} = ${name}`), ...more].join(", ");
}
