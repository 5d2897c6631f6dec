spec_version: 1
name: longgame
version: 0.1.0
type: space
runtime: fastapi
port: 8000
# These describe the heist, at /env/heist. Each game has its own root, and its own scale of reward.
validation:
  reward:
    range: [-1.0, 1.0]
    floor_margin: 0.3
  resources:
    cpu: 1.0
    memory_mb: 1024
    disk_mb: 2048
    episode_timeout_s: 600.0
  capabilities:
    verifier:
      kind: reward_channel
  types:
    tags: [games]
