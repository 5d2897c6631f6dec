from rich.console import Console

from longgame.cli import tables
from longgame.evaluate import ladder


def test_a_ladder_fits_80_columns_without_breaking_a_name_or_a_number(heist, capsys, monkeypatch):
    result = ladder(heist, tasks=["level_3"])
    words = []
    for width in (160, 80):
        monkeypatch.setattr(
            tables, "console", lambda width=width: Console(width=width, markup=False)
        )
        tables.show_ladder(result, heist)
        shown = capsys.readouterr().out
        assert max(map(len, shown.splitlines())) <= width
        words.append(sorted(shown.replace("\N{BOX DRAWINGS LIGHT HORIZONTAL}", "").split()))
    assert words[0] == words[1]
