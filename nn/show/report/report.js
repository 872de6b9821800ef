// Draws one moment of training. Everything on the page follows the slider.
let frame = null;
let pinned = null; // the [layer, neuron] that was clicked, which stays chosen as time moves
const largestEver = peak(data.frames.map((each) => peak(each.errors)));
const layersNow = () => frame.network ?? (frame.patterns ? [frame.patterns] : []);

// What the model says: a plane, a curve, or a few samples.

// δ falls a thousandfold in a run. So that it can still be seen at the end, halos shrink more slowly.
function halos() {
  const largest = peak(frame.errors);
  return frame.errors.map((size) => Math.sqrt(size / largest) * (largest / largestEver) ** 0.15);
}

function haloNote() {
  const [now, first] = [frame, data.frames[0]].map((each) => short(Math.max(...each.errors)));
  return `A halo grows with the δ that its point sends back: those points are doing the teaching.
    The largest, ringed, sends ${now}${frame.epoch ? `, against ${first} at the start` : ""}.`;
}

function ring(svg, cx, cy, r) {
  add(svg, "circle", { class: "ring", cx, cy, r, fill: "none", stroke: INK, "stroke-width": 1.5 });
}

function drawPlane(neuron) {
  const svg = add(byId("answers"), "svg", { viewBox: "0 0 400 400" });
  const sure = bytes(frame.sure);
  const regions = bytes(frame.winner).map((k, i) => [data.colors[k], 0.04 + (0.36 * sure[i]) / 255]);
  const tile = neuron && bytes(neuron.tile).map(signed).map(([color, x]) => [color, 0.35 * x]);
  add(svg, "image", { width: 400, height: 400, href: bitmap(tile ?? regions) });
  const [x, y] = [scale(...data.bounds.slice(0, 2), 0, 400), scale(...data.bounds.slice(2), 400, 0)];
  const places = data.points.map(([a, b]) => ({ cx: x(a), cy: y(b) }));
  const radius = places.length < 20 ? 8 : 3;
  const edge = { stroke: "#fff", "stroke-width": 0.6 };
  if (neuron) {
    neuron.pushes.forEach(([fill, size], i) => {
      const r = radius * (0.4 + 2.4 * Math.sqrt(size));
      add(svg, "circle", { ...places[i], ...edge, r, fill: size < 0.005 ? SLATE : fill, opacity: 0.85 });
    });
    return `Behind, this neuron's output. The dots are its δ = ∂L/∂z at each point:
      blue ones pull its z down there, and orange ones pull it up.`;
  }
  const glow = add(svg, "g", { fill: SLATE, opacity: 0.3 });
  halos().forEach((size, i) => add(glow, "circle", { ...places[i], r: radius + (12 + radius) * size }));
  places.forEach((at, i) => add(svg, "circle", { ...at, ...edge, r: radius, fill: data.colors[data.targets[i] % 10] }));
  ring(svg, places[frame.sample].cx, places[frame.sample].cy, radius + 4);
  return haloNote();
}

function drawCurve() {
  const svg = add(byId("answers"), "svg", { viewBox: "0 0 400 300" });
  const x = scale(data.across[0], data.across.at(-1), 15, 385);
  const y = scale(Math.min(...data.targets), Math.max(...data.targets), 270, 30);
  const places = data.points.map((a, i) => ({ cx: x(a), cy: y(data.targets[i]) }));
  const glow = add(svg, "g", { fill: SLATE, opacity: 0.3 });
  halos().forEach((size, i) => add(glow, "circle", { ...places[i], r: 2.6 + 8 * size }));
  places.forEach((at) => add(svg, "circle", { ...at, r: 2.6, fill: ORANGE }));
  ring(svg, places[frame.sample].cx, places[frame.sample].cy, 6);
  const points = frame.line.map((b, i) => `${x(data.across[i])},${y(b)}`).join(" ");
  add(svg, "polyline", { points, fill: "none", stroke: BLUE, "stroke-width": 2.5 });
  return `The model's curve. ${haloNote()}`;
}

