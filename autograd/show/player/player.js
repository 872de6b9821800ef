// Steps through a scene. The layout never changes: only text and colours do.
"use strict";
const byId = (id) => document.getElementById(id);
const scene = JSON.parse(byId("scene").textContent);
const svg = byId("stage").querySelector("svg");
const last = scene.frames.length - 1;
let frame = 0;
let timer = null;

function show(wanted) {
  frame = Math.max(0, Math.min(last, wanted));
  const [caption, active] = scene.frames[frame];
  for (const [id, versions] of Object.entries(scene.lines)) {
    const spans = versions.findLast(([since]) => since <= frame)?.[1] ?? [];
    byId(id).firstElementChild.replaceChildren(...spans.map(toElement));
  }
  for (const [id, since] of Object.entries(scene.grids)) {
    byId(id).style.visibility = frame >= since ? "visible" : "hidden";
  }
  for (const [id, [since, fill, border]] of Object.entries(scene.cards)) {
    const outline = byId(id).querySelector(":scope > path, :scope > ellipse");
    const [inside, edge] = frame >= since ? [fill, border] : ["#fff", scene.colors.rule];
    outline?.setAttribute("fill", active.includes(id) ? scene.colors.active : inside);
    outline?.setAttribute("stroke", edge);
  }
  for (const [id, [since, color, width]] of Object.entries(scene.arrows)) {
    const flowing = since !== null && frame >= since;
    byId(id).classList.toggle("active", active.includes(id));
    for (const part of byId(id).querySelectorAll(":scope > path, :scope > polygon")) {
      part.setAttribute("stroke", flowing ? color : scene.colors.rule);
      part.setAttribute("stroke-width", flowing ? width : 1);
      if (part.tagName === "polygon") part.setAttribute("fill", part.getAttribute("stroke"));
    }
  }
  byId("caption").textContent = caption;
  byId("count").textContent = `${frame} / ${last}`;
  byId("scrub").value = frame;
  keepInView(active);
}

function toElement([text, color, bold]) {
  const span = document.createElementNS(svg.namespaceURI, "tspan");
  span.textContent = text;
  span.setAttribute("fill", color);
  if (bold) span.setAttribute("font-weight", "bold");
  return span;
}

// Playing and stepping.

function pause() {
  clearInterval(timer);
  timer = null;
  byId("play").textContent = "Play";
}

function playOrPause() {
  if (timer) return pause();
  byId("play").textContent = "Pause";
  show(frame === last ? 0 : frame + 1);
  timer = setInterval(() => {
    show(frame + 1);
    if (frame === last) pause();
  }, 1600);
}

function go(wanted) {
  pause();
  show(wanted);
}

const keys = {
  ArrowLeft: () => go(frame - 1),
  ArrowRight: () => go(frame + 1),
  Home: () => go(0),
  End: () => go(last),
  " ": playOrPause,
};
addEventListener("keydown", (event) => {
  if (!keys[event.key] || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  keys[event.key]();
});
byId("back").onclick = keys.ArrowLeft;
byId("next").onclick = keys.ArrowRight;
byId("play").onclick = playOrPause;
byId("scrub").max = last;
byId("scrub").oninput = (event) => go(Number(event.target.value));

// Panning and zooming move the SVG's own window onto the picture.

const view = svg.viewBox.baseVal;
const whole = { x: view.x, y: view.y, width: view.width, height: view.height };
const inPicture = (x, y) => new DOMPoint(x, y).matrixTransform(svg.getScreenCTM().inverse());

function zoom(factor, about = { x: view.x + view.width / 2, y: view.y + view.height / 2 }) {
  const shrink = Math.min(Math.max(1 / factor, 100 / view.width), (2 * whole.width) / view.width);
  view.x = about.x + (view.x - about.x) * shrink;
  view.y = about.y + (view.y - about.y) * shrink;
  view.width *= shrink;
  view.height *= shrink;
}

function keepInView(active) {
  if (!active.length || view.width >= whole.width) return;
  const box = byId(active[0]).getBoundingClientRect();
  const stage = svg.getBoundingClientRect();
  if (box.left >= stage.left && box.right <= stage.right && box.top >= stage.top && box.bottom <= stage.bottom) return;
  const centre = inPicture(box.x + box.width / 2, box.y + box.height / 2);
  view.x = centre.x - view.width / 2;
  view.y = centre.y - view.height / 2;
}

byId("zoom-in").onclick = () => zoom(1.4);
byId("zoom-out").onclick = () => zoom(1 / 1.4);
byId("fit").onclick = () => Object.assign(view, whole);
svg.addEventListener("wheel", (event) => {
  // Inside a notebook the wheel scrolls the page, unless Ctrl is held or the fingers pinch.
  if (window !== window.top && !event.ctrlKey) return;
  event.preventDefault();
  zoom(Math.exp(-event.deltaY / 400), inPicture(event.clientX, event.clientY));
}, { passive: false });

let grabbed = null;
svg.onpointerdown = (event) => (grabbed = inPicture(event.clientX, event.clientY));
addEventListener("pointerup", () => (grabbed = null));
addEventListener("pointermove", (event) => {
  if (!grabbed || !event.buttons) return;
  const now = inPicture(event.clientX, event.clientY);
  view.x += grabbed.x - now.x;
  view.y += grabbed.y - now.y;
});

// Hovering over a card dims everything that is not on a path from it to the loss.

function lightPaths(start) {
  const lit = new Set([start]);
  for (const card of lit) {
    for (const [id, [, , , user, source]] of Object.entries(scene.arrows)) {
      if (source === card) lit.add(id).add(user);
    }
  }
  for (const part of svg.querySelectorAll(".node, .edge")) {
    // A card whose key is "x-note" belongs to the card or arrow "x".
    part.classList.toggle("dim", start !== null && !lit.has(part.id.split("-")[0]));
  }
}

for (const id of Object.keys(scene.cards).filter((key) => !key.includes("-"))) {
  byId(id).onpointerenter = () => lightPaths(id);
  byId(id).onpointerleave = () => lightPaths(null);
}

show(0);
