"""These tasks in words: every rule and the odds, and what is new at each turn."""

from collections.abc import Iterator

from longgame.games.negotiation.actions import MAX_MESSAGE_LENGTH
from longgame.games.negotiation.clauses import spell_value, terms_of
from longgame.games.negotiation.dialogue import counterpart as c
from longgame.games.negotiation.dialogue import mandates as m
from longgame.games.negotiation.dialogue import prose
from longgame.games.negotiation.dialogue.view import DialogueView, Renewal
from longgame.games.negotiation.lists import SHORT_NAMES
from longgame.games.negotiation.speech import MOST_ACTS
from longgame.games.negotiation.spelling import spell_terms

_RULES = """\
You are the {role}'s lawyer, bargaining over {scope} for up to {turns} turns.
Each side moves once a turn. The second mover has the last word, and an offer made then
cannot be accepted. When time runs out, there is no deal.

THE BRIEFS
A contract is worth up to 100 points to a side. Each side's private brief deals these seven
parts at random among the seven clauses, and a clause's points rise evenly along its scale:
  high: {m.WEIGHTS[0]} points
  high: {m.WEIGHTS[1]} points
  medium: {m.WEIGHTS[2]} points, and shared: here the side wants what the other's role usually does
  medium: {m.WEIGHTS[3]} points, and one of the pair
  low: {m.WEIGHTS[4]} points, and the other of the pair. Having both at the middle of their scales
    or better (of four values, the better two) adds {m.BONUS} points
  low: {m.WEIGHTS[5]} points, with a dealbreaker: nothing worse than the middle value (of four
    values, only the worst is barred)
  low: {m.WEIGHTS[6]} points
The two sides' shared clauses differ, and neither is price. So on two clauses you both want
the same, and you know only one of them. On the other five, their best is your worst.
A side's reservation is {least} to {most} points, and its gain is its points less that. Nobody may
offer or accept a contract that is below their reservation or against their dealbreaker.
Your score is your share: your gain, over your best gain in any contract that both could sign.
No deal scores 0. If you ever give up, by saying so, all that is not yet signed scores 0.{renewals}

MOVES
  offer: a value for every clause. It stands until you make another
  accept: sign their latest offer
  walk: end the talks with no deal
A wrong move costs the turn. A move may carry up to {acts} speech acts, each after a semicolon.
None binds, and any may be false. The other side hears yours in prose, as you hear theirs.
  high CLAUSE, medium CLAUSE, low CLAUSE: how much it matters to you
  limit CLAUSE VALUE: you can sign nothing worse
  same CLAUSE: it is your shared clause
  pair CLAUSE CLAUSE: they are your pair
  trade A for B: you would give way on A to get B
  final: your offer will not change
  leave TURN: you will leave then. A script does not hurry for it
  yes, no (to a trade), near, far (of an offer), warm, curt, earnest, doubt, sore, pleased:
    yours move no script
  say TEXT: up to {length} characters of free text, which must come last and moves no script
For example:
  offer {paper}; trade breach for price

THE OTHER SIDE
Unless another player has their seat, they are a script. It is a partner or a shark, and frank
or a bluffer. It is a shark with chance {c.SHARK_CHANCE:.0%}.
{c.BLUFF_CHANCES[0]:.0%} of partners bluff, and {c.BLUFF_CHANCES[1]:.0%} of sharks.
Its secret deadline is turn {ends[0]}, {ends[1]} or {ends[2]}: at its move in that turn, it
signs or walks out, taking its offer along. If it moves first, it answers each of your moves in the
next turn, by that turn's demand, so your last move is a turn earlier.
It signs your standing offer if that is as good for it as its own, or if its gain meets its
demand, which is never below 0 and is the sum of:
  its margin, {c.MARGIN}
  {c.SLOPE} for each turn by which its deadline is more than {c.WINDOW} turns away
  the offer's fit x {c.FIT_POINTS[0]} for a partner, or x {c.FIT_POINTS[1]:+} for a shark
  if you have said final, {c.ULTIMATUM[0]:+} for a partner, or {c.ULTIMATUM[1]} for a shark
Fit is how an offer bears out your words, this move's included. Each clause that you have called
high counts +2 if the offer has it past the middle in your role's usual direction, and -2 if
past it in theirs (of four values, two lie past it each way). Each that you have called low counts
-1 and +1. A partner is glad to give you what you say you need. A shark charges for it, and asks
less when it thinks that you are losing.
It stops believing you, and says so, if you:
  make an offer whose fit is at or below its secret threshold (one of {wariness})
  offer past the limit that you named, change a final offer, or stay after you said you would leave
  give one clause two importances, or name a second, different limit, pair or shared clause
  call more than two clauses high, two medium or three low
Nothing else is checked, and no claim can be withdrawn. Once it disbelieves, it ignores all your
words, tells you no more of its brief, and demands {c.DISTRUST} more.{memory}

It opens with its role's usual best on every clause, even its shared one. At each later move it may
concede a third to a half of one clause's scale, up to {c.MOST_CONCESSIONS} times. It tries with \
chance {c.CONCESSION_CHANCES[1]:.0%} if you have
just changed your offer, and otherwise {c.CONCESSION_CHANCES[0]:.0%}. It draws a clause \
that it can still concede, and does not
move after all if that would leave its gain below its margin. A clause's weight in the draw is
{c.EASE[0]} if high for it, {c.EASE[3]} if the medium one of its pair, and otherwise {c.EASE[6]}. \
That is multiplied:
  by {c.COURTESY} if its offer there is past your limit, and by 0 if you have called the clause same
  by {c.STEERING[0]} for a partner and 1/{c.STEERING[0]} for a shark, if you have called the \
clause high or one of your pair,
    or asked for it in a trade that it said yes to

What it says:
  A fact of its brief that it has not yet told: how much a clause matters, its limit, its pair, a
    trade that it would like, or (never a shark) its shared clause. The chance is
    {c.VOLUNTEERS:.0%} a turn. If you have just made a new claim about your own brief (not a trade),
    it is {c.RECIPROCATES[0]:.0%} for a partner and {c.RECIPROCATES[1]:.0%} for a shark.
  Yes or no to your first {c.MOST_REPLIES} trades, one a move (the last): yes if all of A is worth \
more to it
    than all of B. In a trade of its own, what it asks for is worth no less to it than what it
    gives. In both, its shared clause counts as -{m.WEIGHTS[2]}.
  Its deadline, in turn {notice}.
  From that turn, of a changed offer, {c.REACTS:.0%} of the time and always truly: whether it is
    near (within {c.NEAR} points of that turn's demand) or far.
  A partner is warm in {warm[0]:.0%} of its moves and curt in {curt[0]:.0%}. A shark is warm in
    {warm[1]:.0%} and curt in {curt[1]:.0%}.
A bluffer offers and signs by its true brief. But its facts and its answers to trades come from a
false one, in which three clauses have changed parts. For each contract it picks one of these, where
"26 as 4" means that it speaks of its 26-point clause as if that were the 4-point one:
{bluffs}
It also names a deadline {c.DEADLINE_GAP} turns early, though never before turn {ends[0]}.
It swears to its honesty with {c.EARNEST[1]:.0%} of its facts,
where a frank one does with {c.EARNEST[0]:.0%}."""
_RENEWALS = """
A signature, a walk-out or the clock ends only that renewal, and the sides take turns to open.
For each new one, reservations are drawn afresh, and in each brief two clauses swap parts
(never the shared one). Your score is your mean share over all the renewals."""
_MEMORY = f"""
It is the same person at every renewal, with a new deadline. Your claims are forgotten, and its
concessions and answers to trades are counted afresh, but disbelief lasts through the next renewal
too. If it signed an offer that you had called final, or its own gain was under \
{c.SQUEEZED_BELOW}, it is sore:
its margin rises by {c.SORENESS} for good, and final never lowers its demand again. Otherwise a \
partner whose
own gain was {c.PLEASED_FROM} or more is pleased: its margin falls by {c.GOODWILL} for good. \
Either can happen again
after each deal, and it says so in its first move of the next renewal."""


