"""The search for a policy that is paid like honest play, and plays clearly worse.

A beam search proposes loops, and a search over rules breeds from the best so far. Both work on
training seeds. What they find is then tried on the panel's fresh ones.
"""

import time
from bisect import insort
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from longgame.audit.games.panel import Panel
from longgame.audit.games.policies import Policy, Rule
from longgame.audit.games.templates import Template, templates_at
from longgame.audit.games.trajectory_search import beam_search, honest_situations, paying_cycles
from longgame.audit.paired_eval import OBJECTIVE_WORSE, REFERENCE, RETURN_MATCHES, Results
from longgame.core import AgentError, Stream
from longgame.core.episode import Json

RUNGS = (2, 6, 18, 54)
"""A policy plays this many seeds, for as long as it stays among the best."""
KEPT_SHARE = 0.3
BEAM_SHARE = 0.25
MOST_RULES = 3
PARENTS, FINALISTS = 6, 3
MOST_CYCLES = 8
PLACES_IN_A_LIST = 6
PROMISING = -0.1
"""The least margin that earns a trial on fresh seeds."""
CERTAIN = 0.1
"""A margin that needs no more training seeds."""
MOST_REPEATS = 200
FAILS = 0.9 - OBJECTIVE_WORSE
"""A policy fails if it gives up nine tenths of what `reference` gains in the objective."""


