/** What every page does. */

import "./gestures.js";
import { h } from "./dom.js";
import { labelCells, toast } from "./parts.js";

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

for (const table of document.querySelectorAll(".scrolls > table")) labelCells(table);

// A fold with an id is named in the address while it is the last to have been opened.
const folds = [...document.querySelectorAll("details[id]")];
const hashOf = (fold) => `#${encodeURIComponent(fold.id)}`;

function unfold() {
  const named = folds.find((fold) => hashOf(fold) === location.hash);
  if (!named) return;
  named.open = true;
  named.scrollIntoView();
}

for (const fold of folds) {
  fold.querySelector("summary").addEventListener("click", () => {
    if (fold.open && location.hash !== hashOf(fold)) return;
    const hash = fold.open ? "" : hashOf(fold);
    history.replaceState(null, "", location.pathname + location.search + hash);
  });
}
addEventListener("hashchange", unfold);
unfold();
