/** A competition: its clock, its record over time, its board, and the way in. */

import { get, poll, STOP } from "/static/js/api.js";
import { drawChart } from "/static/js/charts.js";
import { fill, h, query, toQuery, updateAddress } from "/static/js/dom.js";
import { figure, when } from "/static/js/format.js";
import {
  attempt,
  command,
  counters,
  field,
  interval,
  link,
  notice,
  select,
  source,
  table,
  tag,
} from "/static/js/parts.js";
import { commitmentOf } from "./commitment.js";
import { createEntering, hash } from "./entering.js";

const ROWS = 100;
const PHASES = { upcoming: "warn", open: "good", ended: "", closing: "warn", final: "" };
const EMPTY = {
  upcoming: "No entry can be sent until it opens.",
  open: "No entry is ranked yet. The first could be yours.",
  ended: "No entry is ranked, and no more can be sent.",
  closing: "No entry is ranked, and no more can be sent.",
  final: "It closed with no entry ranked.",
};
const UNITS = { d: 86400, h: 3600, m: 60, s: 1 };

const app = document.getElementById("app");

function span(ms) {
  let left = Math.max(0, Math.floor(ms / 1000));
  const parts = Object.entries(UNITS).map(([unit, seconds]) => {
    const whole = Math.floor(left / seconds);
    left -= whole * seconds;
    return `${unit === "d" ? whole : String(whole).padStart(2, "0")}${unit}`;
  });
  return parts.slice(parts[0] === "0d" ? 1 : 0).join(" ");
}

/** By the server's clock, which is the one that takes or refuses an upload. */
function clockOf(
  { phase, opens_at: opens, closes_at: closes, waiting, published_at: published },
  now,
) {
  return {
    upcoming: () => ["until it opens", span(Date.parse(opens) - now)],
    open: () => ["until it closes", span(Date.parse(closes) - now)],
    ended: () => ["for the organiser to close it", "Waiting"],
    closing: () => ["entries left to score on the secret banks", figure(waiting)],
    final: () => [when(published), "Final"],
  }[phase]();
}

function windowOf({ phase, opens_at: opens, closes_at: closes, closed_at: closed }) {
  const opening = `It ${phase === "upcoming" ? "opens" : "opened"} on ${when(opens)}`;
  if (closed && Date.parse(closed) < Date.parse(closes))
    return [
      `${opening}. `,
      h("strong", `The organiser closed it early, on ${when(closed)}.`),
      ` It was due to close on ${when(closes)}.`,
    ];
  return `${opening}, and ${["upcoming", "open"].includes(phase) ? "closes" : "closed"} on ${when(closes)}.`;
}

function boardTable({ rows, banks, stage, ranked, competition }, path) {
  if (!rows.length) return notice(EMPTY[competition.phase]);
  const row = (entry) => [
    entry.rank,
    [
      h("strong.name", entry.entrant),
      " ",
      entry.rank > 1 && entry.tied_with_leader && tag("level with the leader"),
    ],
    interval({ ...entry, mean: entry.mean_xp }),
    ...banks.map((bank) => figure(entry.per_seed[bank], 1)),
    when(entry.submitted_at),
    competition.reveal
      ? h("a", { href: `${path}/archives/${entry.sha256}` }, hash(entry.sha256))
      : hash(entry.sha256),
  ];
  const headings = [
    "#Rank",
    "Entrant",
    "#Mean XP",
    // A secret bank's seed has twenty digits, and stands under the commitment.
    ...banks.map((bank, at) => (stage === "final" ? `#Secret bank ${at + 1}` : `#Bank ${bank}`)),
    "Sent",
    "SHA-256",
  ];
  return [
    table(`The ${stage} board`, headings, rows.map(row)),
    ranked > rows.length &&
      h(
        "p.note",
        `These are the first ${rows.length} of ${figure(ranked)}. The source data has them all.`,
      ),
  ];
}

