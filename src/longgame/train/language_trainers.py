"""The entry points of `lm-sft`, `lm-grpo` and `lm-ppo`."""

from pathlib import Path

from longgame.train.language.settings import GrpoSettings, PpoSettings, SftSettings
from longgame.train.trainers import Trainer

_RUN, _RECIPES = "longgame.train.language.loop:run", Path(__file__).with_name("recipes")

SFT = Trainer(SftSettings, _RUN, _RECIPES, "train-lm")
GRPO = Trainer(GrpoSettings, _RUN, _RECIPES, "train-lm")
PPO = Trainer(PpoSettings, _RUN, _RECIPES, "train-lm")
