// The neurons, each with its view of the plane or the image that it looks for.
// They are made once and then repainted, so that the focus and a click outlast a change of moment.
import { add, asButton, onResize, scale, set, short } from "../../../autograd/show/web/dom.js";
import { SLATE, drawnSize, peak, signColor, signedBitmap, signedShares } from "./paint.js";

/** A neuron is `{ layer, index, name }`. Returns `draw(frame, shownNeuron, followedNeuron)`. */
export function mountNetwork(panel, data, { onPoint, onFollow }) {
  const isPlane = data.kind === "plane";
  const shape = data.frames[0].layers;
  const choice = add(add(panel, "label", isPlane ? {} : { hidden: "" }, "Lines show "), "select");
  add(choice, "option", { value: "deltas" }, "the δ passed back");
  add(choice, "option", { value: "weights" }, "the weights");
  const svg = add(panel, "svg");
  const [links, labels] = [add(svg, "g"), add(svg, "g")];
  const [reading, note] = [add(panel, "p", { class: "reading" }), add(panel, "p")];
  const neurons = shape.flatMap((each, layer) => each.tiles.map((_, index) => addNeuron(layer, index)));
  const largestSize = peak(data.frames.flatMap((frame) => frame.layers.flatMap((layer) => layer.sizes)));
  const widest = (backward) => peak(data.frames.flatMap((frame) => linksOf(frame, backward).map((link) => link.amount)));
  const [widestWeight, widestDelta] = isPlane ? [widest(false), widest(true)] : [];
  let [frame, shown, followed] = [data.frames[0], null, null];

  function addNeuron(layer, index) {
    const group = add(svg, "g", { class: "neuron" });
    const [outline, image] = [add(group, "rect", { class: "frame" }), add(group, "image")];
    const [track, bar] = [add(group, "rect", { fill: "#e1e5ec" }), add(group, "rect", { class: "size", fill: SLATE })];
    const name = `neuron ${index + 1} of ${isPlane && layer === shape.length - 1 ? "the output" : `hidden layer ${layer + 1}`}`;
    const neuron = { layer, index, name, group, outline, image, track, bar };
    asButton(group, `Follow ${name}`, () => onFollow(neuron));
    group.onpointerenter = () => onPoint(neuron);
    group.onpointerleave = () => onPoint(null);
    return neuron;
  }

  function paintNeuron({ layer, index, outline, image, track, bar }, x, y, side) {
    const { tiles, sizes } = frame.layers[layer];
    const box = { x, y, width: side, height: side };
    const below = { ...box, y: y + side + 1.5, height: Math.min(side / 7, 6) };
    set(outline, box);
    set(image, { ...box, href: signedBitmap(tiles[index], isPlane, isPlane ? 0.8 : 1) });
    set(track, below);
    set(bar, { ...below, width: side * drawnSize(sizes[index], largestSize) });
  }

  function paintPatterns(width) {
    const pitch = width / 6;
    set(svg, { height: (pitch + 4) * Math.ceil(neurons.length / 6) });
    for (const [j, neuron] of neurons.entries()) {
      paintNeuron(neuron, 4 + pitch * (j % 6), 4 + (pitch + 4) * Math.floor(j / 6), pitch - 8);
    }
    const which = shape[0].more ? `${neurons.length} of the ${neurons.length + shape[0].more}` : "the";
    return `The weights of ${which} neurons in the first layer, as images: ink on blue excites a neuron, and ink on orange calms it.`;
  }

  function paintNetwork(width) {
    const backward = choice.value === "deltas";
    const counts = [2, ...shape.map((layer) => layer.tiles.length)];
    const pitch = Math.min(80, Math.max(24, 330 / Math.max(...counts)), (0.55 * width) / shape.length);
    const [side, height] = [0.76 * pitch, pitch * Math.max(...counts) + 36];
    const x = scale(0, shape.length, 22, width - side - 16);
    const y = (k, j) => height / 2 + (j - (counts[k] - 1) / 2) * pitch;
    set(svg, { height });
    links.replaceChildren();
    labels.replaceChildren();
    for (const { k, j, i, amount } of linksOf(frame, backward)) {
      const size = backward ? drawnSize(amount, widestDelta) : Math.abs(amount) / (widestWeight || 1);
      const link = addLink(links, [x(k) + (k ? side : 0), y(k, i)], [x(k + 1), y(k + 1, j)], amount, size, backward);
      link.dataset.ends = `${k - 1},${i} ${k},${j}`;
    }
    for (const [j, name] of ["x₁", "x₂"].entries()) add(labels, "text", { x: 2, y: y(0, j) + 4 }, name);
    shape.forEach(({ activation, more }, k) => {
      const centred = { x: x(k + 1) + side / 2, "text-anchor": "middle" };
      if (7.5 * activation.length < x(1) - x(0)) add(labels, "text", { ...centred, y: 12 }, activation);
      if (more) add(labels, "text", { ...centred, y: height - 4 }, `+${more}`);
    });
    for (const neuron of neurons) paintNeuron(neuron, x(neuron.layer + 1), y(neuron.layer + 1, neuron.index) - side / 2, side);
    const line = backward ? "weight × ‖δ‖, and is blue if the ringed point sends a positive δ along it" : "its weight, and is blue if that is positive";
    return `A tile is one neuron's output across the plane. A line grows with ${line}.`;
  }

  function paint() {
    const about = (isPlane ? paintNetwork : paintPatterns)(reading.clientWidth || 400);
    note.textContent = `${about} A bar grows with the root of the neuron's ‖δ‖, on one scale for the whole run.`;
    mark();
  }

  function mark() {
    for (const neuron of neurons) {
      neuron.group.classList.toggle("chosen", neuron === shown);
      set(neuron.group, { "aria-pressed": neuron === followed });
    }
    for (const link of links.children) {
      const isConcerned = shown !== null && link.dataset.ends.split(" ").includes(`${shown.layer},${shown.index}`);
      link.classList.toggle("chosen", isConcerned);
      link.classList.toggle("aside", shown !== null && !isConcerned);
    }
    reading.textContent = shown
      ? `‖δ‖ of ${shown.name}: ${short(frame.layers[shown.layer].sizes[shown.index])}`
      : "Choose a neuron to follow it through time.";
  }

  choice.onchange = paint;
  onResize(reading, paint);
  return (newFrame, newShown, newFollowed) => {
    const isNew = newFrame !== frame || !note.textContent;
    [frame, shown, followed] = [newFrame, newShown, newFollowed];
    if (isNew) paint();
    else mark();
  };
}

