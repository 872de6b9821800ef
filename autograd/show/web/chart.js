// Lines through the epochs, drawn in pixels, so that the text keeps its size on any screen.
import { add, onResize, scale, set, short } from "./dom.js";

const [HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [120, 52, 18, 8, 26];

// Up to five round numbers between low and high, at least `least` apart.
function ticks(low, high, least) {
  const unit = 10 ** Math.floor(Math.log10((high - low || 1) / 5));
  const step = Math.max(least, unit * [1, 2, 5, 10].find((k) => (high - low) / (k * unit) < 5));
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step + 1e-9) - first + 1 }, (_, i) => (first + i) * step);
}

function verticalAxis(values, kind) {
  const least = values.reduce((a, b) => Math.min(a, b));
  const most = values.reduce((a, b) => Math.max(a, b));
  if (kind === "share") return { low: 0, high: 1, gap: 0.25, of: (v) => v, label: (v) => `${100 * v}%` };
  if (kind === "log" || (least > 0 && most > 30 * least)) {
    const low = Math.floor(Math.log10(least));
    return { low, high: Math.max(Math.log10(most), low + 1), gap: 1, of: Math.log10, label: (v) => short(10 ** v) };
  }
  return { low: Math.min(least, 0), high: most, gap: 0, of: (v) => v, label: short };
}

/**
 * Adds a chart to `host`. A click on it calls `onSeek(epoch)`.
 * `axis` is "share" or "log". Without it, the scale is a log if the numbers span a factor of 30. `unit` is the word for an epoch.
 * Returns `{ draw(lines, lastEpoch), mark(epoch) }`. A line is `{ name, color, points, dashed, unlisted }`.
 */
export function mountChart(host, { axis, onSeek, unit = "epoch" } = {}) {
  const root = add(host, "div", { class: "chalkgrad chart" });
  const legend = add(root, "div", { class: "names" });
  const svg = add(root, "svg", { height: HEIGHT, role: "img" });
  const plot = add(svg, "g");
  const cursor = add(svg, "line", { class: "now", y1: TOP - 4, y2: HEIGHT - BOTTOM + 3 });
  let [lines, last, now, width] = [[], 1, 0, 0];
  const x = (epoch) => scale(0, last, LEFT, width - RIGHT)(epoch);

  function mark(epoch) {
    now = epoch;
    set(cursor, { x1: x(now), x2: x(now) });
  }

  function redraw() {
    width ||= root.clientWidth; // not for each point, since asking makes the browser lay the page out
    plot.replaceChildren();
    legend.replaceChildren();
    const values = lines.flatMap((line) => line.points.map(([, value]) => value));
    if (!values.length) return;
    const up = verticalAxis(values, axis);
    const y = scale(up.low, up.high, HEIGHT - BOTTOM, TOP);
    for (const tick of ticks(up.low, up.high, up.gap)) {
      add(plot, "line", { class: "rule", x1: x(0), x2: x(last), y1: y(tick), y2: y(tick) });
      add(plot, "text", { x: LEFT - 4, y: y(tick) + 4, "text-anchor": "end" }, up.label(tick));
    }
    for (const epoch of ticks(0, last, 1)) {
      add(plot, "text", { x: x(epoch), y: HEIGHT - 4, "text-anchor": "middle" }, epoch || `${unit} 0`);
    }
    for (const { name, color, points, dashed, unlisted } of lines) {
      const path = points.map(([epoch, value]) => `${x(epoch)},${y(up.of(value))}`).join(" ");
      add(add(plot, "polyline", { class: dashed ? "dashed" : "", points: path, stroke: color }), "title", {}, name);
      if (!unlisted) add(legend, "span", { style: `color:${color}` }, `${dashed ? "┅" : "●"} ${name}`);
    }
    svg.ariaLabel = legend.textContent;
    mark(now);
  }

  function draw(newLines, lastEpoch) {
    [lines, last] = [newLines, lastEpoch];
    redraw();
  }

  svg.onclick = (event) => onSeek?.(scale(x(0), x(last), 0, last)(event.clientX - svg.getBoundingClientRect().x));
  onResize(root, () => {
    width = root.clientWidth;
    redraw();
  });
  return { draw, mark };
}
