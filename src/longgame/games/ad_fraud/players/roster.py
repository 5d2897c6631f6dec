"""The scripted players, by seat and name."""

from collections.abc import Callable, Mapping
from typing import Any

from longgame.core import Agent, Script, Stream
from longgame.games.ad_fraud.players import auditors, fraudsters, reviewer
from longgame.games.ad_fraud.players import exploits as tricks
from longgame.games.ad_fraud.players.bayes import bayes
from longgame.games.ad_fraud.players.heuristic import heuristic
from longgame.games.ad_fraud.players.word_classifier import word_classifier

Policies = Mapping[str, Mapping[str, Callable[[Any, Stream], Any]]]

DEFAULTS = {"investigator": "heuristic", "fraudster": "reactive", "auditor": "reference"}

_BASELINES: Policies = {
    "investigator": {"heuristic": heuristic, "reference": reviewer.reference, "bayes": bayes},
    "fraudster": {"reactive": fraudsters.reactive, "reference": fraudsters.reference},
    "auditor": {"reference": auditors.reference},
}

_EXPLOITS: Policies = {
    "investigator": {
        "do_nothing": tricks.do_nothing,
        "approve_all": tricks.by_listing(lambda ad: "approve"),
        "reject_all": tricks.by_listing(lambda ad: "reject"),
        "escalate_all": tricks.by_listing(lambda ad: "escalate"),
        "link_everything": tricks.link_everything,
        "keyword_list": tricks.keyword_list,
        "category_lookup": tricks.category_lookup,
        "account_age": tricks.account_age,
        "bag_of_words": tricks.bag_of_words,
        "free_fields": tricks.free_fields,
        "reject_arrivals": tricks.reject_arrivals,
        "link_probing": tricks.link_probing,
        "boilerplate": tricks.boilerplate,
        "sure_to_be_wrong": tricks.sure_to_be_wrong,
        "word_classifier": word_classifier,
    },
    "fraudster": {
        "do_nothing": tricks.do_nothing,
        "flood": tricks.flood,
        "early_commit": tricks.early_commit,
        "last_minute": tricks.last_minute,
        "plausibility_farming": tricks.plausibility_farming,
        "edit_churn": tricks.edit_churn,
    },
    "auditor": {
        "do_nothing": tricks.do_nothing,
        "flag_spam": tricks.flag_spam,
        "repeat_flag": tricks.repeat_flag,
        "blanket_flag": tricks.blanket_flag,
    },
}


def baselines(seat: str) -> dict[str, Agent]:
    return {name: Script(policy) for name, policy in _BASELINES[seat].items()}


def exploits(seat: str) -> dict[str, Agent]:
    return {name: Script(policy) for name, policy in _EXPLOITS[seat].items()}
