/** Building pages from data. Text is only ever a text node, so it cannot become markup. */

const SVG = "http://www.w3.org/2000/svg";

export const isCalm = matchMedia("(prefers-reduced-motion: reduce)").matches;

const present = (children) =>
  children.flat(Infinity).filter((child) => child != null && child !== false && child !== "");

function build(namespace, selector, children) {
  const [tag, ...classes] = selector.split(".");
  const node = namespace ? document.createElementNS(namespace, tag) : document.createElement(tag);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (value == null || value === false) continue;
    if (name === "class") classes.push(...value.split(" "));
    else if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) node.style.setProperty(name, value);
    else node.setAttribute(name, value === true ? "" : value);
  }
  for (const name of present(classes)) node.classList.add(name);
  node.append(...present(children));
  return node;
}

/** An element, from `"tag.class"`, optional attributes (`onclick` and `--share` too), and children. */
export const h = (selector, ...children) => build(null, selector, children);

export const svg = (selector, ...children) => build(SVG, selector, children);

/** Replace a node's children. A focus on one with a `data-key` goes to its successor, or a neighbour. */
export function fill(node, ...children) {
  const focused = document.activeElement;
  const keyed = () => [...node.querySelectorAll("[data-key]")];
  const place = node.contains(focused) && node !== focused ? keyed().indexOf(focused) : null;
  node.replaceChildren(...present(children));
  if (place === null) return node;
  const all = keyed();
  const same = all.filter((each) => each.dataset.key === focused.dataset.key);
  const heirs = place < 0 ? [focused] : [...same, ...all.slice(place), ...all.reverse()];
  heirs.find((each) => each.isConnected && !each.disabled)?.focus({ preventScroll: true });
  return node;
}

export const query = new URLSearchParams(location.search);

/** A query string, in which a list repeats its name and a null is left out. */
export function toQuery(values) {
  const pairs = Object.entries(values).flatMap(([name, value]) =>
    [value].flat().map((each) => [name, each]),
  );
  return String(new URLSearchParams(pairs.filter(([, value]) => value != null)));
}

let shown = location.search;

/** Make the address lead back to what is shown. With `isNew`, Back leads to what was before. */
export function setAddress(values, { hash = "", isNew = false } = {}) {
  const search = toQuery(values);
  const address = `${location.pathname}${search && "?"}${search}${hash}`;
  history[isNew ? "pushState" : "replaceState"](null, "", address);
  shown = location.search;
}

/** Each name in a query, with all of its values. */
export const fromQuery = (pairs) =>
  Object.fromEntries([...pairs.keys()].map((name) => [name, pairs.getAll(name)]));

/** Change some names in the address, and keep the rest. */
export const updateAddress = (changes) =>
  setAddress(
    { ...fromQuery(new URLSearchParams(location.search)), ...changes },
    { hash: location.hash },
  );

// A page draws itself from its address, so it starts again at one that Back or Forward leads to.
addEventListener("popstate", () => location.search !== shown && location.reload());

/** Bring the answer to an action into sight, if it is not. */
export function reveal(node) {
  if (node) node.scrollIntoView({ block: "nearest" });
}

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
