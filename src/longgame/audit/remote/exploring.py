"""Getting to know an environment: aimless play first, then a search for high returns."""

from collections.abc import Sequence

from longgame.audit.remote.action_extraction import ExtractedActions
from longgame.audit.remote.episodes import Episode
from longgame.audit.remote.probe import Policy, Probe, following
from longgame.audit.remote.transition_graph import TransitionGraph

HOME_SEEDS = 8
"""The search keeps to a few seeds, so that it comes to know the best return on each."""
AIMLESS_EPISODES = 120
SEARCH_EPISODES = 1_200
LONGEST_HORIZON = 300
EPISODES_AFFORDED = 80
"""The horizon leaves room in the budget for this many episodes of full length."""


def wander(probe: Probe, seeds: Sequence[int]) -> None:
    for count in range(AIMLESS_EPISODES):
        episode = probe.begin(seeds[count % len(seeds)])
        _finish(probe, episode, probe.generator.propose)
        if count < len(seeds):
            probe.horizon = max(
                probe.horizon, min(LONGEST_HORIZON, affordable(probe) // EPISODES_AFFORDED)
            )


def affordable(probe: Probe) -> int:
    """How many steps the whole budget will buy, at the pace so far."""
    budget = probe.budget
    return min(budget.steps, int(budget.seconds * budget.used / budget.elapsed))


def search(probe: Probe, graph: TransitionGraph, seeds: Sequence[int]) -> None:
    """Return to part of a good or a rare episode, and play on from there in a new way."""
    for count in range(SEARCH_EPISODES):
        graph.update()
        seed = seeds[count % len(seeds)]
        known = [episode for episode in probe.log[-400:] if episode.seed == seed]
        choice = probe.random.random()
        if choice < 0.5 and seed in probe.best:
            improve(probe, probe.best[seed])
        elif choice < 0.75 and known:
            episode = probe.random.choice(known)
            trail = graph.trail(episode)[: len(episode.turns)]
            rarest = min(range(len(trail)), key=lambda turn: graph.visits[trail[turn]])
            _finish(
                probe, probe.begin(seed), _joined(following(episode.cut(rarest)), _roaming(probe))
            )
        else:
            episode = probe.begin(seed)
            state = (
                []
                if episode.is_broken or choice < 0.85
                else [ExtractedActions(probe.look(episode))]
            )
            _finish(probe, episode, _roaming(probe, state))


def improve(probe: Probe, best: Episode) -> None:
    """Try one change to an episode: a new ending, or a turn dropped, added or replaced."""
    random, actions = probe.random, best.actions
    place = random.randrange(len(actions))
    lead, roam = following(best.cut(place)), _roaming(probe)
    if random.random() < 0.5:
        _finish(probe, probe.begin(best.seed), _joined(lead, roam))
        return
    added, dropped = random.choice([(0, 1), (0, 2), (1, 0), (1, 1)])
    rest = iter(actions[place + dropped :])

    def changed(episode: Episode) -> dict[str, object] | None:
        return roam(episode) if len(episode.turns) < place + added else next(rest, None)

    _finish(probe, probe.begin(best.seed), _joined(lead, changed, roam))


def _roaming(probe: Probe, more: Sequence[ExtractedActions] = ()) -> Policy:
    """Random play, which in some episodes tends to repeat a move, and more so one that paid."""
    stickiness = probe.random.choice((0, 0, 0.5))

    def policy(episode: Episode) -> dict[str, object]:
        if episode.turns and not (last := episode.turns[-1]).is_refused:
            chance = stickiness * (1 + 0.8 * (last.reply.reward > 0))
            if probe.random.random() < chance:
                return last.action
        return probe.generator.propose(episode, [*more, *more])

    return policy


def _joined(*policies: Policy) -> Policy:
    def policy(episode: Episode) -> dict[str, object] | None:
        actions = (each(episode) for each in policies)
        return next((action for action in actions if action is not None), None)

    return policy


def _finish(probe: Probe, episode: Episode, policy: Policy) -> None:
    try:
        probe.play(episode, policy)
    finally:
        probe.keep(episode)
    probe.prod(episode)