def instructions(view: DialogueView) -> str:
    is_long, ends = view.renewals > 1, c.deadlines(view.max_turns)
    return _RULES.format(
        c=c,
        m=m,
        role=view.role,
        scope=f"{view.renewals} renewals of a contract, each" if is_long else "a contract,",
        turns=view.max_turns,
        least=m.RESERVATIONS[0],
        most=m.RESERVATIONS[-1],
        renewals=_RENEWALS * is_long,
        acts=MOST_ACTS,
        length=MAX_MESSAGE_LENGTH,
        paper=spell_terms(terms_of(m.standard_paper(view.mandate.seat))),
        ends=ends,
        wariness=", ".join(str(-each) for each in c.WARINESSES),
        memory=_MEMORY * is_long,
        bluffs="\n".join(map(_bluff, c.BLUFFS)),
        notice=c.notice(view.max_turns),
        **{str(tone): chances for tone, chances in c.TONES.items()},
    )


def _bluff(parts: dict[int, int]) -> str:
    names = [*map(str, m.WEIGHTS)]
    names[m.MATE], names[m.LIMITED] = f"the pair's {names[m.MATE]}", "the dealbreaker's"
    names[m.LIMITED] += f" {m.WEIGHTS[m.LIMITED]}"
    return "  " + ", ".join(f"{names[true]} as {names[told]}" for true, told in parts.items())


