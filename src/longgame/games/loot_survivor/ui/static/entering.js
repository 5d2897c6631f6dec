/** The upload form, and the entrant's own entries. The token is never stored. */

import { get, send } from "/static/js/api.js";
import { fill, h } from "/static/js/dom.js";
import { when } from "/static/js/format.js";
import { attempt, button, field, form, interval, notice, table, tag } from "/static/js/parts.js";

const TONES = { queued: "warn", scored: "good", refused: "bad" };

export const hash = (sha256) => h("code", { title: sha256 }, `${sha256.slice(0, 12)}…`);

export function createEntering(path, onchange) {
  const token = h("input", {
    type: "password",
    required: true,
    autocomplete: "off",
    pattern: " *[!-~]+ *",
  });
  const file = h("input", { type: "file", accept: ".zip", required: true });
  const [status, list] = [h("div"), h("div", { role: "status" })];
  const submit = h("button.primary", { type: "submit" }, "Upload");
  const closed = h("p.note", "Uploads are taken only while the competition is open.");
  let headers, shown;

  async function refresh() {
    if (!headers) return;
    const { submissions } = await get(`${path}/submissions`, {}, headers);
    if (shown === JSON.stringify(submissions)) return;
    shown = JSON.stringify(submissions);
    const row = (entry) => {
      const { status: state, reason, score } = entry.final ?? entry;
      return [
        when(entry.submitted_at),
        hash(entry.sha256),
        [tag(state, TONES[state]), reason && h("small.wordy", reason)],
        score ? interval({ ...score, mean: score.mean_xp }) : "",
      ];
    };
    fill(
      list,
      submissions.length
        ? table(
            "Your entries",
            ["Sent", "SHA-256", "Status", "#Mean XP"],
            submissions.reverse().map(row),
          )
        : notice("You have sent nothing yet."),
    );
  }

  const withToken = (doing, work) => () =>
    token.reportValidity() &&
    attempt(status, doing, async () => {
      const given = { "Entrant-Token": token.value.trim() };
      // A wrong token is found out before a large file is sent.
      await get(`${path}/submissions`, {}, given);
      headers = given;
      await work?.();
      await refresh();
      await onchange();
    });

  const upload = withToken("Uploading…", () =>
    send(`${path}/submissions`, file.files[0], { ...headers, "Content-Type": "application/zip" }),
  );
  const node = h(
    "section",
    h("h2", "Enter"),
    form(
      "form.toolbar",
      upload,
      field("Your token", token),
      field("Your archive", file),
      submit,
      button("Show my entries", withToken("Looking…")),
    ),
    closed,
    status,
    list,
  );
  return {
    node,
    /** A token that has since been revoked is reported by the next upload. */
    show({ phase }) {
      closed.hidden = phase === "open";
      submit.disabled = file.disabled = phase !== "open";
      return refresh().catch(() => null);
    },
  };
}
