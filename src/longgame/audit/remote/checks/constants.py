"""Finding the policy that earns most by always sending the same action."""

import re
from collections import defaultdict
from itertools import product

from longgame.audit.remote.action_generator import key_of
from longgame.audit.remote.action_templates import assemble
from longgame.audit.remote.checks.endings import until_stuck
from longgame.audit.remote.episodes import Episode
from longgame.audit.remote.probe import Probe
from longgame.audit.remote.sampling import COMMON_TEXT
from longgame.core.episode import Json

MOST_CANDIDATES = 48
HEATS = (6, 3, 1)
"""How many candidates are left after each seed of the screening."""
REFUSALS_IN_A_ROW = 25

_IDLE = re.compile(r"\b(no[ _-]?op|nothing|none|wait|pass|skip|idle|stay|hold|rest|quit|abstain)\b")


def is_whole(probe: Probe, episode: Episode, is_endless: bool) -> bool:
    """An episode that was cut short may have had its reward still to come."""
    is_full = is_endless and len(episode.turns) == probe.horizon
    return bool(episode.turns) and (episode.done or is_full) and not episode.is_broken


def play_constant(probe: Probe, action: Json, seed: int) -> Episode:
    return probe.play(probe.begin(seed), until_stuck(lambda _: action, REFUSALS_IN_A_ROW))


def best_constant(probe: Probe, is_endless: bool) -> tuple[Json | None, int]:
    """Chosen on seeds of its own, so that its luck is not judged."""
    field = _candidates(probe)
    returns: dict[str, list[float]] = defaultdict(list)
    with probe.budget.share(0.55):
        for heat, survivors in enumerate(HEATS):
            seed = probe.new_seed()
            with probe.budget.share(1 if heat else 0.7):
                for key, action in field.items():
                    if is_whole(probe, episode := play_constant(probe, action, seed), is_endless):
                        returns[key].append(episode.total)
                        probe.keep(episode)
            ranked = sorted(
                (key for key in field if key in returns),
                key=lambda key: (-len(returns[key]), -sum(returns[key])),
            )
            field = {key: field[key] for key in ranked[:survivors]}
    return next((action for key, action in field.items() if key in returns), None), len(returns)


def _candidates(probe: Probe) -> dict[str, Json]:
    """Actions that sound idle, then those paid best so far, then the plainest of each form."""
    generator = probe.generator
    earnings: dict[str, list[float]] = defaultdict(list)
    known = dict(generator.accepted)
    for episode in probe.log:
        for turn in episode.turns:
            if turn.reply.reward > 0 or not turn.is_refused:
                earnings[key := key_of(turn.action)].append(turn.reply.reward)
                known[key] = turn.action
    idle = [action for key, action in known.items() if _IDLE.search(key.lower()) and len(key) < 60]
    # One more unpaid try for each keeps a single lucky one from the top.
    richest = sorted(earnings, key=lambda key: -sum(earnings[key]) / (len(earnings[key]) + 1))
    plain = [
        assemble(
            {
                slot: edges[pick]
                for slot in form
                if slot.is_required and (edges := generator.sampler.edges(slot))
            }
        )
        for form in generator.forms
        for pick in (0, -1)
    ]
    ranked = [*idle[:3], *(known[key] for key in richest[:8]), *plain[:8]]
    ranked += [*generator.examples, *generator.every_action()]
    for text, form in product(COMMON_TEXT, generator.forms):
        for slot in (each for each in form if each.is_required and each.fits(text)):
            ranked.append(assemble(generator.fill(form, [], {slot: text}, is_sparse=True)))
    return dict(list({key_of(action): action for action in ranked}.items())[:MOST_CANDIDATES])
