/** Who shares what with whom, and the links that were drawn. Ads stand with their reseller. */

import { h, svg } from "/static/js/dom.js";
import { TONES } from "./cases.js";

const [COLUMNS, CELL, RADIUS] = [3, 116, 38];

/** `links` are the pairs that were linked. With an `outcome`, the members of real rings are marked. */
export function linkGraph({ cases, groups }, links, chosen, outcome) {
  const resold = cases.filter(({ listing }) => listing.reseller);
  const resellers = Map.groupBy(resold, ({ listing }) => listing.reseller);
  const rest = cases.filter(
    ({ listing }) => !listing.reseller && groups.flat().includes(listing.ad_id),
  );
  if (rest.length) resellers.set("new", rest);
  const spots = new Map();
  const names = [...resellers].map(([name, members], at) => {
    const [x, y] = [at % COLUMNS, Math.floor(at / COLUMNS)].map((place) => (place + 0.5) * CELL);
    for (const [place, each] of members.entries()) {
      const angle = (2 * Math.PI * place) / members.length;
      spots.set(each.listing.ad_id, {
        ...each,
        x: x + RADIUS * Math.sin(angle),
        y: y - RADIUS * Math.cos(angle) + 4,
      });
    }
    return svg("text.reseller", { x: x - 48, y: y - 38 }, name);
  });
  const edge = (kind, from, to) => {
    const [a, b] = [spots.get(from), spots.get(to)];
    return a && b && svg("line", { class: kind, x1: a.x, y1: a.y, x2: b.x, y2: b.y });
  };
  const shared = cases.flatMap(({ listing, findings }) =>
    findings.flatMap(({ shares = [] }) =>
      shares.map(({ ad_id: id }) => edge("shared", ...[listing.ad_id, id].sort())),
    ),
  );
  const linked = links.map((pair) => edge("linked", ...pair));
  const inRings = Object.values(outcome?.details.rings ?? {}).flatMap((ring) =>
    Object.values(ring).flat(),
  );
  const nodes = [...spots].map(([id, { x, y, verdict }]) =>
    svg(
      "g",
      { class: `${TONES[verdict?.verdict] ?? ""} ${id === chosen ? "chosen" : ""}` },
      inRings.includes(id) && svg("circle.ring", { cx: x, cy: y, r: 15 }),
      svg("circle", { cx: x, cy: y, r: 11 }),
      svg("text", { x, y: y + 4 }, id),
    ),
  );
  const said = links.length
    ? `Linked: ${links.map((pair) => pair.join(" and ")).join("; ")}.`
    : "Nothing is linked yet.";
  const viewBox = `0 0 ${COLUMNS * CELL} ${Math.ceil(resellers.size / COLUMNS) * CELL}`;
  const isRead = !outcome && cases.some(({ listing }) => listing.application);
  const key = isRead
    ? "A line is a link. Shared identifiers are in the documents, and are drawn at the end."
    : "A dashed line is a shared token, and a solid one a link.";
  return [
    svg("svg.graph", { viewBox, role: "img", "aria-label": said }, names, shared, linked, nodes),
    h("p.note", `${key} ${outcome ? "A red halo marks a real ring's member. " : ""}${said}`),
  ];
}
