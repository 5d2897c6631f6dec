"""The journals of matches and races, and what help an episode's players had."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("episodes", sa.Column("chosen_seed", sa.Boolean))
    op.add_column(
        "episodes", sa.Column("played", sa.Text, nullable=False, server_default="unknown")
    )
    op.drop_index("ix_episodes_game_reason", "episodes")
    op.create_index("ix_episodes_game_reason_played", "episodes", ["game", "reason", "played"])
    op.create_table(
        "journals",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("setup", sa.Text, nullable=False),
        sa.Column("is_open", sa.Boolean, nullable=False),
        sa.Column("owner", sa.Text),
        sa.Column("claim", sa.Text),
        sa.Column("expires_at", sa.DateTime(timezone=True)),
    )
    op.create_index("ix_journals_is_open", "journals", ["is_open"])
    op.create_index("ix_journals_expires_at", "journals", ["expires_at"])
    op.create_table(
        "journal_entries",
        sa.Column("journal", sa.Text, sa.ForeignKey("journals.id"), primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("entry", sa.Text, nullable=False),
    )
