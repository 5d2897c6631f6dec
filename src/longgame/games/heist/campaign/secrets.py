"""The secrets, what informants say of them, and the exact posterior over both.

Once it is fixed who is bought, the questions are independent. So the posterior is a sum over the
ways to choose the bought informants, of which there are at most 210.
"""

from dataclasses import dataclass
from functools import cache
from itertools import combinations, permutations

import numpy as np
from numpy.typing import NDArray

from longgame.core import Stream
from longgame.core.seeds import derive_seed
from longgame.games.heist.campaign.city import DENIAL_CHANCE, Job
from longgame.games.heist.campaign.prose import Claim
from longgame.games.heist.campaign.view import Report, View

Floats = NDArray[np.float64]

_PAIRS = tuple(permutations(range(3), 2))
"""Each true answer, with each planted one."""


@dataclass(frozen=True)
class Secrets:
    truth: dict[str, str]
    planted: dict[str, str]
    """The false answer that every bought informant has been given."""
    bought: tuple[str, ...]
    luck: int
    """The seed of the reports that have yet to be made."""


def draw_secrets(view: View, seed: int) -> Secrets:
    """One draw from the posterior. At the first view, that is the prior."""
    city, stream = view.city, Stream(seed, f"{view.city.task_id}/secrets")
    rosters, tables = _rosters(len(city.informants), city.bought), _tables(view)
    roster = _weighted(_roster_weights(view, tables.sum(axis=1)), stream)
    truth, planted = {}, {}
    for (question, options), table in zip(city.options.items(), tables, strict=True):
        pair = _PAIRS[_weighted(table[:, roster], stream)]
        truth[question], planted[question] = options[pair[0]], options[pair[1]]
    bought = tuple(name for name, lies in zip(city.haunt, rosters[roster], strict=True) if lies)
    return Secrets(truth, planted, bought, derive_seed(seed, "reports"))


def draw_report(view: View, secrets: Secrets, informant: str, job: Job) -> Report:
    """A claim on the job's code, one on its exit, and one on something else that is unsettled."""
    stream = Stream(secrets.luck, f"{informant}/{job.name}")
    heard = [(report.informant, claim) for report in view.reports for claim in report.claims]
    told = {claim.question for speaker, claim in heard if speaker == informant}
    asides = [f"{kind}/{name}" for name in job.needs + job.insiders for kind in ("price", "rival")]
    asides = [q for q in [*asides, f"bonus/{job.sector}"] if q not in view.known and q not in told]
    claims = []
    for question in f"code/{job.name}", f"exit/{job.name}", *stream.sample(asides, bool(asides)):
        lies = stream.random() < view.city.lie_chance(question) and informant in secrets.bought
        answer = (secrets.planted if lies else secrets.truth)[question]
        if not (affirms := stream.random() >= DENIAL_CHANCE):
            answer = stream.choice([each for each in view.city.options[question] if each != answer])
        named_by = (who for who, claim in heard if claim[:3] == (question, answer, True))
        claims.append(Claim(question, answer, affirms, next(named_by, None)))
    number, visit = len(view.reports), sum(each.informant == informant for each in view.reports)
    return Report(number, view.step_count, informant, job.name, tuple(claims), view.city, visit)


def posterior(view: View) -> tuple[dict[str, list[float]], dict[str, float]]:
    """The chance of each answer to each question, and the chance that each informant is honest."""
    city, tables = view.city, _tables(view)
    weights = _roster_weights(view, totals := tables.sum(axis=1))
    shares = np.divide(weights, totals, out=np.zeros_like(totals), where=totals > 0)
    answers = (tables @ shares[:, :, None]).reshape(-1, 3, 2).sum(axis=2)
    honesty = 1 - weights @ _rosters(len(city.informants), city.bought)
    # Rounding keeps a tie a tie, in whatever order a processor adds.
    return (
        dict(zip(city.options, answers.round(9).tolist(), strict=True)),
        dict(zip(city.haunt, honesty.round(9).tolist(), strict=True)),
    )


@cache
def _rosters(informants: int, bought: int) -> NDArray[np.bool_]:
    """A row for each way to choose who is bought."""
    everyone = range(informants)
    return np.array([[one in some for one in everyone] for some in combinations(everyone, bought)])


def _tables(view: View) -> Floats:
    """The likelihood of each question's evidence, by pair of answers and by roster."""
    city, options = view.city, view.city.options
    speakers, rosters = list(city.haunt), _rosters(len(city.informants), city.bought)
    tables = np.ones((len(options), len(_PAIRS), len(rosters)))
    rows = dict(zip(options, tables, strict=True))
    for report in view.reports:
        speaker = speakers.index(report.informant)
        for question, answer, affirms, _ in report.claims:
            said = _likelihoods(len(speakers), city.bought, city.lie_chance(question))[speaker]
            rows[question] *= said[options[question].index(answer), int(affirms)]
    for question, left in view.known.items():
        for truth, answer in enumerate(options[question]):
            if answer not in left:
                rows[question][2 * truth : 2 * truth + 2] = 0
    return tables


@cache
def _likelihoods(informants: int, bought: int, lie_chance: float) -> Floats:
    """Up to a constant, by speaker, answer, whether it is affirmed, pair of answers and roster."""
    lying = lie_chance * _rosters(informants, bought).T[:, None, None, None, :]
    if_true, if_planted = (
        np.array([[stories != answer, stories == answer] for answer in range(3)])[..., None]
        for stories in np.array(_PAIRS).T
    )
    return np.asarray(if_true * (1 - lying) + if_planted * lying)


def _roster_weights(view: View, totals: Floats) -> Floats:
    city = view.city
    rosters = _rosters(len(city.informants), city.bought)
    weights: Floats = totals.prod(axis=0)
    for informant, is_honest in view.vetted.items():
        weights *= rosters[:, list(city.haunt).index(informant)] != is_honest
    return weights / float(weights.sum())


def _weighted(weights: Floats, stream: Stream) -> int:
    edges = weights.cumsum()
    return int(edges.searchsorted(stream.random() * edges[-1], side="right"))
