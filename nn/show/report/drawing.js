// Small tools for the report: elements, bitmaps and line charts.
"use strict";
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const [ORANGE, BLUE] = data.colors;
const [SLATE, INK] = ["#4f5d75", "#1f2733"];

function add(parent, tag, attributes = {}, text = "") {
  const namespace = tag === "svg" ? "http://www.w3.org/2000/svg" : parent.namespaceURI;
  const element = parent.appendChild(document.createElementNS(namespace, tag));
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return element;
}

const bytes = (text) => Array.from(atob(text), (letter) => letter.charCodeAt(0));
const extreme = (x) => x !== 0 && (Math.abs(x) < 1e-4 || Math.abs(x) >= 1e5);
const short = (x) => (extreme(x) ? Number(x.toPrecision(3)).toExponential() : String(Number(x.toPrecision(3))));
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

// Up to five round numbers between low and high.
function ticks(low, high, least = 0) {
  const unit = 10 ** Math.floor(Math.log10((high - low || 1) / 5));
  const step = Math.max(least, unit * [1, 2, 5, 10].find((k) => (high - low) / (k * unit) < 5));
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step + 1e-9) - first + 1 }, (_, i) => (first + i) * step);
}

// Lines through the epochs. A click calls `seek(epoch)`.
// `axis` is "share" or "log". Without it, the scale is a log if the numbers span a factor of 30.
function drawChart(svg, lines, now, seek, axis = null) {
  const points = lines.flatMap((line) => line.points);
  svg.replaceChildren();
  if (!points.length) return;
  const values = points.map(([, v]) => v);
  const [least, most] = [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b))];
  const log = axis ? axis === "log" : least > 0 && most > 30 * least;
  const format = axis === "share" ? (share) => `${Math.round(100 * share)}%` : short;
  const height = log ? Math.log10 : (v) => v;
  const low = log ? Math.floor(height(least)) : Math.min(least, 0);
  const high = log ? Math.max(height(most), low + 1) : axis === "share" ? 1 : most;
  const last = Math.max(data.frames.at(-1).epoch, ...lines.map((line) => line.points.at(-1)?.[0] ?? 0));
  const [left, right, top, bottom] = [46, 346, 22, 108];
  const [x, y] = [scale(0, last, left, right), scale(low, high, bottom, top)];
  for (const tick of ticks(low, high, Number(log))) {
    add(svg, "line", { x1: left, x2: right, y1: y(tick), y2: y(tick), stroke: "#e1e5ec" });
    add(svg, "text", { x: left - 4, y: y(tick) + 4, "text-anchor": "end" }, format(log ? 10 ** tick : tick));
  }
  for (const epoch of ticks(0, last, 1)) {
    add(svg, "text", { x: x(epoch), y: bottom + 15, "text-anchor": "middle" }, epoch || "epoch 0");
  }
  const legend = add(svg, "text", { x: left, y: 12 });
  lines.forEach(({ name, color, points }, i) => {
    const path = points.map(([epoch, v]) => `${x(epoch)},${y(height(v))}`).join(" ");
    add(add(svg, "polyline", { points: path, fill: "none", stroke: color, "stroke-width": 1.8 }), "title", {}, name);
    const named = lines.length <= 4 || i === 0 || i === lines.length - 1;
    if (named || lines.length <= 12) add(legend, "tspan", { fill: color }, named ? `● ${name.split(":")[0].slice(0, 14)} ` : "● ");
  });
  add(svg, "line", { class: "now", x1: x(now), x2: x(now), y1: top - 4, y2: bottom + 3, stroke: INK });
  svg.onclick = ({ clientX, clientY }) => {
    const at = new DOMPoint(clientX, clientY).matrixTransform(svg.getScreenCTM().inverse());
    seek(scale(left, right, 0, last)(at.x));
  };
}
