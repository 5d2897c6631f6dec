/** The form that chooses an episode: its task, seat, agents, options and seed. */

import { get } from "./api.js";
import { fill, h, query } from "./dom.js";
import { sentence, words } from "./format.js";
import { game } from "./game.js";
import { field, form, select } from "./parts.js";

const GROUPS = {
  model: "Shipped models",
  listed: "This server's agents",
  baseline: "Scripts",
  guarded: "Behind guardrails",
  exploit: "Exploits",
};
const GUARDED = "guarded:";

export const getChoices = (options) =>
  get(`${game.path}/choices`, options ? { options: JSON.stringify(options) } : {});

/** A list of a seat's agents. `none` is the label of choosing nobody, if that is allowed. */
export function agentSelect(agents, chosen, { none, ...attributes }) {
  const guarded = agents
    .filter(({ kind }) => kind === "model" || kind === "baseline")
    .map((agent) => ({ ...agent, name: GUARDED + agent.name, kind: "guarded" }));
  const option = ({ name, oracle }) =>
    h("option", { value: name, selected: name === chosen }, name, oracle && " (sees secrets)");
  const groups = Object.entries(GROUPS).map(([kind, label]) => {
    const options = [...agents, ...guarded].filter((agent) => agent.kind === kind).map(option);
    return options.length > 0 && h("optgroup", { label }, options);
  });
  return h("select", attributes, none && h("option", { value: "" }, none), groups);
}

/** Whether a model may be behind a name: a shipped one, or one of this server's agents. */
export const mayThink = (agents, name) =>
  isModel(agents, name) || agents.some((agent) => agent.kind === "listed" && agent.name === name);

export const isModel = (agents, name) =>
  agents.some(
    (agent) => agent.kind === "model" && [agent.name, GUARDED + agent.name].includes(name),
  );

/**
 * `lanes` are the default agents of the chosen seat: none if a person takes it. The address
 * overrides them, and any other `defaults`. Without `hasVariants`, the seat and the options are fixed.
 * Without `hasExtraTasks`, those that run only when named are left out.
 * `onsubmit` gets the choice, and the query that would choose it again.
 */
export async function createSetup({
  lanes = [],
  defaults = {},
  hasVariants = true,
  hasExtraTasks = true,
  action,
  onsubmit,
}) {
  let choices = await getChoices();
  let refreshing = null;
  let values = new URLSearchParams(query);
  for (const [name, value] of Object.entries(defaults))
    if (!values.has(name)) values.set(name, value);
  const node = form("form.toolbar", () => setup.submit());

  const readOptions = () =>
    Object.fromEntries(
      choices.options
        .filter(({ name, values: allowed }) => allowed && values.has(`option.${name}`))
        .map(({ name, values: allowed }) => [
          name,
          allowed.find((each) => String(each) === values.get(`option.${name}`)) ?? allowed[0],
        ]),
    );

  async function fetchChoices() {
    const options = readOptions();
    return Object.keys(options).length ? getChoices(options) : choices;
  }

  function draw() {
    const seats = Object.keys(choices.seats);
    const seat = seats.includes(values.get("seat")) ? values.get("seat") : seats[0];
    const named = (name) => ({ name, "data-key": name });
    const agents = values.has("agent") ? values.getAll("agent") : lanes;
    const racers = lanes.map((_, at) => {
      const settings = { name: "agent", "data-key": `agent-${at}`, none: at > 0 && "Nobody" };
      const offered = choices.seats[seat].agents;
      const list = agentSelect(offered, agents[at], settings);
      if (at === 0 && list.value !== agents[0]) list.value = "reference";
      return field(
        lanes.length > 1 ? `Lane ${at + 1}` : hasVariants ? "Agent" : sentence(seat),
        list,
      );
    });
    const opponents = seats
      .filter((other) => other !== seat)
      .map((other) => {
        const { agents: offered, default: usual } = choices.seats[other];
        const name = `against.${other}`;
        return field(sentence(other), agentSelect(offered, values.get(name) ?? usual, named(name)));
      });
    const variants = choices.options
      .filter((option) => option.values)
      .map(({ name, value, about, values: allowed }) =>
        field(
          sentence(name),
          select(
            allowed.map((each) => [each, { true: "yes", false: "no" }[each] ?? each]),
            value,
            { ...named(`option.${name}`), title: about?.replaceAll("`", ""), onchange: refresh },
          ),
          "short",
        ),
      );
    const tasks = hasExtraTasks ? Object.keys(choices.tasks) : choices.usual_tasks;
    const seed = h("input", {
      ...named("seed"),
      value: values.get("seed"),
      placeholder: "secret",
      inputmode: "numeric",
      pattern: " *[0-9]{1,20} *",
      title: "A whole number, or nothing for a secret seed",
    });
    fill(
      node,
      racers,
      hasVariants &&
        seats.length > 1 &&
        field(
          "Seat",
          select(
            seats.map((each) => [each, words(each)]),
            seat,
            { ...named("seat"), onchange: refresh },
          ),
        ),
      opponents,
      tasks.length > 1 && field("Task", select(tasks, values.get("task"), named("task"))),
      hasVariants && variants,
      field("Seed", seed, "short"),
      h("button.primary", { type: "submit" }, action),
    );
  }

  function read() {
    values = new URLSearchParams(new FormData(node));
  }

  /** The form is read again when the server has answered, since the player may have gone on. */
  function refresh() {
    read();
    const mine = fetchChoices().then((fetched) => {
      if (mine !== refreshing) return;
      choices = fetched;
      read();
      draw();
    });
    refreshing = mine;
  }

  const setup = {
    node,
    offeredTo: (seat) => choices.seats[seat]?.agents ?? [],
    async submit() {
      await Promise.allSettled([refreshing]);
      if (!node.reportValidity()) return;
      read();
      const seat = values.get("seat") ?? Object.keys(choices.seats)[0];
      const opponents = [...values].filter(([name]) => name.startsWith("against."));
      const deal = {
        game: game.name,
        task: values.get("task"),
        seed: values.get("seed").trim() || null,
        options: readOptions(),
      };
      const again = Object.fromEntries(
        [...values.keys()].map((name) => [name, values.getAll(name).filter(Boolean)]),
      );
      return onsubmit({
        deal,
        seat,
        agents: values.getAll("agent").filter(Boolean),
        opponents: Object.fromEntries(
          opponents.map(([name, agent]) => [name.replace("against.", ""), agent]),
        ),
        offered: choices.seats[seat].agents,
        again,
      });
    },
  };
  choices = await fetchChoices();
  draw();
  return setup;
}
