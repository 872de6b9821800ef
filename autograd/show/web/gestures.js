// Drag, pinch and wheel, for a mouse or for fingers.

const SLACK = 4; // px: a press that moves less than this is a click

/**
 * Turns gestures on `stage` into `camera.panBy` and `camera.zoomBy`.
 * If `pageScrolls`, the wheel and a finger that moves up or down are left to the page.
 */
export function watchGestures(stage, camera, pageScrolls) {
  const pointers = new Map();
  let isDragging = false;

  function placeOf(event) {
    const box = stage.getBoundingClientRect();
    return { x: event.clientX - box.x - box.width / 2, y: event.clientY - box.y - box.height / 2 };
  }

  function hand() {
    const [a, b = a] = pointers.values();
    return { x: (a.x + b.x) / 2, y: (a.y + b.y) / 2, spread: Math.hypot(a.x - b.x, a.y - b.y) };
  }

  stage.style.touchAction = pageScrolls ? "pan-y" : "none";
  stage.onpointerdown = (event) => {
    if (event.isPrimary) pointers.clear();
    isDragging = false;
    if (event.button === 0) pointers.set(event.pointerId, placeOf(event));
  };
  stage.onpointerup = stage.onpointercancel = (event) => pointers.delete(event.pointerId);
  stage.onpointermove = (event) => {
    const [from, to] = [pointers.get(event.pointerId), placeOf(event)];
    if (!from || !event.buttons) return;
    isDragging ||= Math.hypot(to.x - from.x, to.y - from.y) > SLACK;
    if (!isDragging) return;
    stage.setPointerCapture(event.pointerId); // so the drag may leave the stage, and clicks no card
    const before = hand();
    pointers.set(event.pointerId, to);
    const after = hand();
    camera.panBy(after.x - before.x, after.y - before.y);
    if (before.spread) camera.zoomBy(after.spread / before.spread, after.x, after.y);
  };
  stage.onwheel = (event) => {
    if (pageScrolls && !event.ctrlKey) return; // a touchpad's pinch comes with Ctrl
    event.preventDefault();
    const { x, y } = placeOf(event);
    camera.zoomBy(Math.exp(-event.deltaY / 400), x, y);
  };
}
