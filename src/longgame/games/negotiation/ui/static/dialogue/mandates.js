/** What a contract is worth under a mandate, which is a brief in the tasks with talk. */

import { sum } from "/static/js/format.js";

/** Its `points`, or null if it breaks the dealbreaker, and whether it has the pair's bonus. */
export function pointsOf({ role, points, pair, bonus }, clauses, terms) {
  const ranks = clauses.map(({ name, values }) => values.indexOf(terms[name]));
  const each = ranks.map((rank, at) => points[at][rank]);
  const isPaired = clauses.every(({ name, values }, at) => {
    const top = values.length - 1;
    return !pair.includes(name) || 2 * (role === "vendor" ? ranks[at] : top - ranks[at]) >= top;
  });
  return { points: each.includes(null) ? null : sum(each) + (isPaired ? bonus : 0), isPaired };
}

export const mostOf = (scale) => Math.max(...scale);

/** A mandate as the contract draws it. The other side's, once it is out, has no `importances`. */
export const sideOf = ({ role, points, pair, shared, importances }, clauses) => ({
  role,
  points,
  bars: (at) => clauses[at].values.filter((_, rank) => points[at][rank] === null),
  stake(at) {
    const { name } = clauses[at];
    const isReversed = points[at].at(role === "vendor" ? 0 : -1) === mostOf(points[at]);
    const notes = [
      importances?.[at],
      (shared ? name === shared : isReversed) && "shared",
      pair.includes(name) && "pair",
    ];
    return [`${mostOf(points[at])} to the ${role}`, ...notes.filter(Boolean)].join(", ");
  },
});