async function showCompetition(all) {
  const id = query.get("id") ?? (all.find(({ phase }) => phase === "open") ?? all[0]).id;
  updateAddress({ id });
  const path = `/api/competitions/${encodeURIComponent(id)}`;
  const [banner, clock, standings, promise] = [
    h("div.panel"),
    h("dl.counters.clock"),
    h("section"),
    h("section"),
  ];
  const [chart, picture] = [
    h("div.chart", {
      role: "img",
      "aria-label":
        "The record over time, against the marks of random play and the public reference",
    }),
    h("a", "PNG"),
  ];
  const entering = createEntering(path, refresh);
  let latest, lead, drawn, offered;

  function tick() {
    const { competition, rows, stage } = latest;
    const best = rows.length ? figure(rows[0].mean_xp, 1) : "none yet";
    fill(
      clock,
      counters([
        clockOf(competition, Date.now() + lead),
        [`the record, in XP on the ${stage === "final" ? "secret" : "public"} banks`, best],
        ["entries", competition.entries],
        ["entrants", competition.entrants],
      ]),
    );
  }

  async function refresh() {
    const [board, { competitions }] = await Promise.all([
      get(`${path}/board`, { limit: ROWS, stage: query.get("stage") }),
      get("/api/competitions"),
    ]);
    offer(competitions);
    const { competition, stage } = board;
    if (competition.phase !== latest?.competition.phase)
      fill(promise, commitmentOf(competition, board.ranked > 0));
    [latest, lead] = [board, Date.parse(competition.now) - Date.now()];
    tick();
    await entering.show(competition);
    const state = JSON.stringify([board.rows, board.records, competition.phase]);
    if (state === drawn) return;
    drawn = state;
    const other = stage === "final" ? "public" : "final";
    fill(
      banner,
      h("h2", competition.title, " ", tag(competition.phase, PHASES[competition.phase])),
      competition.prize && h("p", competition.prize),
      h("p.note", windowOf(competition)),
    );
    fill(
      standings,
      h(
        "h2",
        `The ${stage === "public" && competition.phase === "open" ? "live" : stage} board `,
        source("recorded"),
      ),
      boardTable(board, path),
      h(
        "p.note",
        `Each entry plays ${figure(competition.worlds)} worlds of each ${stage === "final" ? "secret" : "public"} bank. Intervals are 95%.`,
      ),
      h(
        "p.actions",
        link("Source data: CSV", `${path}/board.csv?stage=${stage}`, { class: "small" }),
        link("Source data: JSON", `${path}/board?stage=${stage}`, { class: "small" }),
        competition.reveal &&
          link(`See the ${other} board`, `?${toQuery({ id, stage: other })}`, { class: "small" }),
      ),
    );
    const address = (suffix) =>
      `/games/competitions/${encodeURIComponent(id)}/record.${suffix}?stage=${stage}`;
    picture.href = address("png");
    await drawChart(chart, await get(address("json")), picture.href);
  }

  /** The chooser is drawn again only when it would differ, so that it stays open. */
  function offer(competitions) {
    const choices = competitions.map((each) => [each.id, `${each.title} (${each.phase})`]);
    if (offered === String(choices)) return;
    offered = String(choices);
    const choice = select(choices, id, { name: "id", "data-key": "competition" });
    fill(
      chooser,
      choices.length > 1 &&
        h("form.toolbar", field("Competition", choice), h("button", { type: "submit" }, "Show")),
    );
  }

  const chooser = h("div");
  offer(all);
  const status = h("div");
  fill(
    app,
    chooser,
    status,
    h("div.card.banner.dark", banner, clock),
    h("div.figures", h("figure.card", h("figcaption", "The record over time", picture), chart)),
    standings,
    entering.node,
    promise,
  );
  const submit = `longgame board submit ${id} mine.zip --server ${location.origin} --token TOKEN --wait`;
  fill(document.getElementById("submit"), command(submit));
  await attempt(status, "Reading the board…", refresh);
  setInterval(() => latest && tick(), 1000);
  poll(3, () => status.hasChildNodes() || refresh().catch(() => null));
}

await attempt(app, "Looking for a competition…", async () => {
  let all = [];
  await poll(3, async () => {
    all = (await get("/api/competitions")).competitions;
    if (!all.length && !app.querySelector(".empty"))
      fill(app, document.getElementById("none").content.cloneNode(true));
    return all.length > 0 && STOP;
  });
  await showCompetition(all);
});
