"""`loot-ppo` and `loot-distil`, and their entry points."""

from pathlib import Path

from longgame.loot_learning.trainers.settings import DistilSettings, PpoSettings
from longgame.train import Trainer

_SHARED = Path(__file__).with_name("recipes"), "train", "longgame entry score"

PPO = Trainer(PpoSettings, f"{__name__}.ppo:run", *_SHARED)
DISTIL = Trainer(DistilSettings, f"{__name__}.distil:run", *_SHARED)
