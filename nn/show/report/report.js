// Draws one moment of training. Everything on the page follows the slider.
"use strict";
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const [ORANGE, BLUE] = data.colors;
const SLATE = "#4f5d75";
let frame = null;

// Small tools.

function add(parent, tag, attributes = {}, text = "") {
  const namespace = tag === "svg" ? "http://www.w3.org/2000/svg" : parent.namespaceURI;
  const element = parent.appendChild(document.createElementNS(namespace, tag));
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return element;
}

const bytes = (text) => Array.from(atob(text), (letter) => letter.charCodeAt(0));
const short = (x) => String(Number(x.toPrecision(3)));
const peak = (xs) => Math.max(...xs.map(Math.abs)) || 1;
const scale = (low, high, from, to) => (x) => from + ((x - low) / (high - low || 1)) * (to - from);

// A square picture from one [colour, strength] a pixel. A plane's rows come from the bottom up.
function bitmap(pixels, upward = true) {
  const side = Math.sqrt(pixels.length);
  const canvas = Object.assign(document.createElement("canvas"), { width: side, height: side });
  const pen = canvas.getContext("2d");
  pixels.forEach(([fillStyle, globalAlpha], i) => {
    const row = Math.floor(i / side);
    Object.assign(pen, { fillStyle, globalAlpha }).fillRect(i % side, upward ? side - 1 - row : row, 1, 1);
  });
  return canvas.toDataURL();
}

const signed = (byte) => [byte > 127 ? BLUE : ORANGE, Math.abs(byte - 127.5) / 127.5];

// What the model says: a plane, a curve, or a few samples.

function drawPlane(neuron) {
  const svg = add(byId("answers"), "svg", { viewBox: "0 0 400 400" });
  const sure = bytes(frame.sure);
  const regions = bytes(frame.winner).map((k, i) => [data.colors[k], 0.04 + (0.36 * sure[i]) / 255]);
  const tile = neuron && bytes(neuron.tile).map(signed).map(([color, x]) => [color, 0.35 * x]);
  add(svg, "image", { width: 400, height: 400, href: bitmap(tile ?? regions) });
  const [x, y] = [scale(...data.bounds.slice(0, 2), 0, 400), scale(...data.bounds.slice(2), 400, 0)];
  const pushes = neuron && bytes(neuron.deltas).map(signed);
  const largest = peak(data.frames.flatMap((each) => peak(each.errors)));
  const radius = data.points.length < 20 ? 7 : 2.6;
  data.points.forEach(([a, b], i) => {
    const [color, size] = pushes?.[i] ?? [SLATE, frame.errors[i] / largest];
    const at = { cx: x(a), cy: y(b) };
    add(svg, "circle", { ...at, r: radius * (1 + 3 * Math.sqrt(size)), fill: color, opacity: neuron ? 0.5 : 0.25 });
    add(svg, "circle", { ...at, r: radius, fill: data.colors[data.targets[i] % 10], stroke: "#fff", "stroke-width": 0.6 });
  });
  return neuron
    ? "One neuron's output, and its δ = ∂L/∂z at each point: blue wants its z lower, orange wants it higher."
    : "The halo around a point is the size of the δ that it sends back: those points are doing the teaching.";
}

function drawCurve() {
  const svg = add(byId("answers"), "svg", { viewBox: "0 0 400 400" });
  const x = scale(data.across[0], data.across.at(-1), 15, 385);
  const y = scale(Math.min(...data.targets), Math.max(...data.targets), 360, 40);
  const largest = peak(data.frames.flatMap((each) => peak(each.errors)));
  data.points.forEach((a, i) => {
    const at = { cx: x(a), cy: y(data.targets[i]) };
    add(svg, "circle", { ...at, r: 3 + 9 * Math.sqrt(frame.errors[i] / largest), fill: SLATE, opacity: 0.25 });
    add(svg, "circle", { ...at, r: 2.6, fill: ORANGE });
  });
  const points = frame.line.map((b, i) => `${x(data.across[i])},${y(b)}`).join(" ");
  add(svg, "polyline", { points, fill: "none", stroke: BLUE, "stroke-width": 2.5 });
  return "The model's curve. The halo around a point is the size of the δ that it sends back.";
}

function drawSamples() {
  const list = add(byId("answers"), "div", { id: "samples" });
  const largest = peak(data.frames.flatMap((each) => peak(each.errors)));
  frame.said.forEach((said, i) => {
    const wrong = data.classes && said !== data.targets[i];
    const cell = add(list, "div", { class: wrong ? "wrong" : "" });
    const pixels = data.images && bytes(data.images[i]).map((ink) => ["#000", ink / 255]);
    if (pixels) add(cell, "img", { alt: `sample ${i}`, src: bitmap(pixels, false) });
    const truth = data.classes ? (wrong ? `, not ${data.targets[i]}` : "") : ` for ${short(data.targets[i])}`;
    add(cell, "div", {}, short(said) + truth);
    add(cell, "div", { class: "bar", style: `width:${(100 * frame.errors[i]) / largest}%` });
  });
  return `Answers for some ${data.scored} samples. The bar under each is the size of the δ that it sends back.`;
}

function drawAnswers(neuron = null) {
  byId("answers").replaceChildren();
  const draw = { plane: drawPlane, curve: drawCurve, samples: drawSamples }[data.kind];
  byId("answers-note").textContent = draw(neuron);
}

// The neurons, each with its own view of the plane.

