// A picture at each of its steps. The layout never changes: only text and colours do.
import { add, set } from "./dom.js";

const OUTLINE = ":scope > path, :scope > polygon";

// A card whose key is "x-note" belongs to the card or arrow "x".
const ownerOf = (key) => key.split("-")[0];

/**
 * Puts `picture`, from Python's `player_data`, into the SVG group `sheet`.
 * Returns `{ part(key), paint(step), subjects(step), spotlight(step) }`.
 */
export function mountScene(sheet, picture) {
  const parts = readParts(sheet, picture.svg);
  const part = (key) => parts.get(key);
  const { cards, arrows } = picture;
  const painted = new Map(); // the version that each line shows
  let [around, pointedAt] = [null, null];

  function paint(step) {
    const active = picture.frames[step][1];
    for (const [key, versions] of Object.entries(picture.lines)) {
      const spans = versions.findLast(([since]) => since <= step)?.[1] ?? [];
      if (painted.get(key) !== spans) write(part(key).querySelector("text"), spans);
      painted.set(key, spans);
    }
    for (const [key, since] of Object.entries(picture.grids)) {
      part(key).style.visibility = step >= since ? "visible" : "hidden";
    }
    for (const { key, since, fill, border } of cards) {
      const [inside, stroke] = step >= since ? [fill, border] : ["#fff", picture.colors.rule];
      const outline = part(key).querySelector(OUTLINE);
      if (outline) set(outline, { fill: active.includes(key) ? picture.colors.active : inside, stroke });
    }
    for (const { key, since, color, width } of arrows) {
      const flows = since !== null && step >= since;
      const stroke = flows ? color : picture.colors.rule;
      for (const line of part(key).querySelectorAll(OUTLINE)) {
        set(line, { stroke, "stroke-width": flows ? width : 1, fill: line.tagName === "path" ? "none" : stroke });
      }
    }
    highlight(active);
    pointedAt = null;
  }

  function highlight(active) {
    for (const old of sheet.querySelectorAll(".active")) old.classList.remove("active");
    for (const glow of sheet.querySelectorAll(".glow")) glow.remove();
    for (const key of active) part(key).classList.add("active");
    for (const line of sheet.querySelectorAll(".edge.active > path")) {
      const glow = add(sheet, "g", { class: "glow" });
      add(glow, "path", { d: line.getAttribute("d") });
      line.parentNode.prepend(glow);
    }
  }

  // The active parts, the arrows into an active card, and the cards at the ends of those arrows.
  function neighbourhood(step) {
    const active = picture.frames[step][1];
    const flowing = arrows.filter(({ key }) => active.includes(key));
    const touching = flowing.length ? flowing : arrows.filter(({ user }) => active.includes(user));
    return new Set([...active, ...touching.flatMap(({ key, user, source }) => [key, user, source])]);
  }

  const inputsOf = (card) => arrows.filter(({ user }) => user === card).map(({ source }) => part(source));

  /** What to look at, the most needed first: the text that is new, the active parts, and their neighbours. */
  function subjects(step) {
    const hasSubject = picture.frames.map(([, active]) => active.length > 0);
    const nearest = Math.max(hasSubject.lastIndexOf(true, step), hasSubject.indexOf(true));
    if (nearest < 0) return [];
    if (nearest > step) return picture.frames[nearest][1].flatMap(inputsOf).concat(subjects(nearest));
    const active = picture.frames[nearest][1].map(part);
    const news = Object.entries(picture.lines)
      .filter(([, versions]) => versions.some(([since]) => since === nearest))
      .map(([key]) => part(key));
    const activeNews = active.flatMap((each) => news.filter((line) => each.contains(line)));
    return [...activeNews, ...active, ...news, ...[...neighbourhood(nearest)].map(part)];
  }

  /** Dims what `step` is not about, or nothing for null. */
  function spotlight(step) {
    around = step === null ? null : neighbourhood(step);
    dim();
  }

  function pathsToTheLoss(start) {
    const lit = new Set([start]);
    for (const card of lit) {
      for (const { key, user, source } of arrows) {
        if (source === card) lit.add(key).add(user);
      }
    }
    return lit;
  }

  function dim() {
    const lit = pointedAt ? pathsToTheLoss(pointedAt) : around;
    for (const { key } of [...cards, ...arrows]) {
      part(key).classList.toggle("dim", lit?.size > 0 && !lit.has(key) && !lit.has(ownerOf(key)));
    }
  }

  function pointAt(key) {
    if (key === pointedAt) return;
    pointedAt = key;
    dim();
  }

  // It takes a move, so that a card which slides under a resting pointer does not steal the light.
  for (const { key } of cards.filter((card) => card.key === ownerOf(card.key))) {
    part(key).onpointermove = (event) => pointAt(event.buttons ? null : key);
    part(key).onpointerleave = () => pointAt(null);
  }

  return { part, paint, subjects, spotlight };
}

// Ids become `data-key`, as a page may show a picture twice. The heading is the player's to show.
function readParts(sheet, svg) {
  const root = new DOMParser().parseFromString(svg, "image/svg+xml").documentElement;
  sheet.replaceChildren(...root.querySelectorAll(":scope > :not(title)"));
  set(sheet, { "font-family": root.getAttribute("font-family") });
  for (const heading of sheet.querySelectorAll("[id^=title_], .graph > polygon")) heading.remove();
  const parts = new Map();
  for (const part of sheet.querySelectorAll("g[id]")) {
    parts.set(part.id, set(part, { "data-key": part.id }));
    part.removeAttribute("id");
  }
  return parts;
}

function write(line, spans) {
  line.replaceChildren();
  for (const [text, fill, isBold] of spans) {
    add(line, "tspan", { fill, "font-weight": isBold ? "bold" : "normal" }, text);
  }
}
