"""Competitions, with their entrants, submissions, archives and scores."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

NUMBER = sa.BigInteger().with_variant(sa.Integer, "sqlite")
MOMENT = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.create_table(
        "competitions",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("title", sa.Text, nullable=False),
        sa.Column("prize", sa.Text, nullable=False),
        sa.Column("opens_at", MOMENT, nullable=False),
        sa.Column("closes_at", MOMENT, nullable=False),
        sa.Column("closed_at", MOMENT),
        sa.Column("published_at", MOMENT),
        sa.Column("evaluator", sa.Text, nullable=False),
        sa.Column("rules_version", sa.Integer, nullable=False),
        sa.Column("worlds", sa.Integer, nullable=False),
        sa.Column("public_banks", sa.JSON, nullable=False),
        sa.Column("secret_banks", sa.JSON, nullable=False),
        sa.Column("salt", sa.Text, nullable=False),
        sa.Column("commitment", sa.Text, nullable=False),
    )
    op.create_table(
        "entrants",
        sa.Column("number", NUMBER, primary_key=True),
        sa.Column("competition", sa.Text, sa.ForeignKey("competitions.id"), nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("token_hash", sa.Text, unique=True),
        sa.UniqueConstraint("competition", "name"),
    )
    op.create_table(
        "submissions",
        sa.Column("number", NUMBER, primary_key=True),
        sa.Column("id", sa.Text, nullable=False, unique=True),
        sa.Column("entrant", NUMBER, sa.ForeignKey("entrants.number"), nullable=False),
        sa.Column("sha256", sa.Text, nullable=False),
        sa.Column("submitted_at", MOMENT, nullable=False),
        sa.UniqueConstraint("entrant", "sha256"),
    )
    op.create_table(
        "archive_parts",
        sa.Column("sha256", sa.Text, primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("data", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "scorings",
        sa.Column("number", NUMBER, primary_key=True),
        sa.Column("competition", sa.Text, sa.ForeignKey("competitions.id"), nullable=False),
        sa.Column("submission", NUMBER, sa.ForeignKey("submissions.number"), nullable=False),
        sa.Column("stage", sa.Text, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.Column("due_at", MOMENT, nullable=False),
        sa.Column("fault", sa.Text),
        sa.Column("reason", sa.Text),
        sa.Column("evaluator", sa.Text),
        sa.Column("mean_xp", sa.Double),
        sa.Column("low", sa.Double),
        sa.Column("high", sa.Double),
        sa.Column("per_seed", sa.JSON),
        sa.Column("tied_with_leader", sa.Boolean),
        sa.UniqueConstraint("submission", "stage"),
    )
    op.create_index("ix_scorings_status_due_at", "scorings", ["status", "due_at"])
    op.create_index(
        "ix_scorings_competition_stage_status", "scorings", ["competition", "stage", "status"]
    )
    op.create_table(
        "scored_games",
        sa.Column("scoring", NUMBER, sa.ForeignKey("scorings.number"), primary_key=True),
        sa.Column("xp", sa.LargeBinary, nullable=False),
    )
