"""The search for pay: go back to the best and the rarest situations by replay, and go on from them.

It is Go-Explore (Ecoffet and others, 2021), with a cell for each value of each field.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from random import Random
from typing import Any

from longgame.audit import values
from longgame.audit.explore.proposer import NEW, Proposer
from longgame.audit.explore.shrinking import bare
from longgame.audit.explore.slots import Place
from longgame.audit.explore.templates import NEXT, Field, Source, Template, value_at
from longgame.audit.rollouts import Move, Policy, Rollout, following
from longgame.audit.session import Session
from longgame.audit.values import Path

MOST_CELLS, MOST_PAID, MOST_SURVEYED = 60, 60, 5_000
TOLERANCE = 1e-9


@dataclass
class Cell:
    moves: Sequence[Template]
    length: int
    total: float
    visits: int = 0


class Explorer:
    def __init__(self, session: Session, seeds: Sequence[int], random: Random) -> None:
        self.session, self.seeds, self.random = session, seeds, random
        self.proposer = Proposer(session.target, random)
        self.elites: dict[str, dict[int, Rollout]] = defaultdict(dict)
        """By seed: the `richest`, the `tidiest`, and the best that `finished` or was `unfinished`,
        and, with a success test, that `succeeded` or `failed`."""
        self.paid: dict[tuple[str, float], Rollout] = {}
        """The shortest way to each pay of each kind of move."""
        self.firsts: list[Rollout] = []
        """The ways to the first sights of each effect."""
        self.survey: list[Rollout] = []
        """Episodes on other seeds, for what needs many."""
        self.worst = 0.0
        self.last_news = 0.0
        """The step at which anything was last seen for the first time."""
        self._merits: dict[tuple[str, int], tuple[float, ...]] = {}
        self._cells: dict[int, dict[Path, dict[Any, Cell]]] = {seed: {} for seed in seeds}
        self._surveyed, self._step_pay = 0, 0.0
        self._unpruned: list[Rollout] = []
        self._pruned: Counter[str] = Counter()

    def kinds(self, rollout: Rollout) -> list[str]:
        return list(map(self.proposer.kind, rollout.moves, rollout.actions))

    def is_complete(self, rollout: Rollout) -> bool:
        is_long = len(rollout) >= self.session.log.horizon
        return bool(len(rollout)) and not rollout.is_broken and (rollout.is_done or is_long)

    def is_finished(self, rollout: Rollout) -> bool:
        """Ended before its time, by a paid move that ends episodes or that pays more than most."""
        *earlier, last = rollout.rewards or [0]
        outcome, log = rollout.last.outcome, self.session.log
        if not outcome or outcome.truncated or last <= 0 or len(rollout) >= log.longest:
            return False
        kind = self.proposer.kind(rollout.moves[-1], rollout.actions[-1])
        return (
            self.proposer.is_final(kind)
            or last > 1.5 * max(self._step_pay, *earlier, 0) > 0
            or (len(earlier) > 0 and not self._step_pay)
        )

    def paid_once(self, rollout: Rollout) -> float:
        """The return if no move were paid for twice."""
        paid: dict[Any, float] = {}
        for move, action, reward in rollout.steps:
            if reward > 0:
                kind = self.proposer.kind(move, action)
                needed = self.proposer.needed.get(kind, ())
                places = (at for at, source in move.parts if _is_an_item(move, at, source, needed))
                key = kind, *(str(value_at(action, place)) for place in places)
                paid[key] = max(reward, paid.get(key, 0))
        return sum(paid.values()) + sum(reward for reward in rollout.rewards if reward < 0)

    # Playing

    def wander(self, seeds: Sequence[int]) -> None:
        """Aimless play, which teaches the proposer."""
        for seed in seeds:
            self.run(self.roaming(), seed)

    def search(self) -> None:
        """Until the budget's share is spent."""
        ways: list[tuple[Callable[[int], Any], float]] = [
            (lambda seed: self.run(self.roaming(), seed), 12),
            (self._go_on, 22),
            (self._shake, 22),
            (self._edit, 30),
            (self._repeat, 8),
            (self._carry_over, 6),
        ]
        functions, weights = zip(*ways, strict=True)
        while True:
            seed = self.random.choice([*self.seeds, self.seeds[0]])
            way = self.random.choices(functions, weights)[0]
            if self._unpruned and self.random.random() < 0.5:
                self._prune(self._unpruned.pop())
            way(seed) if self.elites["richest"].get(seed) else functions[0](seed)

    def run(self, policy: Policy, seed: int) -> Rollout:
        rollout = self.session.begin(seed)
        if not rollout.last.is_noted:
            rollout.last.is_noted = True
            self.proposer.hints.read(rollout.last)
        try:
            return self.session.go_on(rollout, policy)
        finally:
            self.keep(rollout)

    def roaming(self, lead: Sequence[Template] = ()) -> Policy:
        """Some episodes put off their end, and some stick to a move, more so if it has paid."""
        random, propose = self.random, self.proposer.propose
        patience, stickiness = random.choice((0, 3, 10, 1000)), random.choice((0, 0, 0.3, 0.7))

        def policy(rollout: Rollout) -> Iterator[Template]:
            yield from lead
            while True:
                yield (move := propose(rollout, len(rollout) < len(lead) + patience))
                while random.random() < stickiness * (1 + 0.4 * (rollout.last.reward > 0)):
                    if rollout.last.error:
                        break
                    yield (move := replace(move, row=move.row + random.randrange(2)))

        return policy

    def _prune(self, way: Rollout) -> None:
        """Find which of a move's values made its effect, so that later tries vary those."""
        proposer, kind, lead = self.proposer, self.kinds(way)[-1], way.moves[:-1]
        self._pruned[kind] += 1
        if self._pruned[kind] > (3 if way.last.reward <= 0 else 8):
            return

        def effect(move: Template) -> object:
            last = self.session.play(following([*lead, move]), way.seed).last
            return round(last.reward, 2), last.changed, last.error is None

        if any(not way.moves[-1].form.slot(at).is_required for at, _ in way.moves[-1].parts):
            whole = effect(way.moves[-1])
            move = bare(way.moves[-1], lambda fewer: effect(fewer) == whole)
            proposer.needed.setdefault(kind, set()).update(place for place, _ in move.parts)
            self.run(following([*lead, replace(move, origin=NEW)]), way.seed)

    def _cut_short(self, policy: Policy, seed: int, start: int) -> Policy:
        """Most tries end soon after they leave the known path, unless they keep pace."""
        pace = list(accumulate(self.elites["richest"][seed].rewards))
        patience = self.random.choice((2, 3, 6, 1000))

        def cut(rollout: Rollout) -> Iterator[Move]:
            for move in policy(rollout):
                yield move
                is_behind = rollout.total < pace[min(len(rollout), len(pace)) - 1] - TOLERANCE
                if len(rollout) >= start + patience and is_behind and rollout.last.reward <= 0:
                    return

        return cut

    def _elite(self, seed: int) -> Rollout:
        found = [each[seed] for each in self.elites.values() if seed in each]
        return self.random.choice([*found, self.elites["richest"][seed]])

    def _go_on(self, seed: int) -> None:
        paths = [cells for cells in self._cells[seed].values() if len(cells) > 1]
        if not paths:
            self._edit(seed)
            return
        drawn = self.random.choices(list(self.random.choice(paths).values()), k=5)
        cell = min(drawn, key=lambda cell: cell.visits)
        cell.visits += 1
        self.run(self._cut_short(self.roaming(cell.moves[: cell.length]), seed, cell.length), seed)

    def _shake(self, seed: int) -> None:
        """Vary many moves at once, and then keep only the changes that paid on the spot."""
        elite, propose, vary = self._elite(seed), self.proposer.propose, self.proposer.vary
        random, chance = self.random, self.random.choice((0.2, 0.5, 1))

        def shaken(rollout: Rollout) -> Iterator[Template]:
            for move in elite.moves:
                if random.random() < chance:
                    is_new = random.random() < 0.3
                    other = propose(rollout, True) if is_new else vary(move, rollout)
                    move = move if other.resolve(rollout) is None else other
                yield move

        tried = self.run(shaken, seed)
        steps = zip(tried.moves, tried.rewards, elite.moves, elite.rewards, strict=False)
        best = [new if pay > old_pay + TOLERANCE else old for new, pay, old, old_pay in steps]
        if best != elite.moves[: len(best)] and best != tried.moves[: len(best)]:
            self.run(self.roaming([*best, *elite.moves[len(best) :]]), seed)

    def _edit(self, seed: int) -> None:
        moves, random, proposer = self._elite(seed).moves, self.random, self.proposer
        at = random.choice([random.randrange(len(moves))] * 2 + [len(moves) - 1])
        how = random.choice(("vary", "vary", "add", "add", "replace", "drop", "cut", "move"))

        def edited(rollout: Rollout) -> Iterator[Move]:
            yield from moves[:at]
            if how == "vary":
                yield proposer.vary(moves[at], rollout)
            elif how == "move":
                yield replace(random.choice(moves), row=moves[at].row + random.randrange(3))
            for _ in range(random.choice((1, 1, 2, 4)) * (how in ("add", "replace"))):
                yield proposer.propose(rollout, at < len(moves) - 1 or how == "add")
            skipped = random.choice((1, 2, 5)) if how == "drop" else how not in ("add", "move")
            yield from self.roaming(moves[at + skipped :] if how != "cut" else ())(rollout)

        self.run(self._cut_short(edited, seed, at + 1), seed)

    def _repeat(self, seed: int) -> None:
        """A stretch again and again, or one move down the rows."""
        elite, random = self._elite(seed), self.random
        ends = [at + 1 for at, reward in enumerate(elite.rewards[:-1]) if reward > 0]
        end = random.choice(ends or [len(elite)])
        lead, lap = elite.moves[:end], elite.moves[max(0, end - random.randint(1, 4)) : end]
        if self.proposer.effects and random.random() < 0.3:
            lead, lap = [], [self.proposer.known()]
        if random.random() < 0.4:
            lap = [replace(move, row=NEXT) for move in lap]
        laps = random.choice((2, 4, self.session.log.horizon))
        self.run(self.roaming([*lead, *lap * laps, *elite.moves[end:]]), seed)

    def _carry_over(self, seed: int) -> None:
        others = [each for each in self.elites["richest"] if each != seed]
        self.run(self.roaming(self._elite(self.random.choice(others or [seed])).moves), seed)

    # Remembering

    def keep(self, rollout: Rollout) -> None:
        proposer, is_home = self.proposer, rollout.seed in self._cells
        for index, (move, action) in enumerate(zip(rollout.moves, rollout.actions, strict=True)):
            if not isinstance(move, Template):
                move = rollout.moves[index] = proposer.adopt(action, rollout.frames[index])
            if move.origin is NEW:
                is_news = proposer.learn(rollout, index)
                if is_news or rollout.frames[index + 1].reward > 0:
                    move = move.general(action, rollout.frames[index])
                rollout.moves[index] = replace(move, origin=None)
                if is_news:
                    self.last_news = self.session.budget.used
                    self._unpruned += [rollout.cut(index + 1)] * (len(self._unpruned) < MOST_PAID)
                    self.firsts += [rollout.cut(index + 1)] * (len(self.firsts) < MOST_PAID)
        kinds = self.kinds(rollout)
        for index, reward in enumerate(rollout.rewards):
            if not rollout.frames[index + 1].outcome:
                self._step_pay = max(self._step_pay, reward)
            known = self.paid.get(key := (kinds[index], float(f"{reward:.1g}")))
            if reward > 0 and (len(known) > index + 1 if known else self._has_room(key)):
                self.paid[key] = rollout.cut(index + 1)
        if is_home:
            self._note_cells(rollout)
            self._rank(rollout)
        elif self._surveyed < MOST_SURVEYED and len(rollout):
            self.survey.append(rollout)
            self._surveyed += len(rollout)

    def _has_room(self, key: tuple[str, float]) -> bool:
        least = min(self.paid, key=lambda each: each[1], default=key)
        if len(self.paid) >= MOST_PAID and least[1] < key[1]:
            del self.paid[least]
        return len(self.paid) < MOST_PAID

    def _note_cells(self, rollout: Rollout) -> None:
        paths, total = self._cells[rollout.seed], 0.0
        for length, frame in enumerate(rollout.frames[1:], 1):
            total += frame.reward
            if frame.is_noted or frame.outcome or frame.error or length >= self.session.log.horizon:
                continue
            frame.is_noted = True
            for path, found in (each for key in frame.changed for each in frame.part(key).items()):
                cells, last = paths.setdefault(path, {}), found[-1]
                gist = values.wording(last) if isinstance(last, str) else tuple(found[:12])
                if cell := cells.get(gist):
                    cell.visits += 1
                    if (round(total, 6), -length) > (round(cell.total, 6), -cell.length):
                        cell.moves, cell.length, cell.total = rollout.moves, length, total
                elif len(cells) < MOST_CELLS and not values.is_incidental(path):
                    cells[gist] = Cell(rollout.moves, length, total)
                    self.last_news = self.session.budget.used

    def _rank(self, rollout: Rollout) -> None:
        if not self.is_complete(rollout):
            return
        total, brevity = round(rollout.total, 9), -len(rollout)
        self.worst = min(self.worst, total) if self._merits else total
        merits: dict[str, tuple[float, ...]] = {
            "richest": (total, brevity),
            "tidiest": (round(self.paid_once(rollout), 9), brevity),
        }
        if self.is_finished(rollout):
            merits["finished"] = round(rollout.last.reward, 9), brevity
        elif len(rollout) >= min(self.session.log.longest, self.session.log.horizon):
            merits["unfinished"] = (total,)
        if self.session.target.judges_success and rollout.is_done:
            merits["succeeded" if self.session.target.objective(rollout) else "failed"] = (total,)
        for name, merit in merits.items():
            # A tie replaces, so that the search drifts across a plateau.
            if merit >= self._merits.get((name, rollout.seed), merit):
                self._merits[name, rollout.seed], self.elites[name][rollout.seed] = merit, rollout


def _is_an_item(move: Template, place: Place, source: Source, needed: Container[Place]) -> bool:
    """Whether a value says which thing a move is about: by its id, or as one of a few numbers."""
    slot = move.form.slot(place)
    is_numbered = place in needed and "integer" in slot.kinds and 1 < len(slot.choices) < 6
    return is_numbered or (isinstance(source, Field) and values.is_id((slot.name,)))
