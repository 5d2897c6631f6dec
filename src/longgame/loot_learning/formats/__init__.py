"""A network as a file: archives and checkpoints. None of it needs PyTorch or Numba."""