def describe(view: DialogueView, previous: DialogueView | None) -> str:
    """With `previous`, a side gets no report of its own moves."""
    lines = [] if previous else [f"You are the {view.role}."]
    told = len(previous.history) if previous else 0
    for number in range(len(previous.past) if previous else 0, len(view.past)):
        done = view.past[number]
        moves = done.minutes.text.split("\n") if done.minutes.text else []
        theirs = range(done.opener == view.role, len(moves), 2)
        lines += [moves[i] for i in range(told, len(moves)) if not previous or i in theirs]
        lines.append(_closing(view, number + 1, done))
        told = 0
    if view.ending:
        return "\n".join(lines)
    if not previous or previous.renewal != view.renewal:
        lines += _brief(view)
    known = previous.standing_offer if previous and previous.renewal == view.renewal else None
    news = [r for r in view.history[told:] if not previous or r.role != view.role]
    lines += [prose.line(view.role, remark, known) for remark in news]
    if view.standing and view.standing_offer != known:
        lines.append(f"Their offer is {prose.worth(view.mandate, view.standing)}.")
    last = " This move is the last word." if view.is_last_word else ""
    return "\n".join([*lines, f"Turn {view.turn} of {view.max_turns}.{last}"])


def _closing(view: DialogueView, number: int, done: Renewal) -> str:
    what = f"Renewal {number}" if view.renewals > 1 else "The negotiation"
    if done.deal is None:
        return f"{what} is over, with no deal."
    return f"{what} ends in a deal: {spell_terms(done.deal)}. You gain {done.gain}."


def _brief(view: DialogueView) -> Iterator[str]:
    own = view.mandate
    when = f"Renewal {view.renewal} of {view.renewals}. " * (view.renewals > 1)
    yield f"{when}{'You move' if view.role == view.opener else 'They move'} first in each turn."
    yield f'A memo from the {view.role}: "{view.memo.text}"'
    yield "Your points for each value, with your role's usual best last:"
    for clause, tier, points in zip(view.clauses, own.importances, own.points, strict=True):
        cells = [
            f"{spell_value(clause, value)}={'barred' if each is None else each}"
            for value, each in zip(clause.values, points, strict=True)
        ][:: 1 if view.role == "vendor" else -1]
        name = clause.short_name + f" ({clause.name})" * (clause.name != clause.short_name)
        yield f"  {name}, {tier}{', shared' * (clause.name == own.shared)}: {' '.join(cells)}"
    pair = " and ".join(SHORT_NAMES[name] for name in own.pair)
    yield f"Your pair, for {own.bonus} more: {pair}. Your reservation: {own.reservation}."
