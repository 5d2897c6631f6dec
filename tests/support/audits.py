"""The one budget of the audit's tests, and an audit's checks by their ids."""

STEPS = 8_000
PATIENCE = 900
"""Seconds, which no test should need: each is bounded by its steps."""


class Findings(dict):
    def __init__(self, audit):
        super().__init__({check.id: check for check in audit.checks})
        self.audit = audit

    def having(self, *statuses):
        return {check.id for check in self.values() if check.status in statuses}

    @property
    def alarms(self):
        return self.having("fail", "warn", "error")
