/** The upload form, and the entrant's own entries. The token is never stored. */

import { get, Refusal, send } from "/static/js/api.js";
import { fill, h, reveal } from "/static/js/dom.js";
import { when } from "/static/js/format.js";
import { attempt, button, field, form, interval, notice, table, tag } from "/static/js/parts.js";

const NAME_KEY = "longgame.file.v1.";
const TONES = { queued: "warn", scored: "good", refused: "bad" };

export const hash = (sha256) => h("code", { title: sha256 }, `${sha256.slice(0, 12)}…`);

const resultOf = ({ status, reason, score }) => [
  tag(status, TONES[status]),
  " ",
  score && interval({ ...score, mean: score.mean_xp }),
  reason && h("small.wordy", reason),
];

/** The server is never told a file's name, so this browser keeps it. Storage may be forbidden. */
const fileNames = {
  known: new Map(),
  get(sha256) {
    return this.known.get(sha256) ?? this.stored((store) => store.getItem(NAME_KEY + sha256));
  },
  set(sha256, name) {
    this.known.set(sha256, name);
    this.stored((store) => store.setItem(NAME_KEY + sha256, name));
  },
  stored(use) {
    try {
      return use(localStorage);
    } catch {
      return null;
    }
  },
};

async function requireSendable({ name, size }) {
  const { archive_bytes: most } = await get("/games/competitions/limits");
  if (!size) throw new Refusal(422, `${name} is empty. Choose the archive that you packed.`);
  if (size > most)
    throw new Refusal(413, `${name} is too large. An archive is at most ${most / 2 ** 20} MiB.`);
}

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
    const hasFinal = submissions.some((entry) => entry.final);
    const row = (entry) => [
      [h("strong.name", fileNames.get(entry.sha256)), " ", hash(entry.sha256)],
      resultOf(entry),
      ...(hasFinal ? [entry.final ? resultOf(entry.final) : ""] : []),
      when(entry.submitted_at),
    ];
    const headings = [
      "File",
      "XP on the public banks",
      hasFinal && "XP on the secret banks",
      "Sent",
    ];
    fill(
      list,
      submissions.length
        ? table("Your entries", headings.filter(Boolean), submissions.reverse().map(row))
        : notice("You have sent nothing yet."),
    );
  }

  const withToken = (doing, work) => () =>
    token.reportValidity() &&
    attempt(status, doing, async () => {
      const given = { "Entrant-Token": token.value.trim() };
      // A wrong token is found out before a large file is sent.
      const { submissions } = await get(`${path}/submissions`, {}, given);
      headers = given;
      const said = await work?.(submissions);
      await refresh();
      await onchange();
      if (said) fill(status, said);
      reveal(said ? status : list);
    });

  const upload = withToken("Uploading…", async (earlier) => {
    const [chosen] = file.files;
    await requireSendable(chosen);
    const sent = await send(`${path}/submissions`, chosen, {
      ...headers,
      "Content-Type": "application/zip",
    });
    fileNames.set(sent.sha256, chosen.name);
    return earlier.some(({ id }) => id === sent.id)
      ? notice(
          `You sent ${chosen.name} before, on ${when(sent.submitted_at)}, so nothing has changed.`,
          "warn",
        )
      : notice(
          `${chosen.name} is received. Its score, or why it is refused, appears below.`,
          "good",
        );
  });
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
