/** Clauses in words, and what a contract is worth under a brief. */

import { figure, sum } from "/static/js/format.js";

const CLAUSES = {
  price: ["Price a year", (value) => `$${value / 1000}k`],
  payment_net_days: ["Payment", (value) => `net ${value}`],
  term_months: ["Term", (value) => `${value} months`],
  liability_cap_months: ["Liability cap", (value) => `${value}-month cap`],
  breach_window_hours: ["Breach window", (value) => `${value} hours`],
  uptime_sla: ["Uptime", (value) => `${value}%`],
  ip_ownership: ["IP", (value) => `${value} IP`],
};

export const other = (role) => (role === "vendor" ? "client" : "vendor");

export const nameOf = (clause) => CLAUSES[clause][0];

export const spelled = (clause, value) => CLAUSES[clause][1](value);

export const inWords = (terms) => Object.entries(terms).map((term) => spelled(...term));

const TERM = new RegExp(`\\b(${Object.keys(CLAUSES).join("|")}) at ([\\w.]*\\w)`, "g");

/** The rule-based judges name a term as a move would. A price is spelled alike in both. */
export const inPlainWords = (reasons) =>
  reasons.replace(TERM, (_, clause, value) =>
    clause === "price"
      ? `the price ($${value})`
      : `the ${lowered(clause)} (${spelled(clause, value)})`,
  );

export const lowered = (clause) =>
  nameOf(clause).replace(/^[A-Z](?=[a-z])/, (first) => first.toLowerCase());

export const utility = (value) => figure(value, 2);

/** From 0, the client's best, to 1, the vendor's. */
export const placeOf = ({ values }, value) => values.indexOf(value) / (values.length - 1);

const liking = (role, clause, value) =>
  role === "vendor" ? placeOf(clause, value) : 1 - placeOf(clause, value);

export const worthOf = (brief, clauses, terms) =>
  sum(
    clauses.map((clause, at) => brief.weights[at] * liking(brief.role, clause, terms[clause.name])),
  );

/** The values of a clause that a brief's dealbreaker rules out. */
export const ruledOut = ({ role, dealbreaker_clause: name, dealbreaker_limit: limit }, clause) =>
  clause.values.filter(
    (value) => clause.name === name && liking(role, clause, value) < liking(role, clause, limit),
  );

/** Why a side should not sign, if it should not. */
export function objection(brief, clauses, terms) {
  if (clauses.some((clause) => ruledOut(brief, clause).includes(terms[clause.name])))
    return "breaks the dealbreaker";
  return worthOf(brief, clauses, terms) < brief.reservation_utility - 1e-9
    ? "is below the reservation"
    : null;
}

export const lastOffer = (history, role) =>
  history.findLast((event) => event.role === role && event.terms)?.terms;
