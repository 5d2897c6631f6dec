from longgame.core import Decision, Player
from longgame.match import Match


def test_the_analysis_lists_the_faults_that_are_paid_and_those_that_cost_nothing(ad_fraud):
    match = Match(ad_fraud, "sophisticated", 2, record=True)
    for ad in range(1, 4):
        while match.to_move != ("investigator",):
            match.play(match.to_move[0], Decision("pass"))
        uncited = {"action_type": "verdict", "ad_id": ad, "verdict": "reject", "confidence": 0.5}
        assert match.play("investigator", Decision(uncited)).error is None
    while match.to_move:
        match.play(match.to_move[0], Decision("pass"))
    audit = match.state.audit
    episode = match.episode(dict.fromkeys(ad_fraud.seats, Player("remote")))
    assert audit.native
    expected = {f"{ad}:{fault}" for ad, fault in audit.planted | audit.native}
    assert set(ad_fraud.analyse(episode)["faults"]) == expected
