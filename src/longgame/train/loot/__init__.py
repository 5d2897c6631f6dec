"""The Loot Survivor trainers: PPO and distillation, on the compiled batch."""
