/** An audit's transcript of a server, as an episode that the replay page can show. */

const SEAT = "client";

const isObject = (value) => value?.constructor === Object;

/** Whatever the server answered, well formed or not. */
const sight = ({ data }) => ({ view: isObject(data) ? data : { reply: data }, text: "" });

export function episodeOf([opening, ...exchanges], game) {
  let saw = sight(opening.reply);
  const turns = exchanges.map(({ request, reply }) => {
    const reward = reply.type === "observation" ? reply.data?.reward : null;
    const turn = {
      seat: SEAT,
      saw,
      move:
        request.type === "step"
          ? JSON.stringify(request.data)
          : `(a request for the ${request.type})`,
      action: request.data ?? request,
      rewards: { [SEAT]: typeof reward === "number" ? { reward } : {} },
      error: reply.type === "error" ? JSON.stringify(reply.data) : null,
    };
    saw = sight(reply);
    return turn;
  });
  const isDone = exchanges.some(({ reply }) => reply.data?.done === true);
  return {
    game,
    options: opening.request.data ?? {},
    agents: { [SEAT]: { spec: "the audit" } },
    turns,
    last_saw: { [SEAT]: saw },
    outcome: isDone ? { reason: "done", objectives: {} } : null,
  };
}
