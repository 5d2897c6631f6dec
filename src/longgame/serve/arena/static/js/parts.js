/** Small pieces that many pages use. */

import { fill, h, reveal } from "./dom.js";
import { count, figure, words } from "./format.js";

export const tag = (text, tone) => h("span.tag", { class: tone }, text);

export const interval = ({ mean, low, high }) => {
  const digits = Math.abs(mean) >= 10 ? 1 : 3;
  return [
    h("strong", figure(mean, digits)),
    h("small", `${figure(low, digits)} to ${figure(high, digits)}`),
  ];
};

export const source = (kind) => h("span.source", { class: kind }, kind);

export const busy = (text) => h("p.notice", { role: "status" }, h("span.busy", text));

export const notice = (text, tone, ...actions) =>
  h(
    "div.notice",
    { class: tone, role: tone === "bad" ? "alert" : "status" },
    h("span", text),
    actions,
  );

export const button = (label, onclick, attributes = {}) =>
  h("button", { type: "button", onclick, ...attributes }, label);

export const link = (label, href, attributes = {}) => h("a.button", { href, ...attributes }, label);

export const field = (label, control, kind) => h("label.field", { class: kind }, label, control);

export const form = (selector, onsubmit, ...children) =>
  h(
    selector,
    {
      onsubmit: (event) => {
        event.preventDefault();
        onsubmit(event);
      },
    },
    children,
  );

/** Each choice is a value, or a value and its label. */
export function select(choices, chosen, attributes = {}) {
  const options = choices
    .map((choice) => (Array.isArray(choice) ? choice : [choice, choice]))
    .map(([value, label]) =>
      h("option", { value: String(value), selected: value === chosen }, label),
    );
  return h("select", attributes, options);
}

/** A bar that is filled to `share`, with a notch at `mark`. The figure must stand beside it. */
export const meter = (share, mark) =>
  h("span.meter", { class: mark == null ? "" : "marked", "--share": share, "--mark": mark });

export const counters = (pairs) =>
  pairs.map(([name, value]) => h("div", h("dt", name), h("dd", value)));

const PLAYED = {
  unaided: "by remote players on their own",
  assisted: "with advice or a chosen seed",
  agents: "by the server's agents",
  unknown: "with no record of any help",
};

/** How many episodes ended in each way. `names` are the game's words for its reasons. */
export const endingsOf = (endings, names) =>
  Object.entries(endings)
    .map(([reason, total]) => `${names[reason] ?? words(reason)} ${figure(total)}`)
    .join(", ");

/** Who played what the counters count: in all, or in one `game`, with how those ended. */
export function playedBy(played, game) {
  return Object.entries(PLAYED).map(([kind, who]) => {
    const { episodes, endings } = game ? played[kind].games[game.name] : played[kind];
    const ended = endings ? `: ${endingsOf(endings, game.endings)}` : "";
    return episodes > 0 && h("li", `${count(episodes, "episode")} ${who}${ended}.`);
  });
}

export const panel = (heading, aside, ...children) =>
  h("section.card.panel", h("header", h("h2.eyebrow", heading), aside), children);

/** Text that may be long, and so scrolls, which a keyboard must be able to do too. */
export const excerpt = (text) => h("pre.excerpt", { tabindex: 0 }, text);

/** A heading that starts with `#` is over numbers. */
export function table(label, headings, rows) {
  const kinds = headings.map((heading) => (heading.startsWith("#") ? "number" : ""));
  const head = headings.map((text, at) =>
    h("th", { scope: "col", class: kinds[at] }, text.replace(/^#/, "")),
  );
  const body = rows.map((cells) =>
    h(
      "tr",
      cells.map((cell, at) => h("td", { class: kinds[at] }, cell)),
    ),
  );
  return h(
    "div.scrolls",
    { role: "region", tabindex: 0, "aria-label": label },
    labelCells(h("table", h("thead", h("tr", head)), h("tbody", body))),
  );
}

/** On a phone a row becomes a card, in which each figure stands under its own heading. */
export function labelCells(node) {
  const headings = [...node.tHead.rows[0].cells].map((cell) => cell.textContent.trim());
  for (const cell of node.querySelectorAll("td"))
    if (cell.firstElementChild || cell.textContent.trim())
      cell.dataset.label = headings[cell.cellIndex];
  return node;
}

/** A line for a terminal. Words in capitals are the reader's to fill in. */
export const command = (line) =>
  h(
    "pre.excerpt.command",
    { tabindex: 0 },
    line.split(" ").map((word, at) => [at > 0 && " ", h("span", word)]),
  );

let toastTimer;

/** A passing word at the foot of the window. With no `seconds`, it stays until it is replaced. */
export function toast(content, seconds) {
  const node = fill(document.getElementById("toast"), content);
  clearTimeout(toastTimer);
  if (seconds) toastTimer = setTimeout(() => fill(node), 1000 * seconds);
}

export const copyButton = (label, address) =>
  button(
    label,
    async () => {
      const url = String(new URL(address(), location.href));
      // Browsers keep the clipboard from pages that come over plain HTTP from another machine.
      const isCopied = await navigator.clipboard?.writeText(url).then(
        () => true,
        () => false,
      );
      toast(isCopied ? "The link is copied." : `Copy this link: ${url}`, isCopied ? 3 : 20);
    },
    { class: "small" },
  );

/** Do some work, and show in `node` that it is under way, and why it failed if it does. */
export async function attempt(node, doing, work) {
  const waiting = busy(doing);
  fill(node, waiting);
  try {
    await work();
    waiting.remove();
  } catch (error) {
    if (error.name !== "Refusal") throw error;
    const again = button("Try again", () => attempt(node, doing, work), { class: "small" });
    const isGone = [404, 410].includes(error.status);
    const afresh = isGone && link("Start afresh", location.pathname, { class: "small" });
    fill(node, notice(error.message, "bad", error.isFinal ? afresh : again));
    reveal(node);
  }
}
