"""Fit Loot Survivor's small value network by TD(lambda), on training seeds. About 3 CPU minutes.

python scripts/fit_loot_value.py
"""

import numpy as np
import torch
from safetensors.torch import save_file
from torch import nn

import longgame
from longgame.agents import make_agent
from longgame.core import training_seeds
from longgame.games.loot_survivor.batch import Batch, world_records
from longgame.games.loot_survivor.players import BatchAgent, Uniform
from longgame.games.loot_survivor.value import FEATURES, WEIGHTS, XP_SCALE, features

# For each of `value.PLAYERS`: its spec, its share of random moves, and the games that it plays.
PLAY = [("reference", 0.0, 16_000), ("entry:champion", 0.0, 8_000), ("reference", 0.15, 12_000)]
WIDTH, EPOCHS, BATCH, RATE, LAMBDA = 64, 12, 2048, 4e-3, 0.9

Step = tuple[torch.Tensor, torch.Tensor, torch.Tensor]
"""The games that are on, their features, and the XP that their next move gains."""


def play(spec: str, sloppiness: float, games: int, bank: int) -> list[Step]:
    agent, rng = make_agent(spec, longgame.make("loot-survivor")), np.random.default_rng(bank)
    assert isinstance(agent, BatchAgent)
    batch, live, steps = Batch(training_seeds(bank, games)), np.arange(games), []
    memory = np.zeros((games, agent.memory_size), np.float32)
    while len(live):
        counters = rng.integers(2**64, size=len(live), dtype=np.uint64)
        actions = agent.choose(batch.obs, batch.mask, counters, memory)
        slips = Uniform().choose(batch.obs, batch.mask, counters)
        seen = features(world_records(batch))
        batch.step(np.where(rng.random(len(live)) < sloppiness, slips, actions))
        steps.append((torch.tensor(live), torch.tensor(seen), torch.tensor(batch.reward)))
        on = np.flatnonzero(~(batch.terminated | batch.truncated))
        if 0 < len(on) < len(live):
            batch = batch.copy(on)
        live, memory = live[on], memory[on]
    return steps


@torch.no_grad()
def targets(network: nn.Module, head: int, steps: list[Step], trace: float) -> torch.Tensor:
    later, found = torch.zeros(len(steps[0][0])), []
    for live, seen, gained in reversed(steps):
        found.append(gained / XP_SCALE + later[live])
        later[live] = trace * found[-1] + (1 - trace) * network(seen)[:, head].relu() ** 2
    return torch.cat(found[::-1])


def main() -> None:
    torch.manual_seed(0)
    played = [play(*player, bank) for bank, player in enumerate(PLAY)]
    inputs = [torch.cat([seen for _, seen, _ in steps]) for steps in played]
    heads = torch.cat([torch.full((len(each), 1), head) for head, each in enumerate(inputs)])
    seen, last = torch.cat(inputs), nn.Linear(WIDTH, len(PLAY))
    nn.init.ones_(last.bias)
    network = nn.Sequential(
        nn.Linear(FEATURES, WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH), nn.ReLU(), last
    )
    optimiser = torch.optim.Adam(network.parameters(), fused=True)
    for epoch in range(EPOCHS):
        optimiser.param_groups[0]["lr"] = RATE * (1 - epoch / EPOCHS) ** 2
        trace = LAMBDA if epoch > 1 else 1.0
        wanted = torch.cat([targets(network, *each, trace) for each in enumerate(played)])
        for rows in torch.randperm(len(seen)).split(BATCH):
            guess = network(seen[rows]).gather(1, heads[rows])[:, 0]
            # The spread grows with the value, so errors are weighed against it.
            errors = (guess * guess.abs() - wanted[rows]) ** 2 / (1 + guess.detach() ** 2)
            optimiser.zero_grad()
            errors.mean().backward()
            optimiser.step()
        print(f"epoch {epoch + 1}: {len(seen):,} positions, loss {errors.mean().item():.3f}")
    save_file(network.state_dict(), WEIGHTS)


if __name__ == "__main__":
    main()
