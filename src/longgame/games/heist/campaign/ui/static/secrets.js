/** The city's secrets: what the crew has seen of each and, at the end, the truth and the claims. */

import { h } from "/static/js/dom.js";
import { title } from "/static/js/format.js";
import { game } from "/static/js/game.js";

const { goods: GOODS, routes: ROUTES, ally_reputation: ALLY } = game.facts;
const ABOUT = {
  code: (job) => [`the code to the ${job} is`, "with the"],
  exit: (job) => [`the clear route from the ${job} is`, "the"],
  price: (faction) => [`the price of the ${faction} is`, ""],
  rival: (faction) => [`the rival of the ${faction} is`, "the"],
  bonus: (sector) => [`the bonus of ${sector} is`, ""],
};

const list = (type) => (items) => new Intl.ListFormat("en-GB", { type }).format(items);
export const [either, both] = [list("disjunction"), list("conjunction")];

export const named = (things, name) => things.find((each) => each.name === name);

export const isAlly = ({ reputation }, faction) => reputation[faction] >= ALLY;

export const nameOf = (name) =>
  GOODS.includes(name) || ROUTES.includes(name) ? name : title(name);

/** One of the game's own sentences, with the city's names written as the page writes them. */
export function withNames({ city }, text) {
  const things = [...city.jobs, ...city.factions, ...city.informants];
  const names = new Set([...city.sectors, ...things.map(({ name }) => name)]);
  return text.replace(/\w+/g, (word) => (names.has(word) ? title(word) : word));
}

/** The answers that the crew's own eyes have left to a question, such as `code/mint`. */
export function possible({ known, city }, question) {
  const [kind, subject] = question.split("/");
  if (known[question]) return known[question];
  if (kind === "code") return named(city.jobs, subject).insiders;
  if (kind === "rival") return named(city.factions, subject).rivals;
  return kind === "exit" ? ROUTES : GOODS;
}

export function inWords(question, answers, isDenial = false) {
  const [kind, subject] = question.split("/");
  const [opening, joint] = ABOUT[kind](title(subject));
  return [opening, isDenial && "not", joint, either(answers.map(nameOf))].filter(Boolean).join(" ");
}

/** What is left of a secret, with its answer once the `truth` is out. `show` draws one answer. */
export function secret({ view, truth }, question, show = nameOf) {
  const left = possible(view, question);
  if (left.length === 1) return h("strong.seen", show(left[0]));
  return [
    left.map((answer, at) => [at > 0 && (at < left.length - 1 ? ", " : " or "), show(answer)]),
    truth && h("span.truly", ` (truly ${nameOf(truth[question])})`),
  ];
}

/** One of the outcome's claims, which is `question=answer` or `question!=answer`. */
export function judged(claim, truth) {
  const [, question, not, answer] = claim.match(/^(.*?)(!?)=(.*)$/);
  const isDenial = Boolean(not);
  return {
    text: inWords(question, [answer], isDenial),
    isTrue: (truth[question] === answer) !== isDenial,
  };
}