function drawNetwork(layers) {
  const svg = byId("network");
  const counts = [2, ...layers.map((layer) => layer.tiles.length)];
  const pitch = Math.min(96, 500 / Math.max(...counts));
  const [side, width, height] = [pitch * 0.76, 520, pitch * Math.max(...counts) + 20];
  const x = scale(0, layers.length, 24, width - side - 4);
  const y = (k, j) => (height - 20) / 2 + (j - (counts[k] - 1) / 2) * pitch;
  const carried = layers.map((layer) => layer.weights.map((row, j) => row.map((w) => w * layer.sizes[j])));
  const [widest, largest] = [peak(carried.flat(2)), peak(layers.flatMap((layer) => layer.sizes))];
  svg.replaceChildren();
  svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
  ["x₁", "x₂"].forEach((name, j) => add(svg, "text", { x: 4, y: y(0, j) + 4, style: "font-size:14px" }, name));
  layers.forEach((layer, below) => {
    const k = below + 1;
    carried[below].forEach((row, j) => row.forEach((amount, i) => {
      const share = Math.abs(amount) / widest;
      const ends = { x1: x(below) + (below ? side : 0), y1: y(below, i), x2: x(k), y2: y(k, j) };
      add(svg, "line", { ...ends, stroke: amount > 0 ? BLUE : ORANGE, "stroke-width": 0.4 + 4 * share, opacity: 0.15 + 0.75 * share });
    }));
    layer.tiles.forEach((tile, j) => {
      const group = add(svg, "g", { class: "neuron" });
      const box = { x: x(k), y: y(k, j) - side / 2, width: side, height: side };
      add(group, "title", {}, `layer ${k}, neuron ${j + 1}: ‖δ‖ = ${short(layer.sizes[j])}`);
      add(group, "rect", { ...box, class: "frame", fill: "#fff", stroke: SLATE });
      add(group, "image", { ...box, href: bitmap(bytes(tile).map(signed)), opacity: 0.8 });
      add(group, "rect", { ...box, y: box.y + side + 1.5, width: (side * layer.sizes[j]) / largest, height: pitch / 10, fill: SLATE });
      group.onpointerenter = () => drawAnswers({ tile, deltas: layer.deltas[j] });
      group.onpointerleave = () => drawAnswers();
    });
    if (layer.more) add(svg, "text", { x: x(k) - 10, y: height - 4 }, `and ${layer.more} more`);
  });
}

// Lines through the epochs, on a log scale if all are positive.

function drawChart(svg, lines) {
  const points = lines.flatMap((line) => line.points);
  const height = points.every(([, v]) => v > 0) ? Math.log10 : (v) => v;
  const values = points.map(([, v]) => v);
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const last = Math.max(data.frames.at(-1).epoch, ...points.map(([epoch]) => epoch));
  const x = scale(0, last, 58, 410);
  const place = scale(height(low), height(high), 180, 26);
  const y = (v) => place(height(v));
  svg.replaceChildren();
  if (!points.length) return;
  for (const v of [low, height === Math.log10 ? Math.sqrt(low * high) : (low + high) / 2, high]) {
    add(svg, "line", { x1: 58, x2: 410, y1: y(v), y2: y(v), stroke: "#e1e5ec" });
    add(svg, "text", { x: 54, y: y(v) + 4, "text-anchor": "end" }, Math.abs(v) < 1e-3 ? v.toExponential(1) : short(v));
  }
  add(svg, "text", { x: 58, y: 198 }, "0");
  add(svg, "text", { x: 234, y: 198, "text-anchor": "middle" }, "epoch");
  add(svg, "text", { x: 410, y: 198, "text-anchor": "end" }, last);
  const legend = add(svg, "text", { x: 58, y: 13 });
  for (const { name, color, points } of lines) {
    const path = points.map(([epoch, v]) => `${x(epoch)},${y(v)}`).join(" ");
    add(add(svg, "polyline", { points: path, fill: "none", stroke: color, "stroke-width": 1.8 }), "title", {}, name);
    if (lines.length <= 7) add(legend, "tspan", { fill: color }, `● ${name.split(":")[0].slice(0, 14)}  `);
  }
  add(svg, "line", { class: "now", x1: x(frame.epoch), x2: x(frame.epoch), y1: 20, y2: 184, stroke: "#1f2733" });
}

function drawCharts() {
  const losses = [["loss", "training", BLUE], ["val_loss", "validation", ORANGE]].filter(([key]) => data.curves[key]);
  drawChart(byId("loss"), losses.map(([key, name, color]) => {
    const start = name === data.scored ? [[0, data.frames[0].loss]] : [];
    return { name, color, points: [...start, ...data.curves[key].filter(([, v]) => v !== null)] };
  }));
  drawChart(byId("deltas"), Object.keys(frame.deltas).map((name, i) => {
    const points = data.frames.map((each) => [each.epoch, each.deltas[name]]).filter(([, v]) => v > 0);
    return { name: /^\d/.test(name) ? `layer ${name}` : name, color: data.colors[i % 10], points };
  }));
}

// The slider.

const slider = byId("moment");
let timer = null;

function show(index) {
  slider.value = index;
  frame = data.frames[slider.value];
  const accuracy = frame.accuracy === null ? "" : `, ${(100 * frame.accuracy).toFixed(1)}% right`;
  byId("status").textContent = `epoch ${frame.epoch}: ${data.scored} loss ${short(frame.loss)}${accuracy}`;
  byId("picture").innerHTML = frame.picture;
  byId("network-panel").hidden = !frame.network;
  if (frame.network) drawNetwork(frame.network);
  drawAnswers();
  drawCharts();
}

function pause() {
  timer = clearInterval(timer);
  byId("play").textContent = "Play";
}

byId("play").onclick = () => {
  if (timer) return pause();
  byId("play").textContent = "Pause";
  if (slider.value === slider.max) show(0);
  timer = setInterval(() => (slider.value === slider.max ? pause() : show(Number(slider.value) + 1)), 350);
};
slider.oninput = () => {
  pause();
  show(slider.value);
};
slider.max = data.frames.length - 1;
show(slider.max);
