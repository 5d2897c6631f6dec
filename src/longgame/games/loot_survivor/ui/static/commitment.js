/** The organiser's promise of the secret banks, which the browser checks for itself. */

import { fill, h } from "/static/js/dom.js";
import { field, form, notice } from "/static/js/parts.js";

async function sha256(text) {
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text));
  return Array.from(new Uint8Array(digest), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

export function commitmentOf({ id, commitment, reveal }) {
  const command = h("code", `longgame board verify ${id}`);
  const heading = [
    h("h2", "The commitment"),
    h(
      "p.prose",
      "Three secret banks decide the result. This is the SHA-256 of their seeds and a salt, fixed before the first entry.",
    ),
    h("pre.excerpt", { tabindex: 0 }, commitment),
  ];
  if (!reveal)
    return [
      heading,
      h(
        "p.note",
        "Note it down now. After the close, the seeds and the salt appear here, and you can check that they give it.",
      ),
    ];
  const inputs = [reveal.seeds.join(","), reveal.salt, commitment].map((value) =>
    h("input", { value, required: true, spellcheck: "false" }),
  );
  const verdict = h("div");

  async function check() {
    // Browsers keep their hashes from pages that come over plain HTTP from another machine.
    if (!crypto.subtle)
      return fill(
        verdict,
        notice(["This browser cannot hash on this page. Run ", command, " instead."], "warn"),
      );
    const [seeds, salt, noted] = inputs.map((input) => input.value.trim());
    const found = await sha256(`${seeds.replaceAll(" ", "")}|${salt}`);
    const isKept = found === noted.toLowerCase();
    return fill(
      verdict,
      notice(
        isKept
          ? "It holds: these seeds and this salt give that commitment."
          : `It does not hold: they give ${found}.`,
        isKept ? "good" : "bad",
      ),
    );
  }

  const fields = ["The seeds", "The salt", "The commitment that you noted"].map((label, at) =>
    field(label, inputs[at], "wide"),
  );
  return [
    heading,
    form("form.toolbar", check, fields, h("button.primary", { type: "submit" }, "Check it")),
    verdict,
    h(
      "p.note",
      "Your browser does the hashing. To score an archive again as well, run ",
      command,
      " with ",
      h("code", "--rank 1"),
      ".",
    ),
  ];
}
