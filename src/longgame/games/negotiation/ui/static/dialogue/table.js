/** A lawyer's seat in the tasks with talk: draft an offer, and choose what to say with it. */

import { fill, h } from "/static/js/dom.js";
import { button, excerpt, field, meter, notice } from "/static/js/parts.js";
import { createDraft, hasLastWord, LAST_WORD, lastCall } from "../draft.js";
import { speech } from "../talk.js";
import { createActs } from "./acts.js";
import { createDialogueBoard, resultOf } from "./board.js";
import { mostOf, pointsOf } from "./mandates.js";

const FULL_POINTS = 100;

export function dialogueTable(seat) {
  const now = () => seat.lane.frames.at(-1).view;
  const bestOf = (at) => {
    const scale = now().mandate.points[at];
    return now().clauses[at].values.at(scale[0] === mostOf(scale) ? 0 : -1);
  };
  const [draft, acts] = [createDraft(now, weigh, bestOf), createActs(now)];
  const [worths, closing, actions] = [h("div.split"), h("div"), h("p.actions")];
  const reply = h("div.stack", { "aria-live": "polite", "data-answer": true });
  const message = h("input", {
    maxlength: 500,
    autocomplete: "off",
    placeholder: "No script reads it",
  });
  const free = field("Free text, if you like", message, "wide");
  const controls = h("div.stack", reply, worths, acts.node, free, closing, actions);
  const board = createDialogueBoard({ extra: draft.slider, controls });
  let { renewal } = now();

  function appraise(terms) {
    const { mandate, clauses } = now();
    const { points, isPaired } = pointsOf(mandate, clauses, terms);
    const gain = points - mandate.reservation;
    const problem =
      points === null
        ? "breaks your dealbreaker"
        : gain < 0 && `is ${-gain} short of your reservation`;
    return { points, isPaired, gain, problem };
  }

  function worth(name, terms) {
    const { points, isPaired, gain, problem } = appraise(terms);
    return h(
      "p.reading",
      h("span", name, problem && h("strong.toned.bad", ` ${problem}, so it cannot be signed`)),
      h(
        "strong",
        !problem && `${points} points${isPaired ? " with the pair" : ""}: a gain of ${gain}`,
      ),
      meter((points ?? 0) / FULL_POINTS, now().mandate.reservation / FULL_POINTS),
    );
  }

  function act(label, kind, attributes) {
    const send = () => {
      const terms = kind === "offer" ? draft.read() : undefined;
      const text = message.value.trim() || undefined;
      if (!seat.move({ action_type: kind, terms, acts: acts.read(), message: text })) return;
      message.value = "";
      acts.clear();
    };
    return button(label, send, { "data-key": label, ...attributes });
  }

  function weigh() {
    const theirs = now().standing_offer;
    fill(worths, worth("Your draft", draft.read()), theirs && worth("Their offer", theirs));
    fill(
      actions,
      act("Send this offer", "offer", {
        class: "primary",
        disabled: appraise(draft.read()).problem,
      }),
      act("Accept theirs", "accept", { disabled: !theirs || appraise(theirs).problem }),
      act("Walk away", "walk_away"),
    );
  }

  function caution({ action_type: kind }) {
    const view = now();
    const ending =
      view.renewals > 1 ? "End this renewal with no deal?" : "End the talks with no deal?";
    if (kind === "walk_away")
      return view.standing_gain > 0 ? `You could sign their offer. ${ending}` : ending;
    return kind === "offer" && hasLastWord(view) && `${LAST_WORD} ${ending}`;
  }

  /** Their last move or, until this side has moved in a new renewal, how the last one ended too. */
  function news({ history, past, role }) {
    const done = !history.some((remark) => remark.role === role) && past.at(-1);
    const last = history.at(-1);
    return [
      done && [
        notice(
          [
            h("strong", `Renewal ${past.length} is over. `),
            resultOf(done),
            " You have a new brief.",
          ],
          done.deal ? "good" : "warn",
        ),
        h("details", h("summary", "How it went"), excerpt(done.minutes)),
      ],
      h("ul.talk", last && last.role !== role ? speech(last) : h("li.note", "You open.")),
    ];
  }

  function show() {
    const { lane, seen } = seat;
    const view = now();
    board.show({ lane, index: lane.last });
    board.node.classList.toggle("closed", seen.done);
    controls.hidden = seen.done;
    if (view.renewal !== renewal) draft.restart();
    ({ renewal } = view);
    weigh();
    fill(closing, lastCall(view));
    fill(reply, news(view));
  }

  return { node: board.node, show, caution, withheld: board.withheld, explain: board.explain };
}
