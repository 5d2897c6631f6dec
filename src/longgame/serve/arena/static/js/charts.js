/** Vega-Lite specs from the server, drawn to fit. Expressions are interpreted, never compiled. */

import { fill, h } from "./dom.js";
import { figure } from "./format.js";

const VENDOR = "/static/vendor";
const NARROW = 480;

let loading;

async function loadVega() {
  // The bundles make themselves global, and each needs the one before it.
  await import(`${VENDOR}/vega-6.2.0/vega.min.js`);
  await import(`${VENDOR}/vega-lite-6.4.1/vega-lite.min.js`);
  await document.fonts.ready;
  return (await import(`${VENDOR}/vega-interpreter-2.3.2/vega-interpreter.js`))
    .expressionInterpreter;
}

const tip = h("dl.tooltip", { hidden: true, "aria-hidden": "true" });
document.body.append(tip);

function showTip(_handler, event, _item, value) {
  tip.hidden = !value;
  if (!value) return;
  const known = Object.entries(value).filter(([, each]) => each != null && each !== "undefined");
  fill(
    tip,
    known.map(([name, each]) => [
      h("dt", name),
      h("dd", typeof each === "number" ? figure(each) : String(each)),
    ]),
  );
  const place = (at, size, room) =>
    `${Math.max(4, at + 14 + size > room ? at - 14 - size : at + 14)}px`;
  tip.style.left = place(event.clientX, tip.offsetWidth, innerWidth);
  tip.style.top = place(event.clientY, tip.offsetHeight, innerHeight);
}

const views = new WeakMap();
const resizing = new ResizeObserver((entries) => {
  for (const { target } of entries) {
    const view = views.get(target);
    if (!target.isConnected) resizing.unobserve(target);
    else if (target.clientWidth)
      requestAnimationFrame(() => view.width(target.clientWidth).runAsync());
  }
});

/** Side by side, the names in a legend or under bars would run into each other. */
function narrow({ legends = [], axes = [], scales = [] }) {
  for (const legend of legends) legend.columns = 1;
  const banded = scales.filter(({ type }) => type === "band").map(({ name }) => name);
  for (const axis of axes)
    if (axis.orient === "bottom" && banded.includes(axis.scale))
      Object.assign(axis, { labelAngle: -90, labelAlign: "right", labelBaseline: "middle" });
}

/** If the live chart cannot be drawn, the server's `picture` of the same spec is shown. */
export async function drawChart(node, spec, picture) {
  try {
    loading ??= loadVega();
    const expr = await loading;
    const compiled = vegaLite.compile({ ...spec, width: node.clientWidth || spec.width }).spec;
    if (node.clientWidth < NARROW) narrow(compiled);
    views.get(node)?.finalize();
    // The node says what the chart shows. Its hundreds of marks would only be noise.
    const container = h("div", { "aria-hidden": "true" });
    const settings = { expr, renderer: "svg", container, hover: true, tooltip: showTip };
    const view = new vega.View(vega.parse(compiled, null, { ast: true }), settings);
    views.set(node, view);
    await view.runAsync();
    fill(node, container);
    resizing.observe(node);
  } catch (error) {
    console.warn("The live chart failed, so its picture is shown.", error);
    fill(node, h("img", { src: picture, alt: "" }));
  }
}
