"""The campaign in words, for people and language models. All of it is made from views."""

from collections.abc import Iterable

from longgame.games.heist.campaign import city as rules
from longgame.games.heist.campaign.city import City, Job
from longgame.games.heist.campaign.view import View

_ENDINGS = {
    "no_jobs_left": "No job is left.",
    "caught": "The crew is caught.",
    "out_of_time": "Time has run out.",
    "gave_up": "The crew disbands.",
}
_KNOWN = {
    "code": "the code to the {} is with",
    "exit": "the clear route from the {} is",
    "price": "the {} take",
    "rival": "the rival of the {} is",
    "bonus": "the bonus of {} is",
}


def instructions(view: View) -> str:
    city, small_lies = view.city, rules.TASKS[view.city.task_id].small_lies
    return f"""\
You run a crew in the city of Neon Meridian, and have {city.max_steps} turns for a chain of jobs.
Your score is the worth that you bank, divided by the most that any order of jobs could bank if
you knew every secret and had time enough. Not every job can be done, so plan the order.

A job robs its owner. From then on that faction can never be an ally, so every job that needs it,
or whose code it holds, is out of reach, with all that comes after those. A job is listed as lost
only once you have seen that it is. Reports do not count for that.

Secrets. Each has three possible answers, equally likely, drawn independently and fixed for good:
  which of the three factions listed for a job holds its code
  which route from a job is clear: {_either(rules.ROUTES)}
  which one resource a faction takes: {_either(rules.GOODS)}
  which of the three factions listed for a faction is its rival: the one that resents your
    pacts with it. The grudge need not run both ways
  which of those resources is a sector's bonus

Informants. Exactly {city.bought} of the {len(city.informants)} are bought.
The rest are honest, and never wrong. For each secret, all the bought ones have been given the
same false answer. On each point separately, a bought informant goes by it, and not by the truth,
with chance {rules.LIE_CHANCE:.0%} for a code or a route, and {small_lies:.0%} for anything else.
Anyone, on any point, hedges with chance {rules.DENIAL_CHANCE:.0%}: one who goes by the \
river then only rules out
the roofs, or only the tunnels. To agree with an earlier informant is to give that answer again, and
to contradict one is a hedge that rules it out. Informants have many words for the same thing.
Manner, wording and small talk are no sign of honesty. Check reports against each other, and
against what you see for yourself: a line that starts with "Seen:" is always true.

Moves, one a turn. Each price must be paid in full:
  ask INFORMANT JOB: {rules.ASK_INTEL} intel. Once for each source of a job, even a locked job.
    They speak of its code, its route, and one unseen secret of its sector or of a faction
    that it may need.
  scout FACTION: {rules.SCOUT_ENERGY} energy. Shows what it takes, and its rival.
  pact FACTION RESOURCE: offers the faction's price plus the markup, which is your heat plus
    {rules.NOTORIETY} for each job done. The wrong resource is refused, which costs only the turn.
    The right one earns its reputation, shows its rival, and loses {rules.DISTRUST} with that rival.
    Reputation runs from 0 to {rules.MOST_REPUTATION}.
    A faction is an ally while it is {rules.ALLY_REPUTATION} or more.
  favour FACTION: spends a favour for {rules.ALLY_REPUTATION} more reputation, and offends nobody.
  favour INFORMANT: spends a favour to learn whether they are bought.
  favour JOB: spends a favour to see who holds its code, and its clear route.
  trade RESOURCE: buys one lot, at the city's rates below.
  deploy SECTOR: {rules.DEPLOY_ENERGY} energy. Puts your one asset there, or keeps it there, and
    pays {rules.BONUS} of the sector's bonus. Each sector pays once between one extraction and
    the next.
  hide: heat falls by {rules.HIDE_COOLING}, and you gain {rules.HIDE_ENERGY} energy.
  run JOB: {rules.RUN_ENERGY} energy and the job's kit. The job must be open, and the asset in
    its sector. Your allies must include all that it needs, and one or more who may hold its code.
    If the holder is no ally, you lose the price, heat rises by {rules.ALARM_HEAT}, and you may
    try again. Otherwise you learn who it is, take the job's heat, lose {rules.WEAR} reputation
    with the holder and with each needed faction, and carry the haul.
  extract ROUTE: finishes the job, unlocks the next, and shows which route was clear. By that
    route you bank the job's worth, and any favour that it earns. By another you bank
    1/{rules.AMBUSH_DIVISOR} of it, with no favour, and heat rises by {rules.ALARM_HEAT}.
    While you carry a haul, you cannot run, and any move but extract adds 1 heat.
You can hold at most {rules.CAP} of each resource. An illegal move spends the turn and adds 1 heat.
At heat {rules.CAUGHT_AT} the crew is caught. The campaign ends then, or when turns or jobs run out.
You keep what is banked, and lose a haul that you still carry. Nothing else counts.
If you give up, by replying with those two words, the campaign ends there in the same way."""


