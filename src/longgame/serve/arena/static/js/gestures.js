/** One gesture does one thing. What it is aimed at may be gone by the time that it is repeated. */

const DOUBLE_TAP_MS = 350;
const DOUBLE_TAP_PIXELS = 24;
const STILL_PIXELS = 4;

let [lastTap, press] = [null, null];

/** A control that only steps through what is shown may say that it `data-repeats`. */
const acts = ({ target }) =>
  target.closest("button, a, dialog") && !target.closest("[data-repeats]");

/** Some phones count every tap as the first. */
function isSecondTap(event) {
  if (event.pointerType !== "touch") return false;
  const before = lastTap;
  lastTap = event;
  return (
    before !== null &&
    event.timeStamp - before.timeStamp < DOUBLE_TAP_MS &&
    Math.hypot(event.x - before.x, event.y - before.y) < DOUBLE_TAP_PIXELS
  );
}

const ignore = (kind, isRepeat) =>
  addEventListener(
    kind,
    (event) => {
      if (!isRepeat(event)) return;
      event.preventDefault();
      event.stopPropagation();
    },
    { capture: true },
  );

ignore("click", (event) => (isSecondTap(event) || event.detail > 1) && acts(event));
ignore(
  "keydown",
  (event) => event.repeat && event.key === "Enter" && (acts(event) || event.target.form),
);

// What arrives late may push a control from under a mouse that is down on it. The click is still
// that control's, unless the mouse itself has moved away.
addEventListener("pointerdown", (event) => {
  const control = event.pointerType === "mouse" && event.target.closest("button, a, summary");
  press = control && { control, x: event.x, y: event.y };
  if (control) control.setPointerCapture(event.pointerId);
});
addEventListener("pointermove", ({ x, y, pointerId }) => {
  if (!press || Math.hypot(x - press.x, y - press.y) <= STILL_PIXELS) return;
  if (press.control.hasPointerCapture(pointerId)) press.control.releasePointerCapture(pointerId);
  press = null;
});
