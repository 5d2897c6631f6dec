/** Speech acts: in words, and as the lines that a player adds to a move. */

import { fill, h } from "/static/js/dom.js";
import { game } from "/static/js/game.js";
import { button, select } from "/static/js/parts.js";
import { lowered, nameOf, spelled } from "../terms.js";

const { most_acts: MOST_ACTS, clauses_named: CLAUSES_NAMED } = game.facts;

/** Each kind's label, and the word that joins its two blanks. */
const CLAIMS = {
  high: ["This matters a lot:"],
  medium: ["This matters somewhat:"],
  low: ["This matters little:"],
  limit: ["Our limit is on", "at"],
  same: ["We want what you want on"],
  pair: ["We need together", "and"],
  trade: ["We would give way on", "to get"],
  final: ["This offer is final"],
  leave: ["We will leave in turn"],
};
const MANNERS = {
  yes: ["Yes to your trade"],
  no: ["No to your trade"],
  near: ["Your offer is near"],
  far: ["Your offer is far off"],
  warm: ["A warm word"],
  curt: ["A curt word"],
  earnest: ["We mean it"],
  doubt: ["We do not believe you"],
  sore: ["We are sore"],
  pleased: ["We are pleased"],
};
const KINDS = { ...CLAIMS, ...MANNERS };

export function actInWords({ kind, clause, other, value }) {
  const [label, joint] = KINDS[kind];
  const last = other ? lowered(other) : clause && value != null ? spelled(clause, value) : value;
  const opening = label.replace(/^./, (first) => first.toLowerCase());
  return [opening, clause && lowered(clause), joint, last].filter(Boolean).join(" ");
}

/** A line can spell only a well-formed act, and every line goes with the next move. */
function createLine({ clauses, turn, max_turns: turns }, remove) {
  const group = (label, kinds) =>
    h(
      "optgroup",
      { label },
      Object.entries(kinds).map(([value, [text]]) => h("option", { value }, text)),
    );
  const kind = h(
    "select",
    { "aria-label": "What to say", onchange: draw },
    group("Claims", CLAIMS),
    group("These move no script", MANNERS),
  );
  const named = (list) => list.map(({ name }) => [name, nameOf(name)]);
  const clause = select(named(clauses), null, { "aria-label": "Its clause", onchange: draw });
  const [node, rest] = [h("li.act"), h("span.blanks")];
  let last;

  function choices() {
    const { name, values } = clauses.find((each) => each.name === clause.value);
    if (CLAUSES_NAMED[kind.value] === 2)
      return ["Its second clause", named(clauses.filter((each) => each.name !== name))];
    if (kind.value === "limit")
      return ["Its limit", values.map((value) => [value, spelled(name, value)])];
    const left = Array.from({ length: turns - turn + 1 }, (_, at) => turn + at);
    return kind.value === "leave" ? ["Its turn", left] : [];
  }

  function draw() {
    const [label, options] = choices();
    last = label && select(options, last?.value, { "aria-label": label });
    clause.hidden = !CLAUSES_NAMED[kind.value];
    const joint = KINDS[kind.value][1];
    fill(rest, joint && h("span.note", joint), last).hidden = !last;
  }

  function read() {
    const act = { kind: kind.value, clause: clause.hidden ? undefined : clause.value };
    if (!last) return act;
    if (CLAUSES_NAMED[act.kind] === 2) return { ...act, other: last.value };
    return { ...act, value: Number.isNaN(Number(last.value)) ? last.value : Number(last.value) };
  }

  draw();
  fill(node, kind, clause, rest, button("Remove", remove, { class: "small" }));
  return { node, read, focus: () => kind.focus() };
}

export function createActs(now) {
  const lines = new Set();
  const list = h("ul.panel");
  const add = button("Add something to say", addLine, { class: "small" });

  function draw() {
    fill(
      list,
      [...lines].map((line) => line.node),
    ).hidden = !lines.size;
    add.disabled = lines.size >= MOST_ACTS;
  }

  function addLine() {
    const line = createLine(now(), () => {
      lines.delete(line);
      draw();
      add.focus();
    });
    lines.add(line);
    draw();
    line.focus();
  }

  draw();
  const about = `Up to ${MOST_ACTS} with a move. They hear them in prose. Any may be false, but they check your offers against your word.`;
  return {
    node: h("div.panel", list, h("p.adding", add, h("span.note", about))),
    read: () => [...lines].map((line) => line.read()),
    clear() {
      lines.clear();
      draw();
    },
  };
}