def describe(view: View, previous: View | None) -> str:
    old = set(_facts(previous)) if previous else set()
    clock = f"Turn {view.step_count + 1} of {view.city.max_steps}."
    is_news = not previous or previous.step_count != view.step_count
    lines = [
        "" if previous else _city(view.city),
        view.last_event if is_news else "",
        *(
            f"Report of {report.informant} on the {report.job}: {report.text}"
            for report in view.reports[len(previous.reports) if previous else 0 :]
        ),
        *(
            f"Seen: {_known(question, answers)}."
            for question, answers in view.known.items()
            if not previous or previous.known.get(question) != answers
        ),
        *(fact for fact in _facts(view) if fact not in old),
        _ENDINGS[view.ending] if view.ending else clock,
    ]
    return "\n".join(filter(None, lines))


def _city(city: City) -> str:
    trades = (
        f"pay {each.fee} {each.fee_in} to get {each.units} {each.resource}" for each in city.trades
    )
    return "\n".join(
        [
            "Factions:",
            *(
                f"  {each.name}: +{each.gain} reputation for {each.price}; "
                f"rival is {_either(each.rivals)}"
                for each in city.factions
            ),
            f"Sectors: {_listed(city.sectors)}.",
            f"Informants: {_listed(city.haunt)}.",
            f"Trades: {_listed(trades)}.",
            "Jobs:",
            *map(_job, city.jobs),
        ]
    )


def _job(job: Job) -> str:
    return (
        f"  {job.name}{f' (after {job.after})' if job.after else ''}: worth {job.worth}"
        f"{' and a favour' * job.earns_favour}; robs {job.owner}; needs {' and '.join(job.needs)}; "
        f"code with {_either(job.insiders)}; at {job.sector}; kit {job.kit_units} {job.kit}; "
        f"heat {job.heat}; sources {_listed(job.sources)}"
    )


def _known(question: str, answers: tuple[str, ...]) -> str:
    kind, subject = question.split("/")
    return f"{_KNOWN[kind].format(subject)} {_either(answers)}"


def _facts(view: View) -> list[str]:
    """One fact a line. A fact that stops holding is replaced by another line."""
    standing = (
        f"{faction} {value}{' (ally)' * view.is_ally(faction)}"
        for faction, value in view.reputation.items()
        if value
    )
    status = {job: kind for job, kind in view.status.items() if job != view.carrying}
    jobs = (
        f"{kind.title()} jobs: {_listed(job for job in status if status[job] == kind)}."
        for kind in ("open", "lost", "done")
    )
    return [
        *(f"Vetted: {who} is {'honest' if ok else 'bought'}." for who, ok in view.vetted.items()),
        *jobs,
        f"Robbed: {_listed(view.crossed)}.",
        f"Banked: {sum(view.banked.values())}. Favours: {view.favours}.",
        f"Carrying: {f'the haul from the {view.carrying}' if view.carrying else 'nothing'}.",
        f"Asset: {view.deployed_sector or 'nowhere'}. Bonus taken: {_listed(view.bonuses_taken)}.",
        f"Reputation: {_listed(standing)}.",
        f"Heat: {view.heat}. Markup: {view.markup}.",
        f"Resources: {_listed(f'{name} {units}' for name, units in view.resources.items())}.",
    ]


def _listed(items: Iterable[str]) -> str:
    return ", ".join(items) or "none"


def _either(items: tuple[str, ...]) -> str:
    return " or ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