function drawSamples(neuron) {
  const largest = peak(frame.errors);
  const bars = neuron?.pushes ?? frame.errors.map((size) => [SLATE, size / largest]);
  const all = bars.map((_, i) => i);
  const rows = {
    "The same samples at every moment": all.slice(0, 12),
    [`The largest δ ${neuron ? "at this neuron" : "now"}, of ${all.length} samples`]:
      all.sort((i, j) => bars[j][1] - bars[i][1]).slice(0, 12),
  };
  const name = (k) => (data.classes ? (data.names[k] ?? k) : short(k));
  for (const [heading, samples] of Object.entries(rows)) {
    add(byId("answers"), "h3", {}, heading);
    const list = add(byId("answers"), "div", { class: "samples" });
    for (const i of samples) {
      const [said, target] = [frame.said[i], data.targets[i]];
      const wrong = data.classes && said !== target;
      const cell = add(list, "div", { class: wrong ? "wrong" : "" });
      const pixels = data.images && bytes(data.images[i]).map((ink) => ["#000", ink / 255]);
      if (pixels) add(cell, "img", { alt: `sample ${i}`, src: bitmap(pixels, false) });
      const style = `width:${100 * bars[i][1]}%;background:${bars[i][0]}`;
      add(add(cell, "div", { class: "track" }), "div", { class: "bar", style });
      add(cell, "div", {}, name(said) + (wrong ? `, not ${name(target)}` : data.classes ? "" : ` for ${name(target)}`));
    }
  }
  return neuron
    ? "Each bar is this neuron's δ = ∂L/∂z. Blue takes that image away from its weights, and orange adds it."
    : `Answers for training samples. Each bar is the δ that the sample sends back, and a full one is ${short(largest)}.`;
}

// `chosen` is a [layer, neuron] to look at, or null for the whole model.
function drawAnswers(chosen = pinned) {
  const layer = chosen && layersNow()[chosen[0]];
  const neuron = layer && { tile: layer.tiles[chosen[1]], pushes: bytes(layer.deltas[chosen[1]]).map(signed) };
  byId("answers").replaceChildren();
  const draw = { plane: drawPlane, curve: drawCurve, samples: drawSamples }[data.kind];
  byId("answers-note").textContent = draw(neuron);
  for (const part of byId("network").querySelectorAll("[data-neurons]")) {
    const concerned = part.dataset.neurons.split(" ").includes(String(chosen));
    part.classList.toggle("chosen", concerned);
    part.classList.toggle("aside", Boolean(neuron) && !concerned);
  }
}

// The neurons: each with its own view of the plane, or with the image that it looks for.

function drawNeuron(k, j, box, upward) {
  const layer = layersNow()[k];
  const largest = peak(layersNow().flatMap((each) => each.sizes));
  const group = add(byId("network"), "g", { class: "neuron", "data-neurons": [k, j], tabindex: 0 });
  const bar = { ...box, y: box.y + box.height + 1.5, height: Math.min(box.height / 7, 6) };
  add(group, "title", {}, `neuron ${j + 1}: ‖δ‖ = ${short(layer.sizes[j])}`);
  add(group, "rect", { ...box, class: "frame", fill: "#fff", stroke: SLATE });
  add(group, "image", { ...box, href: bitmap(bytes(layer.tiles[j]).map(signed), upward), opacity: upward ? 0.8 : 1 });
  add(group, "rect", { ...bar, fill: "#e1e5ec" });
  add(group, "rect", { ...bar, class: "size", width: (box.width * layer.sizes[j]) / largest, fill: SLATE });
  const pin = () => drawAnswers((pinned = String(pinned) === String([k, j]) ? null : [k, j]));
  group.onpointerenter = () => drawAnswers([k, j]);
  group.onpointerleave = () => drawAnswers();
  group.onclick = pin;
  group.onkeydown = (event) => event.key === "Enter" && pin();
}

// `from` is the lower layer's end. A δ goes to it, and a number that is weighted comes from it.
function drawLink(from, to, share, neurons, backward) {
  const [size, color] = [Math.abs(share), share === 0 ? "#8892a0" : share > 0 ? BLUE : ORANGE];
  const link = add(byId("network"), "g", { class: "link", "data-neurons": neurons, opacity: share ? 0.2 + 0.8 * size : 0.4 });
  const line = add(link, "path", { d: `M${from}L${to}`, stroke: color, "stroke-width": 0.5 + 3.5 * size });
  if (share === 0) line.setAttribute("style", "stroke-width:1;stroke-dasharray:4 3");
  if (size < 0.25) return;
  const [dx, dy] = [to[0] - from[0], to[1] - from[1]];
  const turn = (Math.atan2(dy, dx) * 180) / Math.PI + (backward ? 180 : 0);
  const transform = `translate(${from[0] + 0.3 * dx},${from[1] + 0.3 * dy}) rotate(${turn}) scale(${0.6 + 0.7 * size})`;
  add(link, "path", { d: "M7,0L-4,5L-4,-5Z", fill: color, transform });
}

