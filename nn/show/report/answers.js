// What the model says: a plane, a curve or a few samples, with each sample's own δ.
import { add, clamp, scale, short } from "../../../autograd/show/web/dom.js";
import { BLUE, INK, ORANGE, SLATE, bitmap, bytes, drawnSize, peak, signColor, signedBitmap, signedShares } from "./paint.js";
import { addSample } from "./samples.js";
import { addAxes } from "./table.js";

/** Returns `draw(frame, neuron)`. `neuron` is `{ layer, index }`, or null for the whole model. */
export function mountAnswers(panel, data) {
  const body = add(panel, "div");
  const names = add(panel, "div", { class: "classes" });
  if (data.kind !== "samples" && data.classes) addClassNames(names, data);
  if (data.table && data.kind !== "samples") addAxes(panel, data);
  const note = add(panel, "p");
  const drawKind = { plane: drawPlane, curve: drawCurve, samples: drawSamples }[data.kind];
  return (frame, neuron) => {
    body.replaceChildren();
    names.style.visibility = neuron ? "hidden" : "visible"; // the colours are then signs, not classes
    note.textContent = drawKind(body, data, frame, neuron ? deltasAt(neuron, data, frame) : deltasAtOutput(data, frame));
  };
}

const classColor = (data, k) => data.colors[k % data.colors.length];

function addClassNames(names, data) {
  for (const k of [...new Set(data.targets)].sort((a, b) => a - b)) {
    add(names, "span", { style: `color:${classColor(data, k)}` }, `● ${data.names[k] ?? `class ${k}`}`);
  }
}

// Each sample's δ, and the largest of the whole run, so that one scale serves every moment.

function deltasAtOutput(data, frame) {
  return { values: frame.errors, largest: peak(data.frames.map((each) => peak(each.errors))) };
}

function deltasAt({ layer, index }, data, frame) {
  const { deltas, peaks, tiles } = frame.layers[layer];
  const values = signedShares(deltas[index]).map((share) => share * peaks[index]);
  return { values, largest: peak(data.frames.map((each) => each.layers[layer].peaks[index])), tile: tiles[index] };
}

const largestNow = ({ values, largest }) => `The largest is ${short(peak(values))} now, and ${short(largest)} in the whole run.`;

function drawPoints(svg, data, frame, places, deltas) {
  const radius = places.length < 20 ? 8 : 3;
  const halos = add(svg, "g", { fill: SLATE, opacity: 0.25 });
  places.forEach((at, i) => {
    add(halos, "circle", { ...at, r: radius + (8 + radius) * drawnSize(deltas.values[i], deltas.largest) });
    const isWrong = data.classes && frame.said[i] !== data.targets[i];
    const fill = data.classes ? classColor(data, data.targets[i]) : ORANGE;
    const edge = isWrong ? { class: "wrong", stroke: INK, "stroke-width": 1.6 } : { stroke: "#fff", "stroke-width": 0.6 };
    add(svg, "circle", { ...at, ...edge, r: radius, fill });
  });
  add(svg, "circle", { ...places[frame.sample], r: radius + 5, fill: "none", stroke: INK, "stroke-width": 1.5 });
  return `${data.classes ? "An outlined point is answered wrongly. " : ""}A halo grows with a point's own δ at the output:
    those points do the teaching, and the ringed one does most. ${largestNow(deltas)}`;
}

function drawPlane(body, data, frame, deltas) {
  const svg = add(body, "svg", { viewBox: "0 0 400 400", role: "img", "aria-label": "The decision boundary" });
  const [x, y] = [scale(...data.bounds.slice(0, 2), 0, 400), scale(...data.bounds.slice(2), 400, 0)];
  const places = data.points.map(([a, b]) => ({ cx: x(a), cy: y(b) }));
  if (!deltas.tile) {
    const sure = bytes(frame.sure);
    const regions = bytes(frame.winner).map((k, i) => [classColor(data, k), 0.04 + (0.36 * sure[i]) / 255]);
    add(svg, "image", { width: 400, height: 400, href: bitmap(regions, true) });
    return drawPoints(svg, data, frame, places, deltas);
  }
  add(svg, "image", { width: 400, height: 400, href: signedBitmap(deltas.tile, true, 0.35) });
  deltas.values.forEach((delta, i) => {
    const r = (places.length < 20 ? 8 : 3) * (0.4 + 2.6 * drawnSize(delta, deltas.largest));
    add(svg, "circle", { ...places[i], class: "push", r, fill: signColor(delta), stroke: "#fff", "stroke-width": 0.6 });
  });
  return `Behind, this neuron's output. A dot is a point's own δ = ∂L/∂z at this neuron:
    blue pulls z down there, and orange pulls it up. ${largestNow(deltas)}`;
}

function drawCurve(body, data, frame, deltas) {
  const svg = add(body, "svg", { viewBox: "0 0 400 300", role: "img", "aria-label": "The fitted curve" });
  const x = scale(data.across[0], data.across.at(-1), 15, 385);
  const y = scale(Math.min(...data.targets), Math.max(...data.targets), 270, 30);
  const places = data.points.map((a, i) => ({ cx: x(a), cy: y(data.targets[i]) }));
  const note = drawPoints(svg, data, frame, places, deltas);
  const points = frame.line.map((b, i) => `${x(data.across[i])},${clamp(y(b), 2, 298)}`).join(" ");
  add(svg, "polyline", { points, fill: "none", stroke: BLUE, "stroke-width": 2.5 });
  const isOff = frame.line.some((b) => y(b) < 0 || y(b) > 300);
  return `The model's curve${isOff ? ", which runs along the edge where it is off the scale" : ""}. ${note}`;
}

function drawSamples(body, data, frame, deltas) {
  const all = deltas.values.map((_, i) => i);
  const count = Math.min(12, all.length);
  const byTarget = all.toSorted((i, j) => data.targets[i] - data.targets[j]);
  const bySize = all.toSorted((i, j) => Math.abs(deltas.values[j]) - Math.abs(deltas.values[i]));
  const rows = {
    "The same samples at every moment": all.slice(0, count).map((i) => byTarget[Math.floor(((i + 0.5) * all.length) / count)]),
    [`The largest δ, of ${all.length} samples`]: bySize.slice(0, count),
  };
  for (const [heading, samples] of Object.entries(rows)) {
    add(body, "h3", {}, heading);
    const list = add(body, "div", { class: "samples" });
    for (const i of samples) {
      const cell = addSample(list, data, { row: data.rows[i], image: data.images[i], said: frame.said[i], target: data.targets[i] });
      const color = deltas.tile ? signColor(deltas.values[i]) : SLATE;
      const style = `width:${100 * drawnSize(deltas.values[i], deltas.largest)}%;background:${color}`;
      add(cell.insertBefore(add(cell, "div", { class: "track" }), cell.children[1]), "div", { class: "push", style });
    }
  }
  const where = deltas.tile ? "at this neuron: blue takes that image away from its weights, and orange adds it" : "at the output";
  return `A bar is a training sample's own δ ${where}. ${largestNow(deltas)}`;
}
