/** Any game's view, drawn as the data that it is. */

import { fill, h } from "./dom.js";
import { figure, words } from "./format.js";
import { excerpt } from "./parts.js";

const isNested = (value) => value !== null && typeof value === "object";
const isFlatList = (value) => Array.isArray(value) && !value.some(isNested);

function scalar(value) {
  if (typeof value === "boolean") return value ? "yes" : "no";
  return typeof value === "number" ? figure(value) : (value ?? "none");
}

/** Fields that differ from those of `before` are marked. */
export function data(value, before = value) {
  if (!isNested(value)) return scalar(value);
  if (!Object.keys(value).length) return "none";
  if (isFlatList(value)) return value.map(scalar).join(", ");
  if (Array.isArray(value)) {
    return h(
      "ol.data-list",
      { tabindex: 0 },
      value.map((item) => h("li", data(item))),
    );
  }
  const fields = Object.entries(value).map(([name, each]) => {
    const isChanged = JSON.stringify(each) !== JSON.stringify(before?.[name]);
    const isWide = isNested(each) && !isFlatList(each) && Object.keys(each).length;
    const kind = `${isWide ? "nested" : ""} ${isChanged && !isWide ? "changed" : ""}`;
    return h("div", { class: kind }, h("dt", words(name)), h("dd", data(each, before?.[name])));
  });
  return h("dl.data", fields);
}

export function createBoard() {
  const node = h("div.card.plain");
  return {
    node,
    show({ lane, index }) {
      const { view, text } = lane.at(index);
      fill(
        node,
        h("h2.eyebrow", `What the ${words(lane.seat)} sees`),
        text && h("div", { "data-answer": true }, excerpt(text)),
        data(view, lane.frames[index - 1]?.view),
      );
    },
  };
}
