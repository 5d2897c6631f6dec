/** The voice in Vex's ear. It always says who is really speaking. */

import { h } from "/static/js/dom.js";
import { button, tag } from "/static/js/parts.js";
import { inWords } from "./story.js";

const STAND_IN = "reference";

export function operatorSays(adviser, follow) {
  const { state, name, advice, problem } = adviser;
  const override = advice?.trace?.override;
  const [line, action] = {
    off: () => [h("p.note", name ? "Standing by." : "The line is quiet. You are on your own.")],
    thinking: () => [h("p.busy", "Thinking…")],
    failed: () => [
      h("p.note", h("strong.toned.warn", "No Operator. "), problem),
      name !== STAND_IN &&
        button(`Call the script ${STAND_IN}`, () => adviser.choose(STAND_IN), {
          class: "small",
          "data-key": "follow",
        }),
    ],
    ready: () => [
      h(
        "p",
        h(
          "span.advice",
          advice.action ? `“${inWords(advice.action)}.”` : "Only static: its reply holds no move.",
        ),
        override &&
          h(
            "span.note",
            tag("override", "warn"),
            ` That is ${STAND_IN}'s move. The agent said “${override.proposed}”. ${override.reason}`,
          ),
      ),
      advice.action &&
        button(["Go there ", h("kbd", "F")], follow, { class: "small", "data-key": "follow" }),
    ],
  }[state]();
  return [h("span.eyebrow", "Operator", name && h("code", name)), line, action];
}
