/** Numbers and names, as the pages show them. */

export function figure(value, digits) {
  const places = digits ?? (Number.isInteger(value) ? 0 : Math.abs(value) >= 10 ? 1 : 3);
  const options = { minimumFractionDigits: places, maximumFractionDigits: places };
  return value.toLocaleString("en", { ...options, signDisplay: "negative" }).replace("-", "−");
}

export const signed = (value, digits) => (value > 0 ? "+" : "") + figure(value, digits);

export const percent = (share) => `${figure(100 * share, 0)}%`;

export const words = (name) => String(name).replaceAll("_", " ");

export const sentence = (name) => words(name).replace(/^./, (first) => first.toUpperCase());

export const title = (name) => words(name).replace(/\b./g, (first) => first.toUpperCase());

export const count = (number, noun) => `${figure(number)} ${noun}${number === 1 ? "" : "s"}`;

export const sum = (numbers) => numbers.reduce((total, each) => total + each, 0);

export const toneOf = (value) => (value > 1e-9 ? "good" : value < -1e-9 ? "bad" : "");

export const when = (time) =>
  new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
