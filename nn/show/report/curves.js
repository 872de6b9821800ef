// The loss, the accuracy and ‖δ‖ through the epochs.
import { mountChart } from "../../../autograd/show/web/chart.js";
import { add } from "../../../autograd/show/web/dom.js";
import { BLUE, INK, ORANGE } from "./paint.js";

// "training" and "validation" are the numbers beside the slider. What `fit` prints as it goes is another.
function scoreLines(data, kind) {
  const measured = (name) => data.frames.map((frame) => [frame.epoch, frame.scores[name]?.[kind] ?? null]);
  const validation = new Map([...(data.curves[`val_${kind}`] ?? []), ...measured("validation")]);
  const lines = [
    { name: "training", color: BLUE, points: measured("training") },
    { name: "validation", color: ORANGE, points: [...validation].sort(([a], [b]) => a - b) },
    { name: "mean of batches", color: BLUE, points: data.curves[kind] ?? [], dashed: true },
  ];
  return lines
    .map((line) => ({ ...line, points: line.points.filter(([, value]) => value !== null) }))
    .filter((line) => line.points.length);
}

const sizesOf = (data, size) => data.frames.map((frame) => [frame.epoch, size(frame)]).filter(([, value]) => value > 0);

function layerLines(data) {
  const names = data.frames[0].deltas.map(([name]) => name);
  return names.map((name, i) => ({
    name,
    color: `hsl(${290 - (190 * i) / (names.length - 1 || 1)} 60% 33%)`,
    points: sizesOf(data, (frame) => new Map(frame.deltas).get(name)),
    unlisted: names.length > 4 && i > 0 && i < names.length - 1,
  }));
}

/** Returns `draw(frame, followedNeuron)`. */
export function mountCurves(panel, data, onSeek) {
  const last = Math.max(data.frames.at(-1).epoch, data.curves.loss?.at(-1)?.[0] ?? 0);
  const charts = [];

  function addChart(name, heading, lines, axis) {
    const part = add(panel, "div", { class: name });
    add(part, "h2", {}, heading);
    charts.push(mountChart(part, { axis, onSeek }));
    charts.at(-1).draw(lines, last);
    return charts.at(-1);
  }

  const [accuracies, layers] = [scoreLines(data, "accuracy"), layerLines(data)];
  addChart("loss", "Loss", scoreLines(data, "loss"));
  if (accuracies.length) addChart("accuracy", "Right answers", accuracies, "share");
  const deltas = addChart("deltas", `‖δ‖ in each layer, for a batch of ${data.rows.length}`, layers, "log");
  const some = data.scored < data.size ? `${data.scored.toLocaleString("en")} of the` : "all";
  add(panel, "p", {}, `“Training” is scored after an epoch, on ${some} ${data.size.toLocaleString("en")} samples.
    “Mean of batches” is taken during it, while the weights change.`);

  let drawn = null;
  return (frame, neuron) => {
    if (neuron !== drawn) {
      const size = (each) => each.layers[neuron.layer].sizes[neuron.index];
      deltas.draw(neuron ? [...layers, { name: neuron.name, color: INK, dashed: true, points: sizesOf(data, size) }] : layers, last);
      drawn = neuron;
    }
    for (const chart of charts) chart.mark(frame.epoch);
  };
}
