"""Longgame as a Hugging Face Space. `openenv push` needs this file and `client.py`."""
