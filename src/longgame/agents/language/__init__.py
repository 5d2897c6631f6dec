"""Language models as players: `llm:MODEL@URL` on a server, and `hf:MODEL_OR_DIR` in process."""
