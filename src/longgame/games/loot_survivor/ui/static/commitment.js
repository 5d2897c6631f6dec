/** The organiser's promise of the secret banks, which the browser checks for itself. */

import { fill, h } from "/static/js/dom.js";
import { command, field, form, notice } from "/static/js/parts.js";

const SHA256 = /^[0-9a-f]{64}$/i;

async function sha256(text) {
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text));
  return Array.from(new Uint8Array(digest), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

export function commitmentOf({ id, commitment, reveal }, hasWinner) {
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
  // A check against the server's own value would prove nothing, so that field starts empty.
  const inputs = [reveal.seeds.join(","), reveal.salt, ""].map((value) =>
    h("input", {
      value,
      required: true,
      spellcheck: "false",
      autocomplete: "off",
      oninput: follow,
    }),
  );
  const [verdict, terminal] = [h("div"), h("div")];
  const read = () => inputs.map((input) => input.value.trim());

  /** A verdict holds only for the values that it was given. */
  function follow() {
    const noted = read()[2].match(SHA256)?.[0];
    const line = `longgame board verify ${id} --server ${location.origin} --commitment ${noted ?? "HEX"}${hasWinner ? " --rank 1" : ""}`;
    fill(terminal, command(line));
    fill(verdict);
    if (noted && read().every(Boolean)) check();
  }

  async function check() {
    const given = read();
    const [seeds, salt, noted] = given;
    // Browsers keep their hashes from pages that come over plain HTTP from another machine.
    const found = crypto.subtle && (await sha256(`${seeds.replaceAll(" ", "")}|${salt}`));
    if (String(given) !== String(read())) return;
    const [text, tone] = !found
      ? ["This browser cannot hash on this page. Run the command below instead.", "warn"]
      : found === noted.toLowerCase()
        ? ["It holds: these seeds and this salt give that commitment.", "good"]
        : [`It does not hold: they give ${found}.`, "bad"];
    fill(verdict, notice(text, tone));
  }

  const fields = ["The seeds", "The salt", "The commitment that you noted"].map((label, at) =>
    field(label, inputs[at], "wide"),
  );
  follow();
  return [
    heading,
    form("form.toolbar", check, fields, h("button.primary", { type: "submit" }, "Check it")),
    verdict,
    h(
      "p.note",
      `Your browser does the hashing. A terminal checks the ranking too${hasWinner ? ", and scores the winner again" : ""}:`,
    ),
    terminal,
  ];
}
