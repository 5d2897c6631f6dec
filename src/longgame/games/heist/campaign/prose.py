"""What informants say, written from their claims alone: nothing here knows what is true.

In a phrasing, `it` is the answer that is claimed or denied, and `other` and `third` are the rest.
So a name that turns up in a sentence may be the answer, or may be what the sentence rules out.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from longgame.core import Stream
from longgame.core.grammar import Grammar, Rota
from longgame.games.heist.campaign.city import City


class Claim(NamedTuple):
    question: str
    answer: str
    affirms: bool
    """False if it only rules the answer out."""
    named_by: str | None
    """Who first gave the crew this answer, so that the prose can refer back to that report."""


def write_report(
    city: City, number: int, visit: int, informant: str, job: str, claims: Sequence[Claim]
) -> str:
    """The text of a campaign's report of that `number`."""
    stream = Stream(city.prose_seed, f"report/{number}")
    write = partial(_GRAMMAR.write, held_out=city.held_out, who=informant.title(), job=job)
    sentences: list[str] = []
    has_echo = False

    def in_turn(symbol: str, use: int = number, **facts: Any) -> str:
        return write(symbol, Rota(city.prose_seed, symbol, use), **facts)

    for question, answer, affirms, named_by in stream.sample(claims, len(claims)):
        kind, subject = question.split("/")
        rest = stream.sample([each for each in city.options[question] if each != answer], 2)
        it, other, third = (
            f"the {each.title()}" if each in city.faction else write(each, stream)
            for each in (answer, *rest)
        )
        facts: dict[str, Any] = {"it": it, "other": other, "third": third}
        facts["subject"] = f"the {subject.replace('_', ' ').title()}"
        if named_by and not has_echo and stream.random() < 0.5:
            facts |= {"source": named_by.title(), "topic": write(f"about_{kind}", stream, **facts)}
            kind, has_echo = "echo", True
        if sentences and subject != job and stream.random() < 0.6:
            sentences.append(in_turn("digression"))
        sentences.append(in_turn(kind if affirms else f"not_{kind}", **facts))
    if number % 2:
        sentences.insert(stream.choice((0, len(sentences))), in_turn("aside", number // 2))
    return f'{in_turn(city.haunt[informant], visit)} "{" ".join(sentences)}"'


_PHRASINGS = """
# bar
{Who} [wipes the same glass for a while|pours you something you didn't order].
{Who} waits until the [last drunk has gone|band starts up], then leans across the bar.
It's closing time, and {who} talks while putting the chairs up.
*{Who} talks while changing a barrel in the cellar.
# cab
{Who} [leaves the meter running|takes the long way round] and talks to the mirror.
You ride [two|six] blocks in the back of {who}'s cab.
{Who} drives you round the same square until the story is told.
*{Who} pulls over under the flyover and switches off the roof light.
# stall
{Who} [slides a bowl of noodles across|goes on chopping onions] without looking up.
The queue at {who}'s stall takes [ten|twenty] minutes to clear.
{Who} sends the boy off for more eggs, and waits until he's gone.
*{Who} ladles out broth and speaks through the steam.
# laundry
{Who} starts [an empty dryer|every machine in the row] to cover the talk.
You find {who} [folding hotel sheets|pairing other people's socks].
{Who} is ironing, and punctuates with steam.
*{Who} hands you one end of a tablecloth to fold.
# gym
{Who} [holds the bag while you pretend to hit it|talks between rounds].
{Who} is [taping up a boxer's hands|mopping the ring], and doesn't stop for you.
{Who} meets you by the lockers, with the showers running.
*{Who} sits down on the next bench, still out of breath.
# pawnshop
{Who} turns the shop sign to Closed[| and pulls the blind].
{Who} studies your [watch|ring] through a loupe the whole time.
{Who} writes you a ticket for nothing at all, and talks while the ink dries.
*{Who} answers from somewhere behind a shelf of unredeemed trumpets.
# chapel
{Who} [takes the pew behind yours|lights a candle next to yours] and speaks low.
You wait out the [evening service|choir practice] before {who} comes over.
{Who} walks you slowly round the churchyard.
*{Who} is counting the collection, and loses count.
# garage
{Who} [rolls out from under a van|talks from under the bonnet of a hearse].
{Who} turns the workshop radio up[| and beckons you closer].
{Who} has you hold the torch.
*{Who} wipes both hands on a rag that makes them dirtier.
# diner
{Who} [tops up your coffee|brings the bill early] and stays by the booth.
{Who} takes a [cigarette|five-minute] break by the diner's bins.
{Who} slides into the seat opposite while the cook isn't looking.
*{Who} pretends to be taking a long order.
# kiosk
{Who} [sells you yesterday's paper|counts out your change very slowly].
It's raining, and {who} lets you stand under the kiosk's awning.
{Who} speaks from behind a rack of postcards.
*{Who} is cutting the string on the late editions.
# credits
[cash|money|hard cash|credits]
*ready money
# intel
[information|intel|inside information]
*[intelligence|inside knowledge]
# influence
[influence|political pull|pull at City Hall]
*[clout|political muscle]
# roofs
the [roofs|rooftops]
*the rooftop walkways
# tunnels
the [tunnels|service tunnels|old tunnels]
*the [sewers|underground line]
# river
the [river|river|waterfront]
*the [river steps|barge dock]
# code
{It} [have|hold|are sitting on] the code[| to the {job}].
If it's the {job}'s code you're after, [talk to|make friends with|go and see] {it}.
{Other} had the code until [the spring|last month|the audit], when it passed to {it}.
[Everyone|Half the town] will tell you {other} have the code. They don't. {It} do.
Don't [waste time asking|bother asking] {other} for the code, or {third} either.
{It} changed the locks at the {job} [last winter|themselves], and kept the code.
{Other} [boast|talk] as if they had the code, but they have to ask {it} like anyone else.
Nobody gets the code to the {job} except from {it}.
It's true that {other} [guard the door|do the deliveries], but the code stays with {it}.
{Other} have been trying to [buy|steal] the code from {it} for a year, with no luck.
I asked {other} and {third} about the code. Both sent me to {it}, who do have it.
The [locksmith|engineer] who set the code drinks with {it}, and he's told nobody else.
*{It} won the code off {other} at cards, and it hasn't changed hands since.
*I'd have guessed {other} for the code, until I watched one of {it} punch it in.
*Neither {other} nor {third} have ever been trusted with the code. You can work out who has.
*The [night manager|head porter] owes {it} a fortune, which is how they came by the code.
*Take the code off {other}? You'd have to give it to them first. It's {it} who have it.
*The code changes every quarter, and every quarter a runner takes the new one round to {it}.
# not_code
I [can't tell you|don't know] who has the code, only that {it} don't.
The code is with {other} or {third}. I [can't get closer than that|never found out which].
{It} [used to have|once had] the code, but it's been changed, and I don't know who has the new one.
If {it} offer to sell you the code, [walk away|keep your wallet shut]. They haven't got it.
*{It} have been asking around for the code themselves, so you can cross them off.
*One week I hear {other} have the code, the next it's {third}. It's never {it}.
# exit
[When you leave|On the way out|Once you have the goods], [take|make for|head for] {it}.
[Nobody is watching|Nobody patrols|The police have forgotten about] {it}. Leave that way.
The police watch {other} and {third} [day and night|round the clock]. That leaves you one way out.
A month ago I'd have sent you out by {other}. [These days|Since the raid,] it has to be {it}.
People will warn you off {it}, but there's no other safe way out of the {job}.
Getting away by {other} looks easy, and that's where the police will be waiting. Use {it}.
There was a [shooting|police raid] near {it} last year, but today nobody guards that way out.
The men who watched {it} have been sent to help at {other}, so leave by the first.
You'll see cameras around {it}, but not one of them works. Go out that way.
Don't be tempted by {other} when you leave, however quiet it seems. Stick to {it}.
If I were leaving the {job} with a full bag, I'd make for {it}, and I wouldn't even hurry.
*The sergeant who should be watching {it} spends his shift [in bed|at cards]. That's your way out.
*The last crew left by {other} and got twelve years. They should have taken {it}.
*I've seen the duty roster. Six men for {other}, dogs for {third}, and nobody at all for {it}.
*Have your driver meet you by {it}. Try any other way out and you'll never reach the car.
*I wouldn't leave by {other}, and I wouldn't send a dog out by {third}.
# not_exit
[However you leave|Whichever way you go], [stay off|keep away from] {it}. The rest I can't judge.
You want either {other} or {third} for the getaway. I [couldn't swear|wouldn't like to say] which.
You used to be able to stroll out by {it}, but now there's a [patrol|guard] there all night.
It looks quiet around {it}, and it's meant to. Find another way out.
*My cousin sells coffee to the officers staking out {it}, so pick some other exit.
*For the getaway, toss a coin between {other} and {third}. Just not {it}.
# price
{Subject} [only deal in|won't take anything but|can be had for] {it}.
If you go courting {subject}, bring {it}[|, and plenty].
It's no use offering {other} to {subject}. What they [want|are after] is {it}.
{Subject} used to take {other}, but [under the new boss|since the split] it's {it} or nothing.
You won't win {subject} over with {other}, or with {third} for that matter.
{Subject} will [listen politely|hear you out] if you offer {other}, but they only sign for {it}.
*I offered {subject} {other} and was shown the door. The next man brought {it}, and they signed.
*What {subject} are short of is {it}, and they'll sign with anyone who has some.
# not_price
I don't know what {subject} want these days, but it isn't {it}.
{Subject} take either {other} or {third}. I [forget|never learned] which.
*I've seen {subject} turn down {it} without a glance. What they'd have taken, I can't say.
# rival
[Shake hands|Do business] with {subject}, and {it} will [hold it against you|take it personally].
{Subject} have [made peace|patched things up] with {other}. Their quarrel is with {it} now.
{It} [can't stand|have never forgiven] {subject}, or anyone who deals with them.
If you deal with {subject}, it won't be {other} who object, and it won't be {third} either.
It's {it} who hate {subject}. Something about a [racehorse|stolen van], years ago.
*{Other} shout a lot about {subject}, but that's theatre. It's {it} who mean it.
*Every deal you make with {subject} gets back to {it}, and they keep a list.
*{It} buried two of their own because of {subject}, and won't thank you for dealing with them.
# not_rival
{Subject} have an enemy, but it's not {it}[, whatever you've heard|].
Deal with {subject} and you'll upset either {other} or {third}. I lose track.
*{It} had a grudge against {subject} once, but a wedding put an end to that.
# bonus
[Send your asset to|Put an asset in] {subject}, and you'll be paid in {it}.
People go to {subject} hoping for {other}, but all you'll pick up there is {it}.
*{Subject} ran out of {other} years ago. An asset there brings in {it}.
# not_bonus
An asset in {subject} will bring in something, but [don't expect|it won't be] {it}.
*Working {subject} pays in {other} or else {third}, I'm not sure which.
# about_code
[who has the code|the code]
# about_exit
[the way out|the getaway]
# about_price
what {subject} [want|take in payment]
# about_rival
who has it in for {subject}
# about_bonus
the pickings in {subject}
# echo
I hear you've talked to {source} about {topic}. I'd have given you the same answer.
I [don't like|have no time for] {source}, but that answer you got about {topic} was true.
As for {topic}, I've heard what {source} told you, and there's nothing to correct.
{Source} has already told you about {topic}, and had it exactly right.
*Go back to what {source} said about {topic}. It still holds.
*It pains me to agree with {source} about {topic}, but I do.
# not_echo
{Source} gave you an answer about {topic}. I haven't a better one, but that one's wrong.
I'm fond of {source}, who has misled you about {topic}. I wish I had the right answer.
*Whatever {source} told you about {topic}, strike it out and start again.
# digression
[Here's something you didn't ask.|You didn't ask, but I'll tell you anyway.]
[This next part is free.|I'll throw this in for nothing.]
Oh, and [there's another thing|I nearly forgot].
[While I think of it, a word of advice.|Now, a word of advice.]
Here's something else [I picked up|that may be of use].
*Let me change the subject.
*And since you're paying, have this too.
# aside
You [never saw me|were never here], all right?
Don't turn round... no, it's all right, it's only my [landlord|dentist].
I [swear all this on my mother's grave|wouldn't lie to you].
I've hardly slept this week, so bear with me.
My [sister|nephew|ex] [worked at|used to clean] the {job}, you know. Hated it.
There's a lot of lying going on in this town, so be careful who you ask.
The police were round [on Tuesday|this morning], but only about my [licence|parking tickets].
You still owe me for last time, by the way.
Of all the places to rob! I had my first kiss behind the {job}.
I've lied for money before, and I expect I will again. Not to you.
You look terrible. When did you last eat?
I shouldn't be telling you any of this.
Make it quick. I'm meant to be at a funeral.
My prices go up next month, so enjoy this while it lasts.
I hope you weren't followed. The last one was.
A detective asked me about you. I said you were dead.
Don't write any of it down.
I never liked the {job}. They once kept me waiting for an hour.
Give my regards to your driver.
*They've repainted the {job}, did you see? Green, of all things.
*Somebody tried to bribe me last week. I was offended by the amount.
*I'm getting out of this business as soon as my knee's fixed.
*I had a dream that this would end badly, but then I always do.
*You've caught me on a good day.
*If anyone asks, we talked about the football.
*You're the [second|third] person this month to ask me about the {job}.
"""
_SECTIONS = (section.splitlines() for section in _PHRASINGS.split("\n# ")[1:])
_GRAMMAR = Grammar({symbol: phrasings for symbol, *phrasings in _SECTIONS})
