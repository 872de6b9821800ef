// Which part of a picture shows, and how large. Boxes are in the picture's own units.
import { clamp } from "./dom.js";

const COMFORTABLE = 15; // px: the text of a picture that is not shown whole, if the step fits at that size
const LARGEST = 48; // px: where zooming in ends
const LARGEST_FIT = 26; // px: a tiny picture does not fill the hall
const MARGIN = 8;

function union(a, b) {
  const [x, y] = [Math.min(a.left, b.left), Math.min(a.top, b.top)];
  return new DOMRect(x, y, Math.max(a.right, b.right) - x, Math.max(a.bottom, b.bottom) - y);
}

/**
 * Moves the SVG group `sheet` inside the element `stage`, and calls `onMove()` after each move.
 * A picture whose text would be smaller than `readable` px is not shown whole.
 * `measure()` has to come first, for each picture, and the stage must have a size by then.
 */
export function mountCamera(stage, sheet, onMove, readable = 12) {
  let whole = new DOMRect(0, 0, 1, 1);
  let smallestText = readable;
  let chosen = null; // the reader's own zoom, or null while the camera chooses
  let [zoom, x, y] = [1, 0, 0]; // the pixels to a unit, and the point in the middle of the stage

  const zoomToFit = (box) => Math.min(stage.clientWidth / box.width, stage.clientHeight / box.height);
  const zoomForText = (pixels) => (pixels + 0.01) / smallestText;
  const fitted = () => Math.min(zoomToFit(whole), zoomForText(LARGEST_FIT));
  const isLarge = () => fitted() < zoomForText(readable);

  // The camera's own transform is left out, so that a box does not depend on the zoom of the moment.
  function toSheet(part) {
    if (part === sheet) return new DOMMatrix();
    return Array.from(part.transform.baseVal).reduce((all, { matrix }) => all.multiply(matrix), toSheet(part.parentNode));
  }

  function boxOf(part, margin = MARGIN) {
    const box = part.getBBox();
    const matrix = toSheet(part);
    const corner = new DOMPoint(box.x, box.y).matrixTransform(matrix);
    const [width, height] = [box.width * matrix.a, box.height * matrix.d];
    return new DOMRect(corner.x - margin, corner.y - margin, width + 2 * margin, height + 2 * margin);
  }

  function view() {
    const [width, height] = [stage.clientWidth / zoom, stage.clientHeight / zoom];
    return new DOMRect(x - width / 2, y - height / 2, width, height);
  }

  // The picture cannot leave the stage, and is centred where it is the smaller.
  function place(glides) {
    const within = (at, low, high, room) =>
      high - low <= room ? (low + high) / 2 : clamp(at, low + room / 2, high - room / 2);
    x = within(x, whole.left, whole.right, view().width);
    y = within(y, whole.top, whole.bottom, view().height);
    sheet.classList.toggle("glides", glides);
    sheet.style.transform = `translate(${-view().x * zoom}px, ${-view().y * zoom}px) scale(${zoom})`;
    onMove();
  }

  function measure() {
    const texts = [...sheet.querySelectorAll("text")].filter((text) => text.textContent.trim());
    const sizes = texts.map((text) => parseFloat(text.getAttribute("font-size")) * toSheet(text).a);
    smallestText = sizes.reduce((a, b) => Math.min(a, b), sizes[0] ?? readable);
    whole = boxOf(sheet);
  }

  /** Brings `parts` into view: the first, and as many of the others as there is room for. */
  function follow(parts, glides) {
    const boxes = parts.filter((part) => part.getBBox().width > 0).map((part) => boxOf(part));
    const least = chosen ?? Math.max(fitted(), zoomForText(readable));
    let wanted = boxes[0] ?? whole;
    for (const box of boxes) {
      if (zoomToFit(union(wanted, box)) >= least) wanted = union(wanted, box);
    }
    const roomy = clamp(zoomToFit(boxes.reduce(union, wanted)), least, zoomForText(COMFORTABLE));
    zoom = Math.max(fitted(), chosen === null && isLarge() ? roomy : least);
    const seen = view();
    if (wanted.left < seen.left || wanted.right > seen.right) x = wanted.x + Math.min(wanted.width, seen.width) / 2;
    if (wanted.top < seen.top || wanted.bottom > seen.bottom) y = wanted.y + Math.min(wanted.height, seen.height) / 2;
    place(glides);
  }

  /** `dx` and `dy` say which point stays still, in pixels from the middle of the stage. */
  function zoomBy(factor, dx = 0, dy = 0) {
    chosen = clamp(zoom * factor, fitted(), zoomForText(LARGEST));
    x += dx / zoom - dx / chosen;
    y += dy / zoom - dy / chosen;
    zoom = chosen;
    place(false);
  }

  function panBy(dx, dy) {
    x -= dx / zoom;
    y -= dy / zoom;
    place(false);
  }

  function fit() {
    chosen = isLarge() ? 0 : null; // 0 keeps it whole at any size of the stage
    zoom = fitted();
    place(true);
  }

  return {
    measure, follow, zoomBy, panBy, fit, boxOf, view, isLarge,
    whole: () => whole,
    showsAll: () => zoom <= fitted() * 1.001,
    takeOver: () => (chosen = null),
  };
}
