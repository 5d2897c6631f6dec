"""Language models as players: `llm:MODEL@URL` on a server, and `hf:MODEL_OR_DIR` in process."""

import logging

# bitsandbytes reports a failed search for optional kernels whenever PEFT imports it.
logging.getLogger("bitsandbytes.backends.cpu.ops").setLevel(logging.ERROR)