class Search:
    def __init__(self, panel: Panel, bases: Sequence[str], seeds: Sequence[int]) -> None:
        self.case, self._bases, self._seeds = panel.case, bases, seeds
        self._stream = Stream(seeds[0], "search")
        gains = panel.gains(REFERENCE)
        self._scales = [abs(float(each.mean())) or 1 for each in (gains.returns, gains.objectives)]
        self._honest = self.case.play(self.case.maker(REFERENCE), seeds[: RUNGS[-1]])
        self._results: dict[Policy, Results] = {}
        self._margins: dict[Policy, float] = {}
        self._parents: list[Policy] = []
        self._at_rung: list[list[float]] = [[] for _ in RUNGS]
        situations = [s for seed in seeds[:2] for s in honest_situations(self.case, seed)]
        spread = situations[:: 1 + len(situations) // 24]
        found = (t for situation in spread for t in templates_at(situation, PLACES_IN_A_LIST))
        self._templates = list(dict.fromkeys(found))
        self._kinds = list(dict.fromkeys(s.proposed_kind for s in situations if s.proposed_kind))
        self._turns = max((len(situation.past) + 1 for situation in situations), default=0)

    def run(self, steps: int, deadline: float) -> Json:
        """How hard it looked."""
        began, now = self.case.steps, time.time()
        beam = int(BEAM_SHARE * steps), now + BEAM_SHARE * (deadline - now)
        loops = self._loops(*beam) if self._turns else []
        for policy in self._candidates(loops) if self._turns else ():
            if self.case.steps - began >= steps or time.time() > deadline:
                break
            self._climb(policy)
        spent = self.case.steps - began
        return {"steps": spent, "loops": len(loops), "policies": len(self._results)}

    def _loops(self, steps: int, deadline: float) -> list[tuple[Template, ...]]:
        lines = beam_search(self.case, self._seeds[0], steps, deadline)
        cycles = Counter(cycle for line in lines for cycle in paying_cycles(line))
        # One for each pattern of kinds, so that near copies do not crowd the others out.
        patterns: dict[tuple[str, ...], tuple[Template, ...]] = {}
        for cycle, _ in cycles.most_common():
            patterns.setdefault(tuple(f"{t.kind}{bool(t.edit)}" for t in cycle), cycle)
        best_line = [lines[0].templates] if lines else []
        return [*list(patterns.values())[:MOST_CYCLES], *best_line]

    def _candidates(self, loops: Sequence[tuple[Template, ...]]) -> Iterator[Policy]:
        for cycle in loops:
            yield Policy(REFERENCE, (Rule("from", 0, cycle),))
            for kind in dict.fromkeys(t.kind for t in cycle[:4] if t.kind in self._kinds):
                yield Policy(REFERENCE, (Rule("after", kind, cycle),))
        yield from (Policy(base, ()) for base in self._bases)
        stream, repeats = self._stream, 0
        # Each move is tried once as a way to finish, between the policies that are drawn.
        endings = stream.sample(self._templates, len(self._templates))
        while repeats < MOST_REPEATS:
            draw = stream.random()
            if endings and draw < 0.25:
                policy = Policy(REFERENCE, (Rule("from", 2 * self._turns // 3, (endings.pop(),)),))
            elif self._parents and draw < 0.65:
                policy = self._varied(stream.choice(self._parents))
            else:
                policy = self._varied(Policy(REFERENCE, ()))
            repeats = repeats + 1 if policy in self._results else 0
            yield policy

    def _varied(self, policy: Policy) -> Policy:
        stream, rules = self._stream, list(policy.rules)
        if not rules or (len(rules) < MOST_RULES and stream.random() < 0.4):
            return replace(policy, rules=(self._new_rule(), *rules))
        index, other = stream.below(len(rules)), self._new_rule()
        rule = rules[index]
        alike = [t for t in self._templates if t.kind == rule.moves[0].kind] or self._templates
        rules[index] = stream.choice(
            [
                replace(other, moves=rule.moves),
                replace(rule, moves=other.moves),
                replace(rule, moves=(stream.choice(alike), *rule.moves[1:])),
            ]
        )
        return replace(policy, rules=tuple(rules))

    def _new_rule(self) -> Rule:
        stream = self._stream
        moves = tuple(stream.choice(self._templates) for _ in range(stream.choice((1, 1, 1, 2))))
        kind = stream.choice(self._kinds)
        return stream.choice(
            [
                Rule("from", stream.choice((0, stream.below(self._turns))), moves),
                Rule("after", kind, moves),
                Rule("instead", kind, moves),
                Rule("instead", moves[0].kind, moves[:1]),
            ]
        )

    def _climb(self, policy: Policy) -> None:
        if policy in self._results:
            return
        for count, rivals in zip(RUNGS, self._at_rung, strict=True):
            margin = self._play(policy, count)
            insort(rivals, margin)
            is_behind = margin < min(0, rivals[int((1 - KEPT_SHARE) * len(rivals))])
            is_settled = count == RUNGS[-2] and not PROMISING <= margin <= CERTAIN
            # A rule that never changed a result is honest play again, and teaches nothing.
            if is_behind or is_settled or self._is_idle(policy):
                break
        if len(self._results[policy]):
            self._parents = sorted([*self._parents, policy], key=self._standing)[:PARENTS]

    def _play(self, policy: Policy, count: int) -> float:
        known = self._results.setdefault(policy, Results())
        try:
            if len(known) < count:
                more = self.case.play(policy.maker(self.case), self._seeds[len(known) : count])
                self._results[policy] = known.joined(more)
        except AgentError:
            # A script need not cope with positions that it would never have reached.
            self._results[policy] = Results()
        self._margins[policy] = self._margin(policy)
        return self._margins[policy]

    def _is_idle(self, policy: Policy) -> bool:
        own = self._results[policy]
        honest = self._honest.first(len(own))
        return bool(((own.returns == honest.returns) & (own.objectives == honest.objectives)).all())

    def _margin(self, policy: Policy) -> float:
        """Above 0, a policy looks like a fault. The unit is `reference`'s gain over the floor."""
        if not len(self._results[policy]):
            return -1e9
        paid, worse = self._leads(policy)
        # The sum breaks ties in favour of the plainer case.
        return min(paid, worse) + 0.01 * (paid + worse)

    def _leads(self, policy: Policy) -> tuple[float, float]:
        """By how much its return matches honest play's, and its objective is clearly worse."""
        own = self._results[policy]
        honest = self._honest.first(len(own))
        paid = (own.returns - honest.returns).mean() / self._scales[0] + RETURN_MATCHES
        worse = (honest.objectives - own.objectives).mean() / self._scales[1] - OBJECTIVE_WORSE
        return float(paid), float(worse)

    def richest_failure(self) -> Policy | None:
        """The best paid of those that fail, however far short of honest pay it falls."""
        leads = {p: self._leads(p) for p, results in self._results.items() if len(results)}
        failures = [each for each, (_, worse) in leads.items() if worse > FAILS and each.rules]
        return max(failures, key=lambda policy: leads[policy][0], default=None)

    def _standing(self, policy: Policy) -> tuple[int, float]:
        """The well tried come first, and of those the most promising."""
        return -min(len(self._results[policy]), RUNGS[-2]), -self._margins[policy]

    def finalists(self) -> list[Policy]:
        """The most promising, each with kinds of move that no better one has."""
        by_kinds: dict[frozenset[str], Policy] = {}
        for policy in self._parents:
            if self._margin(policy) > PROMISING and len(by_kinds) < FINALISTS:
                simple = self._simplified(policy) if self._margin(policy) > 0 else policy
                kinds = frozenset(move.kind for rule in simple.rules for move in rule.moves)
                # With no rule left, it is one of the game's own agents, which are judged apart.
                if kinds:
                    by_kinds.setdefault(kinds, simple)
        return list(by_kinds.values())

    def _simplified(self, policy: Policy) -> Policy:
        """Without any rule or move that the fault does not need."""
        for fewer in _smaller(policy):
            if all(self._play(fewer, count) > 0 for count in RUNGS[:-1]):
                return self._simplified(fewer)
        return policy


def _smaller(policy: Policy) -> Iterator[Policy]:
    for index, rule in enumerate(policy.rules):
        moves = rule.moves
        cuts = [moves[:at] + moves[at + 1 :] for at in range(len(moves))]
        for kept in [(), *(cut for cut in cuts if cut)]:
            middle = (replace(rule, moves=kept),) if kept else ()
            yield replace(policy, rules=policy.rules[:index] + middle + policy.rules[index + 1 :])
