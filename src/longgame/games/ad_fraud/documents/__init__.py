"""The documents that tools return in the dossier tasks. Each is written only when it is read."""
