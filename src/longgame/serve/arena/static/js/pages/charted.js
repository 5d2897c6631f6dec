/** A page whose only live parts are its charts. */

import { get } from "../api.js";
import { drawChart } from "../charts.js";
import { attempt } from "../parts.js";

for (const figure of document.querySelectorAll("[data-spec]")) {
  const node = figure.querySelector(".chart");
  const height = Number(figure.dataset.height);
  const fitted = { height, autosize: { type: "fit", contains: "padding" } };
  node.style.setProperty("--chart-height", `${height}px`);
  attempt(node, "Drawing…", async () =>
    drawChart(
      node,
      { ...(await get(figure.dataset.spec)), ...fitted },
      figure.querySelector("a").href,
    ),
  );
}
