"""Training language models: a warm start, GRPO and PPO, on any game."""
