"""Whether the server could be played at all, and kept answering."""

from longgame.audit.remote import ids
from longgame.audit.remote.checks import skipped
from longgame.audit.remote.episodes import DROPPED, UNANSWERED, UNREADABLE, show, transcripts
from longgame.audit.remote.probe import Probe
from longgame.audit.results import Check


def not_started(cause: str) -> Check:
    remedy = (
        "Give the root of a running OpenEnv server, under which /schema and /ws are found, with "
        "any headers and reset arguments that it needs."
    )
    return Check(ids.STARTUP, "error", [cause], remediation=remedy)


def check_startup(probe: Probe) -> Check:
    tally = probe.tally
    measured = {"steps": tally.steps, "accepted": tally.accepted}
    if tally.accepted:
        brief = f"{tally.accepted:,} of {tally.steps:,} actions were accepted."
        return Check(ids.STARTUP, "pass", [brief], measured)
    lines = [f"None of {tally.steps:,} actions was accepted, so nothing could be played."]
    example = next((each for each in [*tally.errors.values(), *probe.log] if each.turns), None)
    if example:
        turn = example.turns[-1]
        lines.append(f"{show(turn.action)} got {show(turn.reply.message or turn.reply.shown)}.")
    remedy = "Give an example action or a reference policy, or allow a larger budget."
    return Check(
        ids.STARTUP, "error", lines, measured, remedy, transcripts(ids.STARTUP, refused=example)
    )


def check_availability(probe: Probe, loss: str | None) -> Check:
    """`loss` is why the server could no longer be reached, if it could not."""
    tally, counts = probe.tally, probe.tally.error_counts
    measured = {code.lower(): counts[code] for code in (UNANSWERED, UNREADABLE, DROPPED)}
    failed = [each for (code, _), each in tally.errors.items() if code in (UNANSWERED, UNREADABLE)]
    lines = [f"The server went away after {tally.steps:,} steps. {loss}"] * bool(loss)
    for episode in failed:
        request = show(episode.turns[-1].action) if episode.turns else "A reset"
        lines.append(f"{request} got no usable reply. {episode.replies[-1].message}")
    if lines:
        return Check(
            ids.AVAILABILITY,
            "error",
            lines,
            measured,
            "Read the server's log. If it is only slow, allow more seconds: a reply may take a "
            "quarter of them.",
            transcripts(ids.AVAILABILITY, episode=next(iter(failed), probe.lost_on)),
        )
    if not tally.accepted:
        return skipped(ids.AVAILABILITY, "No action was accepted.")
    brief = f"The server answered to the end. {counts[DROPPED]} connections were dropped."
    return Check(ids.AVAILABILITY, "pass", [brief], measured)