function drawNetwork(layers) {
  const svg = byId("network");
  const backward = byId("lines").value === "deltas";
  const counts = [2, ...layers.map((layer) => layer.tiles.length)];
  const pitch = Math.min(90, 440 / Math.max(...counts), 380 / layers.length);
  const [side, width, height] = [pitch * 0.76, 520, pitch * Math.max(...counts) + 36];
  const x = scale(0, layers.length, 24, width - side - 16);
  const y = (k, j) => height / 2 + (j - (counts[k] - 1) / 2) * pitch;
  // No δ is passed back to the inputs, or to frozen layers above them.
  // Its sign is the one for the ringed point, so that a line has the colour that it has in the picture below.
  const amounts = layers.map((layer, k) => layer.weights.map((row, j) => {
    const sign = bytes(layer.deltas[j])[frame.sample] > 127 ? 1 : -1;
    const delta = layers[k - 1]?.reached ? sign * layer.sizes[j] : 0;
    return row.map((w) => (backward ? w * delta : w));
  }));
  const widest = peak(amounts.flat(2));
  svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
  ["x₁", "x₂"].forEach((name, j) => add(svg, "text", { x: 4, y: y(0, j) + 4, style: "font-size:14px" }, name));
  amounts.forEach((rows, k) => rows.forEach((row, j) => row.forEach((amount, i) => {
    const from = [x(k) + (k ? side : 0), y(k, i)];
    drawLink(from, [x(k + 1), y(k + 1, j)], amount / widest, `${k - 1},${i} ${k},${j}`, backward);
  })));
  layers.forEach((layer, k) => {
    const centred = { x: x(k + 1) + side / 2, "text-anchor": "middle" };
    add(svg, "text", { ...centred, y: 12 }, layer.activation);
    layer.tiles.forEach((_, j) => drawNeuron(k, j, { x: x(k + 1), y: y(k + 1, j) - side / 2, width: side, height: side }, true));
    if (layer.more) add(svg, "text", { ...centred, y: height - 4 }, `and ${layer.more} more`);
  });
  return `Each tile is one neuron's output across the plane, and its bar is the size of its δ. A line is as wide as
    ${backward ? "the weight × δ that it passes back" : "its weight"}, and blue if that is positive${backward ? " for the ringed point" : ""}.`;
}

function drawPatterns(layer) {
  const count = layer.tiles.length;
  byId("network").setAttribute("viewBox", `0 0 520 ${92 * Math.ceil(count / 6)}`);
  layer.tiles.forEach((_, j) => drawNeuron(0, j, { x: 4 + 87 * (j % 6), y: 4 + 92 * Math.floor(j / 6), width: 76, height: 76 }, false));
  return `The weights of ${layer.more ? `${count} of the ${count + layer.more}` : "the"} neurons in the first layer, as images:
    ink on blue excites a neuron, and ink on orange calms it. Each bar is the size of its δ.`;
}

function drawInside() {
  byId("network-panel").hidden = !layersNow().length;
  byId("lines-choice").hidden = !frame.network;
  byId("network").replaceChildren();
  if (layersNow().length) {
    const note = frame.network ? drawNetwork(frame.network) : drawPatterns(frame.patterns);
    byId("network-note").textContent = `${note} Point at a neuron to see which samples push it, and click to follow it through time.`;
  }
  drawAnswers();
}

function drawCharts() {
  const curves = (kind) => [[kind, "training", BLUE], [`val_${kind}`, "validation", ORANGE]]
    .filter(([key]) => data.curves[key])
    .map(([key, name, color]) => {
      const start = name === data.scored && data.frames[0].loss !== null ? [[0, data.frames[0][kind]]] : [];
      return { name, color, points: [...start, ...data.curves[key]] };
    });
  const names = Object.keys(frame.deltas);
  const deltas = names.map((name, i) => ({
    name: /^\d/.test(name) ? `layer ${name}` : name,
    color: `hsl(${290 - (190 * i) / (names.length - 1 || 1)} 60% 38%)`,
    points: data.frames.map((each) => [each.epoch, each.deltas[name]]).filter(([, v]) => v > 0),
  }));
  byId("accuracy-part").hidden = !data.curves.accuracy;
  drawChart(byId("loss"), curves("loss"), frame.epoch, seek);
  drawChart(byId("accuracy"), curves("accuracy"), frame.epoch, seek, "share");
  drawChart(byId("deltas"), deltas, frame.epoch, seek, "log");
}

// The slider.

const slider = byId("moment");
let timer = null;

function show(index) {
  slider.value = index;
  frame = data.frames[slider.value];
  const loss = frame.loss === null ? "not finite" : short(frame.loss);
  const accuracy = frame.accuracy === null ? "" : `, ${(100 * frame.accuracy).toFixed(1)}% right`;
  byId("status").textContent = `epoch ${frame.epoch}: ${data.scored} loss ${loss}${accuracy}`;
  byId("picture").innerHTML = frame.picture;
  drawInside();
  drawCharts();
}

function seek(epoch) {
  const gaps = data.frames.map((each) => Math.abs(each.epoch - epoch));
  pause();
  show(gaps.indexOf(Math.min(...gaps)));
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
byId("lines").onchange = drawInside;
byId("ending").textContent = data.ending;
seek(data.kept);