// For layer k, neuron j and input i: the weight, or the δ passed back. None goes to the inputs or to frozen layers.
function linksOf({ layers, sample }, backward) {
  return layers.flatMap((layer, k) => layer.weights.flatMap((row, j) => {
    const sign = signedShares(layer.deltas[j])[sample] < 0 ? -1 : 1;
    const delta = layers[k - 1]?.reached ? sign * layer.sizes[j] : 0;
    return row.map((weight, i) => ({ k, j, i, amount: backward ? weight * delta : weight }));
  }));
}

// `from` is the lower layer's end. A δ goes to it, and a number that is weighted comes from it.
function addLink(parent, from, to, amount, size, backward) {
  const color = signColor(amount);
  const link = add(parent, "g", { class: "link", opacity: 0.25 + 0.75 * size });
  const dashes = amount === 0 ? { "stroke-dasharray": "4 3", "stroke-width": 1 } : {};
  add(link, "path", { d: `M${from}L${to}`, stroke: color, "stroke-width": 0.6 + 3.5 * size, ...dashes });
  if (size >= 0.25) {
    const [dx, dy] = [to[0] - from[0], to[1] - from[1]];
    const turn = (Math.atan2(dy, dx) * 180) / Math.PI + (backward ? 180 : 0);
    const transform = `translate(${from[0] + 0.3 * dx},${from[1] + 0.3 * dy}) rotate(${turn}) scale(${0.6 + 0.7 * size})`;
    add(link, "path", { d: "M7,0L-4,5L-4,-5Z", fill: color, transform });
  }
  return link;
}
