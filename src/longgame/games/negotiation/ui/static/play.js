/** A lawyer's seat: draft an offer on the contract itself, talk, and predict. */

import { fill, h } from "/static/js/dom.js";
import { button, field, meter, select } from "/static/js/parts.js";
import { plainTable, playingPage } from "/static/js/playing.js";
import { createBriefBoard } from "./board.js";
import { dialogueTable } from "./dialogue/table.js";
import { createDraft, hasLastWord, LAST_WORD, lastCall } from "./draft.js";
import { createGuesses } from "./guesses.js";
import { speech } from "./talk.js";
import { nameOf, objection, utility, worthOf } from "./terms.js";

function lawyersTable(seat) {
  const now = () => seat.lane.frames.at(-1).view;
  const draft = createDraft(now, weigh);
  const [worths, closing, answering, actions, guessing] = [
    h("div.split"),
    h("div"),
    h("div"),
    h("p.actions"),
    h("div"),
  ];
  const message = h("input", {
    maxlength: 500,
    autocomplete: "off",
    placeholder: "Only the terms bind",
  });
  const answer = select([["", "Say nothing"], "low", "medium", "high"], "");
  const reply = h("ul.talk", { "aria-live": "polite", "data-answer": true });
  const controls = h(
    "div.stack",
    reply,
    worths,
    answering,
    field("A message, if you like", message, "wide"),
    closing,
    actions,
    guessing,
  );
  const board = createBriefBoard({ extra: draft.slider, controls });
  let guesses, topic;

  function worth(name, terms) {
    const { brief, clauses } = now();
    const [value, problem] = [worthOf(brief, clauses, terms), objection(brief, clauses, terms)];
    return h(
      "p.reading",
      h("span", name, problem && h("strong.toned.bad", ` ${problem}`)),
      h("strong", `worth ${utility(value)} to you`),
      meter(value, brief.reservation_utility),
    );
  }

  function weigh() {
    fill(
      worths,
      worth("Your draft", draft.read()),
      now().standing_offer && worth("Their offer", now().standing_offer),
    );
  }

  const act = (label, action, attributes) =>
    button(
      label,
      () => {
        const talk = {
          message: message.value.trim() || undefined,
          answer: answer.value || undefined,
        };
        if (seat.move({ ...action(), ...talk, prediction: guesses.read() }))
          message.value = answer.value = "";
      },
      { "data-key": label, ...attributes },
    );

  function caution({ action_type: kind, terms }) {
    const view = now();
    const { brief, clauses, standing_offer: theirs } = view;
    const fault = (offer) => offer && objection(brief, clauses, offer);
    if (kind === "accept")
      return (
        fault(theirs) &&
        `Their offer ${fault(theirs)} in your brief, so it is worse for you than no deal. Accept it?`
      );
    if (kind === "walk_away")
      return theirs && !fault(theirs) && "You could sign their offer. End the talks with no deal?";
    if (hasLastWord(view)) return `${LAST_WORD} End the talks with no deal?`;
    return (
      fault(terms) &&
      `Your offer ${fault(terms)} in your brief, and binds you if they accept. Send it?`
    );
  }

  function show() {
    const { lane, seen } = seat;
    board.show({ lane, index: lane.last });
    board.node.classList.toggle("closed", seen.done);
    controls.hidden = seen.done;
    const view = now();
    if (!guesses) {
      guesses = createGuesses(
        view,
        lane.frames.findLast(({ turn }) => turn?.action)?.turn.action.prediction,
      );
      topic = select(
        view.clauses.map(({ name }) => [name, nameOf(name)]),
        null,
        { "aria-label": "The clause to ask about" },
      );
      fill(guessing, guesses.node);
    }
    guesses.show(view);
    weigh();
    fill(closing, lastCall(view));
    const last = view.history.at(-1);
    fill(reply, last && last.role !== view.role ? speech(last) : h("li.note", "You open."));
    const question = last?.role !== view.role && last?.clause;
    fill(
      answering,
      question &&
        field(`They ask how much this matters: ${nameOf(question)}. You may lie.`, answer, "wide"),
    );
    fill(
      actions,
      act("Send this offer", () => ({ action_type: "offer", terms: draft.read() }), {
        class: "primary",
      }),
      act("Accept theirs", () => ({ action_type: "accept" }), { disabled: !view.standing_offer }),
      h(
        "span.asking",
        act("Ask about", () => ({ action_type: "ask", clause: topic.value })),
        topic,
      ),
      act("Walk away", () => ({ action_type: "walk_away" })),
    );
  }

  return { node: board.node, show, caution, withheld: board.withheld, explain: board.explain };
}

await playingPage({
  heading: "Your client has briefed you",
  text: "You know what each clause is worth to your side, and the least that you may sign. The other lawyer's brief is secret. Give way where it costs you little and them much. In framework_deal and key_account, they also talk, listen and bluff.",
  createTable(seat) {
    const { brief, mandate } = seat.lane.at(0).view;
    return (brief ? lawyersTable : mandate ? dialogueTable : plainTable)(seat);
  },
});
