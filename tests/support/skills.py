"""Mocks of known skill, for any game."""

from longgame.export.sloppy import Sloppy


class Perfect(Sloppy):
    def __init__(self, game):
        super().__init__(game, 0)


class Good(Sloppy):
    def __init__(self, game):
        super().__init__(game, 0.1)


class Poor(Sloppy):
    def __init__(self, game):
        super().__init__(game, 0.5)


class Sharp(Sloppy):
    def __init__(self, game):
        super().__init__(game, 0.02)
