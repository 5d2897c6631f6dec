"""Plans that run in seconds."""

from longgame.research.report import findings_of, open_ledger

BASE = """
baseline = "loot-quick"

[settings]
worlds = 256
minibatch = 1024
evaluation_worlds = 16
network = { hidden_dim = 64, embed_dim = 16 }
optimiser = { learning_rate = 0.00001, warm_up = 0 }

[smoke]
steps = 2048
worlds = 64
least_xp = 10

[screen]
steps = 40_000
worlds = 512

[scale]
steps = 50_000
worlds = 512

[submit]
steps = 16_384
worlds = 32
"""


def treatment(name, settings, hypothesis="It helps."):
    return f'\n[treatments.{name}]\nhypothesis = "{hypothesis}"\nsettings = {{ {settings} }}\n'


SMOKE_ONLY = BASE + treatment("bolder", "optimiser.learning_rate = 0.008")


def read_findings(folder):
    return findings_of(open_ledger(folder))


def measured(ledger):
    """Its runs and verdicts, less their times and their order."""
    kept = [entry for entry in ledger.entries if entry["kind"] in ("run", "verdict")]
    varying = ("time", "digest", "cpu_seconds")
    return sorted(str({k: v for k, v in entry.items() if k not in varying}) for entry in kept)
