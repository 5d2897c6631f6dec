"""Quick entries, and a competition whose verdicts a test hands down itself."""

import io
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cache

import numpy as np

from longgame.board.jobs import Scored
from longgame.board.models import Score
from longgame.board.organiser import Organiser
from longgame.board.queue import claim_next
from longgame.board.standings import read_board
from longgame.board.submissions import Sender
from longgame.core.intervals import estimate_mean
from longgame.games.loot_survivor.engine import actions as action
from longgame.loot_learning.formats.architectures import StoredModel
from longgame.loot_learning.formats.archive import write_archive
from longgame.serve.base_app import new_app
from longgame.serve.board_routes import add_competitions
from longgame.serve.middleware import RequestGuard
from longgame.serve.settings import Limits, ServerSettings
from support.entries import small_model

WORLDS = 4
ROOT = "/api/competitions/cup"


def _biased(bias, note=0):
    model = small_model()
    tensors = model.tensors | {"policy_head.bias": np.float32(bias)}
    return write_archive(StoredModel(model.architecture, tensors, {"params": {"note": note}}))


@cache
def brawler(temper=0, note=0):
    """An archive that plays at random, and so dies soon. `note` changes only its hash."""
    bias = np.random.default_rng(temper).normal(0, 1, action.ACTIONS)
    bias[[action.OPEN_EQUIP, action.OPEN_DROP, action.OPEN_BUY]] -= 100
    return _biased(bias, note)


def staller():
    """An archive whose logits lie below the mask's, so that it never makes a legal move."""
    return _biased(np.full(action.ACTIONS, -1e9))


def scored(xp):
    """The verdict on an entry whose games ended with these XP, or all with this one."""
    games = np.broadcast_to(np.float64(xp), 3 * WORLDS)
    mean, low, high = vars(estimate_mean(games)).values()
    score = Score(mean_xp=mean, low=low, high=high, per_seed={"1": mean}, evaluator="a test")
    return Scored(score=score, xp=games.tolist())


class Cup:
    def __init__(self, organiser, name="cup", **terms):
        self.organiser, self.engine, self.id = organiser, organiser.engine, name
        organiser.open(name, **{"title": "The Cup", "closes": "1d", "worlds": WORLDS} | terms)
        self.tokens = organiser.issue(name, "Ada", "Grace")

    def sender(self, name="Ada"):
        return Sender(self.engine, self.id, self.tokens[name], 1000)

    def send(self, content, name="Ada", at=None):
        return self.sender(name).submit(io.BytesIO(content), at or datetime.now(UTC))[0]

    def judge(self, *verdicts):
        for verdict in verdicts:
            assert claim_next(self.engine).report(verdict)

    def enter(self, *results):
        """Send an entry for each result, and score it so. Gives their ids."""
        first = self.board().competition.entries
        sent = [self.send(b"entry %d" % (first + each)).id for each in range(len(results))]
        self.judge(*map(scored, results))
        return sent

    def board(self, stage=None):
        return read_board(self.engine, self.id, stage)

    def app(self, **limits):
        """The routes of competitions behind the real guard, without the games' slow imports."""
        app, settings = new_app("Cup", "", "1"), ServerSettings(limits=Limits(**limits))
        add_competitions(app, self.engine, settings.limits)
        app.add_middleware(RequestGuard, settings=settings, token=None)
        return app


@contextmanager
def opened(db):
    with Organiser(db) as organiser:
        yield Cup(organiser)
