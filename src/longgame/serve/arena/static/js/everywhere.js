/** What every page does. */

import { h } from "./dom.js";
import { toast } from "./parts.js";

for (const form of document.querySelectorAll("form[data-slow]")) {
  form.addEventListener("submit", (event) => {
    const isFresh = new FormData(form, event.submitter).get("source") === "fresh";
    if (isFresh) toast(h("span.busy", form.dataset.slow));
  });
}
addEventListener("pagehide", () => toast(null));

// On a phone, the current tab may lie beyond the edge.
for (const link of document.querySelectorAll("nav [aria-current]:not([aria-current=false])")) {
  const nav = link.parentElement;
  nav.scrollLeft = link.offsetLeft - nav.offsetLeft - (nav.clientWidth - link.clientWidth) / 2;
}

document.querySelector("details:target")?.setAttribute("open", "");
