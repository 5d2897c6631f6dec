"""Learning to play Loot Survivor: networks, their features and files, search, and the trainers."""
