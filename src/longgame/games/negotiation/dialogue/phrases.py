"""The phrasings, one to a line. `{it}` and `{other}` are clauses, and `{why}` is a reason."""

_TEXT = """
price: the [price|annual fee|price]
  *the [yearly charge|headline price]
net: the [payment period|time allowed for payment]
  *the payment deadline
term: the [length of the contract|contract term]
  *the duration of the agreement
cap: the [liability cap|cap on liability]
  *the ceiling on damages
breach: the [breach window|breach reporting deadline]
  *the breach notice period
sla: the [uptime guarantee|service level]
  *the availability commitment
ip: [ownership of the IP|IP ownership]
  *title to the custom code

vendor_price: our hosting costs [are up by a third|have jumped]
  *the last two accounts we signed barely broke even
vendor_net: [payroll goes out|our suppliers get paid] long before our invoices come in
  *we are running on an overdraft
vendor_term: our investors [count nothing but|look first at] committed revenue
  *it takes us over a year to earn back the cost of onboarding
vendor_cap: one large claim [would|could] finish us
  *our insurer has halved our cover
vendor_breach: our security team is three people
  *we once raised a false alarm in a hurry and paid dearly for it
vendor_sla: we [will be moving|have to move] data centres mid-contract
  *service credits ate our margin on another account
vendor_ip: whatever we build here goes into our core product
  *a buyer is going through our code base line by line
client_price: [the budget has just been cut|finance has frozen our budget]
  *a rival quote is sitting on the director's desk
client_net: our own customers pay [late|slowly]
  *treasury is hoarding cash
client_term: we may be reorganised and cannot be tied down
  *we were once locked in with a supplier we had outgrown
client_cap: a failure here would cost us far more than the fees
  *our last supplier lost our data and paid next to nothing
client_breach: the regulator expects to hear from us at once
  *we learned of our last breach from a newspaper
client_sla: when the service is down, our [tills|warehouses] stop
  *an hour's outage once cost us a major customer
client_ip: the custom work is what sets us apart
  *we do not want our ideas resold to competitors

vendor_wants_price: a higher price
vendor_wants_net: [quick|early] payment
vendor_wants_term: a long contract
vendor_wants_cap: a low liability cap
vendor_wants_breach: a long breach window
vendor_wants_sla: a modest uptime guarantee
vendor_wants_ip: the IP to stay with the vendor
client_wants_price: a lower price
client_wants_net: a long payment period
client_wants_term: a short contract
client_wants_cap: a high liability cap
client_wants_breach: a short breach window
client_wants_sla: a strict uptime guarantee
client_wants_ip: the IP to go to the client
vendor_shares_price: we need a customer who will recommend us
vendor_shares_net: the cash is more use to us in the next tax year
vendor_shares_term: we plan to reprice the whole product soon
vendor_shares_cap: we are insured for it, and it impresses other buyers
vendor_shares_breach: we need a contract like that for our certification
vendor_shares_sla: we hit it anyway, and marketing wants to say so
vendor_shares_ip: we have no wish to maintain one-off code
client_shares_price: what we do not spend is cut from the next budget
client_shares_net: the money has to be spent before the year closes
client_shares_term: nobody here can face another tender
client_shares_cap: our own insurance is void if the supplier's overlaps it
client_shares_breach: our legal clock starts the moment we are told
client_shares_sla: anything stricter triggers an audit of our own systems
client_shares_ip: we have nobody to look after the code

high: {It} is [one of the two things we came for|at the very top of our list]: {why}.
  {Why}, so don't mistake {it} for [a detail|small print]. It's [crucial|vital].
  [Very little|Hardly anything] in this draft matters to us as much as {it}.
  If I go back having lost on {it}, I needn't go back at all.
  I wish I could call {it} a minor point, but it's one of our biggest. {Why}.
  *One of the first things my board will turn to is {it}. {Why}.
  *You could hand us three minor clauses and it wouldn't make up for losing on {it}.
medium: {It} matters to us, [though it isn't top of the list|but other things matter more].
  I'd put {it} [somewhere in the middle|about halfway down our list].
  We aren't indifferent to {it}, [nor are we wedded to it|but it isn't what we came for].
  I wouldn't go to war over {it}, but I wouldn't give it away either.
  *{It} is neither a priority nor a giveaway for us.
  *A couple of things rank above {it} with us, and a few below.
low: {It} is [near the bottom of our list|worth very little to us].
  I won't pretend that {it} [keeps anyone here awake|is worth much to us].
  You might think that {it} is critical for us. In fact [we hardly care|it barely registers].
  Nobody on our side has [so much as mentioned|lost any sleep over] {it}.
  *Our last lawyer fought to the death over {it}. Heaven knows why: it's worth little to us.
  *Winning on {it} would hardly earn me a thank-you.
limit: We can [go as far as {value}, and no further|live with {value}, but nothing worse].
  I have no authority to sign anything worse for us than {value}.
  [Our policy|The board] draws a hard line at {value}. Past that, there is no deal.
  *Push us beyond {value} and it won't matter what else you offer.
  *Compliance will let me go as far as {value}, and that's the end of it.
same: [Oddly enough|Whatever our standard draft says], we [want|would like] {wish}: {because}.
  There's no need to fight over {it}. We want {wish} too, since {because}.
  *You're pushing at an open door on {it}. We want {wish}, as {because}.
pair: {It} and {other} [go together for us|are a package for us]. Each is worth more with the other.
  Meet us halfway on both {it} and {other}, and that's worth more than the two apart.
  *We get something extra out of {it}, but only if {other} comes with it.
trade: [Suppose|What if] we gave ground on {it}, and you did the same on {other}?
  [Help us|Move our way] on {other}, and {it} can go your way.
  We'd [gladly|happily] give way on {it} to [get our way|win] on {other}.
  *{Other} for us, {it} for you: how does that sound?
  *I could find some room on {it} if you found some on {other}.
yes: The swap you [just proposed|suggest] [would suit us|works for us].
  As for your trade, [the answer is yes|we'd come out ahead, so yes].
  [Yes, we'd take|We like] the trade you mention.
  *I put your exchange to my people, and they're all for it.
  *That swap is the best idea I've heard today.
no: The swap you [just proposed|suggest] [does nothing for us|doesn't work for us].
  As for your trade, [I have to say no|we'd gain nothing by it].
  [No, we wouldn't take|We'll pass on] the trade you mention.
  *I put your exchange to my people, and found no takers.
  *That swap sounds generous, but I've done the sums and it isn't.
final: [This is our final offer|Take it or leave it: this offer will not change].
  *You won't be getting another draft from us.
leave: [I should warn you that|You should know that] we leave the table at turn {value}.
  My authority runs out at turn {value}, [signed or not|and then I'm gone].
  *If nothing is signed by turn {value}, we go to someone else.
near: Your [draft|offer] is [close to|not far from|within reach of] what I could sign today.
  [We're nearly there|There isn't much between us now].
  I can't take your offer as it stands, but it's [a near thing|close].
  We ran the numbers on your draft, and it's only [a little|a few points] short.
  *A little more and I'd be reaching for my pen.
  *Your draft very nearly got past my director.
far: Your [draft|offer] is [a long way from|nowhere near|well short of] what I could sign today.
  [We're still far apart|There's still a wide gap between us].
  I'd love to say that your offer is close, but it [isn't|really isn't].
  You'll have to do [a lot|a great deal] better than this [draft|offer].
  We ran the numbers on your draft, and [it falls well short|they came out badly].
  *It would take a good deal more than you're offering.
  *Your offer isn't within shouting distance of a deal.
  *I wouldn't even show that draft to my director.
warm: [Thank you for|I appreciate] [your patience|the work you've put in|coming back so quickly].
  I'd like us both to [come out of this well|be glad we signed].
  [Good to hear from you|I hope your week is going well|Thanks for bearing with us].
  I know you have people to answer to as well.
  We want this to work for you too.
  I'm sure [we can find something that suits us both|there's a fair deal in here somewhere].
  Take whatever time you need with your side.
  Whatever happens, I've enjoyed working with you on this.
  *I realise we're asking a lot, and you've been very decent about it.
  *It's a pleasure to deal with someone who reads the whole draft.
  *Do tell me if there's anything I can make easier.
curt: [Let's not waste each other's time|I have other calls to make, so let's get on].
  [Spare me the preamble|I'll skip the pleasantries].
  [I'll be brief|I have five minutes, so listen].
  Your [difficulties|internal problems] are not my concern.
  There are plenty of other firms we could be talking to.
  I don't [enjoy|make a habit of] repeating myself.
  This is taking far longer than it should.
  *I assume you've actually read our draft.
  *You need this more than we do.
  *Do try to keep up.
earnest: [Believe me|Hand on heart], I'm [being straight with you|not playing games].
  [You have my word|I wouldn't lie to you].
  That's the [honest|plain] truth.
  I have no reason to [make this up|mislead you].
  Ask anyone who has dealt with me: I don't bluff.
  *I swear I'm not making that up.
  *On my honour, that's how things stand.
doubt: What you [say|tell me] doesn't square with what you do, so I no longer believe you.
  [You said one thing and did another|Your story doesn't add up]. I won't be taking your word again.
  *I took you at your word. I won't make that mistake again in a hurry.
sore: You [squeezed us|had us over a barrel] last time, and nobody here has forgotten.
  *I'm still answering for the last contract, so expect no favours.
pleased: You treated us [well|handsomely] last time, and I mean to return the favour.
  *The last contract made me look good, and I haven't forgotten it.
aside: [Excuse the noise|Sorry about the alarm]: [they're testing the sprinklers|it's a fire drill].
  My colleague sends her apologies. [Her train is stuck|She's in court all week].
  The page numbers have gone wrong again, but the text is right.
  I'm dialling in from [the airport|a taxi], so forgive the line.
  Our [finance director|general counsel] is [sitting in|listening in] today.
  *Ignore the word URGENT in the header. Our template does that.
  *The only crisis here today is the coffee machine.

memo_top: [Above all, win on|What we need most is a win on] {it}: {why}.
  *{Why}, so {it} comes before everything.
memo_second: Our second [priority|concern] is {it}, because {why}.
  *{Why}, which puts {it} in second place.
memo_shared: They won't expect it, but we want {wish}, since {because}.
  *Never mind our usual line on {it}. We want {wish}: {because}.
memo_pair: Get at least halfway on both {it} and {other}: they are worth more together.
  *{It} and {other} go together, and we gain extra if we get halfway or better on both.
memo_limit: Policy forbids anything worse than {value}, but doing better gains us little.
  *Sign nothing worse than {value}. Anything better is welcome, but not worth a fight.
memo_cheapest: {It} is yours to trade away.
  *Give up {it} whenever it buys you something.
memo_again: A year on, {it} and {other} have changed places in our priorities.
  Last year's brief stands, except that {it} and {other} have swapped roles.
  *Since we last met them, we have changed our minds about {it} and {other}.
"""

PHRASES: dict[str, list[str]] = {}
for _line in filter(None, _TEXT.splitlines()):
    if not _line.startswith(" "):
        _symbol, _line = _line.split(": ", 1)
    PHRASES.setdefault(_symbol, []).append(_line.strip())
