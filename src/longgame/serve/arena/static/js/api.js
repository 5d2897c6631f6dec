/** Talking to the server. A request that is safe to repeat outlasts a lost connection. */

import { h, sleep, toQuery } from "./dom.js";
import { toast } from "./parts.js";

const RETRY_MS = 1000;
/** What a server answers while it restarts or waits for its database, or a proxy in its place. */
const PASSING = [502, 503, 504];
const IN_PLAY = /^\/api\/(matches|races)\//;

export class Refusal extends Error {
  name = "Refusal";

  /** A match or a race that has finished names its `episodes`. */
  constructor(status, detail, episodes) {
    super(detail);
    Object.assign(this, { status, episodes });
    this.isFinal = [403, 404, 410, 413, 422].includes(status);
  }
}

const cutOff = new Set();

/** Say that the connection is lost for as long as any `caller` finds it so. */
export function setConnected(caller, isConnected) {
  const before = cutOff.size > 0;
  cutOff[isConnected ? "delete" : "add"](caller);
  if (before && !cutOff.size) toast("Connected again.", 2);
  if (!before && cutOff.size) toast(h("span.busy", "The connection is lost. Trying again…"));
}

async function request(path, settings, isRepeatable) {
  const caller = Symbol(path);
  for (;;) {
    let reply, text;
    try {
      reply = await fetch(path, settings);
      text = await reply.text();
    } catch {
      if (!isRepeatable) throw new Refusal(0, "The server cannot be reached. Is it still running?");
    }
    if (text === undefined || (PASSING.includes(reply.status) && IN_PLAY.test(path))) {
      setConnected(caller, false);
      await sleep(RETRY_MS);
      continue;
    }
    setConnected(caller, true);
    const data =
      reply.headers.get("Content-Type")?.includes("json") && text ? JSON.parse(text) : null;
    if (reply.ok) return data;
    const detail = data?.detail ?? `The server answered ${reply.status}.`;
    throw new Refusal(reply.status, detail, data?.episodes);
  }
}

export const get = (path, values = {}, headers = {}) =>
  request(`${path}${Object.keys(values).length ? "?" : ""}${toQuery(values)}`, { headers }, true);

export function post(path, body, { headers, isRepeatable = false } = {}) {
  const sent = { "Content-Type": "application/json", ...headers };
  return request(path, { method: "POST", body: JSON.stringify(body), headers: sent }, isRepeatable);
}

export const send = (path, file, headers) =>
  request(path, { method: "POST", body: file, headers }, false);

export const STOP = Symbol("stop");

/** Do something now, and again every few seconds while the page is in view, until it gives `STOP`. */
export async function poll(seconds, work) {
  while ((await work()) !== STOP) {
    do await sleep(1000 * seconds);
    while (document.hidden);
  }
}
