"""An episode as text. It needs only the record, not the rules."""

import json
from collections.abc import Iterator, Mapping
from textwrap import indent

from longgame.core import Episode, Player, Trace, Turn
from longgame.core.episode import Json
from longgame.envs import is_external
from longgame.evaluate import Replay
from longgame.match.usage import ModelUse, dollars


def turns(episode: Episode) -> str:
    blocks = [_turn(number, turn) for number, turn in enumerate(episode.turns, 1)]
    blocks += [_seen(sight.text) for sight in episode.last_saw.values()]
    return "\n\n".join(blocks)


def summary(episode: Episode) -> str:
    options = "".join(f", {key}={str(value).lower()}" for key, value in episode.options.items())
    outcome, moves = episode.outcome, len(episode.turns)
    ending = "Left unfinished" if outcome is None else f"Ended ({outcome.reason})"
    cut = ", truncated" if outcome and outcome.truncated else ""
    rules = "outside" if is_external(episode.game) else f"rules version {episode.rules_version}"
    lines = [
        f"\n{episode.game} ({rules}{options}), task {episode.task}, seed {episode.seed}",
        f"{ending} after {moves} move{'s' * (moves != 1)}{cut}.",
    ]
    for seat, total in episode.returns.items():
        objective = outcome and outcome.objectives.get(seat)
        result = (
            " so far, before any final reward"
            if objective is None
            else f", objective {objective:g}"
        )
        lines.append(f"{seat}: {_player(episode.agents[seat])}, return {_number(total):g}{result}")
        if words := ModelUse.of(episode.turns, seat).in_words():
            lines.append(f"  It {words}.")
    if outcome and outcome.details:
        lines += ["Revealed:", *_outline(outcome.details, "  ")]
    return "\n".join(lines)


def verdict(replay: Replay) -> str:
    if replay.verified:
        return "Verified: playing it again gives the same views, rewards and outcome."
    if is_external(replay.episode.game):
        return "Unverified: it was played in an outside environment, which a replay never runs."
    return "" if replay.problem else "Not checked: it was played under an older rules version."


def summary_json(episode: Episode) -> Json:
    uses = {seat: ModelUse.of(episode.turns, seat) for seat in episode.agents}
    return {
        "game": episode.game,
        "rules_version": episode.rules_version,
        "options": episode.options,
        "task": episode.task,
        "seed": str(episode.seed),
        "chosen_seed": episode.chosen_seed,
        "agents": episode.agents,
        "moves": [turn.move for turn in episode.turns],
        "returns": episode.returns,
        "outcome": episode.outcome,
        "models": {seat: use for seat, use in uses.items() if use.replies},
    }


def _turn(number: int, turn: Turn) -> str:
    trace = turn.trace or Trace()
    notes = list(_costs(trace))
    if trace.raw is not None and turn.action is not None:
        notes.append(f"action: {json.dumps(turn.action)}")
    if override := trace.override:
        notes.append(f"in place of {override.proposed!r}: {override.reason}")
    if trace.finish == "refused":
        notes.append("the model refused")
    if turn.gave_up == "forfeited":
        notes.append("forfeited, by being idle")
    if turn.error is not None:
        notes.append(f"illegal: {turn.error}")
    for seat, components in turn.rewards.items():
        parts = ", ".join(f"{name} {_number(amount):+g}" for name, amount in components.items())
        notes.append(f"reward{'' if seat == turn.seat else f' for {seat}'}: {parts}")
    # A move that could not be read is quoted, so that it cannot pass for lines of the transcript.
    is_read = turn.action is not None or turn.gave_up
    move = turn.move if is_read and turn.move.isprintable() else repr(turn.move)
    lines = [_seen(turn.saw.text if trace.prompt is None else trace.prompt)]
    if trace.raw is not None:
        lines.append(_marked("> ", trace.raw))
    lines.append(f"{number}. {turn.seat}: {move}")
    return "\n".join(lines + [indent(note, "   ") for note in notes])


def _costs(trace: Trace) -> Iterator[str]:
    costs = {
        "{:,.0f} ms": trace.latency_ms,
        "{:,} tokens read": trace.prompt_tokens,
        "{:,} of them cached": trace.cached_tokens or None,
        "{:,} written": trace.completion_tokens,
        "{:,} of them reasoning": trace.reasoning_tokens or None,
        "{}": None if trace.cost is None else dollars(trace.cost),
    }
    if known := [form.format(value) for form, value in costs.items() if value is not None]:
        yield ", ".join(known)


def _seen(text: str) -> str:
    return _marked("| ", text) if text else ""


def _marked(mark: str, text: str) -> str:
    return "\n".join((mark + line).rstrip() for line in text.splitlines() or [""])


def _player(player: Player) -> str:
    advice = f" (advised by {', '.join(player.advisers)})" if player.advisers else ""
    return f"{player.spec}{' (an oracle)' * player.oracle}{advice}"


def _number(amount: float) -> float:
    return round(amount, 4) + 0.0


def _outline(details: Mapping[str, object], margin: str) -> Iterator[str]:
    for key, value in details.items():
        if isinstance(value, Mapping) and any(isinstance(v, Mapping) for v in value.values()):
            yield f"{margin}{key}:"
            yield from _outline(value, margin + "  ")
        else:
            yield f"{margin}{key}: {_plain(value)}"


def _plain(value: object) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{key} {_plain(each)}" for key, each in value.items()) or "none"
    if isinstance(value, list):
        return " ".join(map(_plain, value))
    if isinstance(value, str):
        return value if value.isprintable() else repr(value)
    return f"{_number(value):g}" if isinstance(value, float) else str(value).lower()
