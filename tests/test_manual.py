import json
import re
import shlex
from importlib import import_module
from pathlib import Path

import pytest

from longgame.evaluate import play
from support.command import longgame

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = [
    pytest.param(code, id=f"{page.name}-{number}")
    for page in PAGES
    for number, code in enumerate(re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL))
]


@pytest.mark.parametrize("code", EXAMPLES)
def test_each_python_example_runs(code, tmp_path, monkeypatch, heist):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / f"{tmp_path.name}.py").write_text(code)
    example = import_module(tmp_path.name)
    for name in {"policy", "Explorer"} & set(vars(example)):
        assert play(heist, f"py:{tmp_path.name}:{name}").outcome is not None


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_link_leads_to_a_page_and_a_heading(page):
    for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
        text = (page.parent / (target or page.name)).read_text(errors="replace")
        headings = re.findall(r"^#+ (.*)", text, re.M)
        assert not anchor or anchor in [
            re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
        ]


def test_the_tutorial_runs_as_it_is_written(tmp_path):
    page = (ROOT / "docs/tutorial.md").read_text()
    (tmp_path / "my_agents.py").write_text(re.search(r"```py\n(.*?)```", page, re.DOTALL)[1])
    calls = re.findall(r"^longgame (.*)", page, re.M)
    runs = [longgame(*shlex.split(call), "--json", cwd=tmp_path) for call in calls]
    assert [run.returncode for run in runs] == [0, 0, 0, 1]
    coward, random, reference = json.loads(runs[2].stdout)["rows"]
    assert random["objective"]["high"] < coward["objective"]["low"] < reference["objective"]["low"]
    assert coward["illegal_rate"] == 0
    assert "always_concede" in (tmp_path / "audit/audit_report.md").read_text()


@pytest.mark.slow
def test_the_page_on_ones_own_environment_leads_to_a_ladder_an_audit_and_a_recipe(tmp_path):
    page = (ROOT / "docs/environments.md").read_text()
    (tmp_path / "doors.py").write_text(re.search(r"```py\n(.*?)```", page, re.DOTALL)[1])
    (tmp_path / "doors.toml").write_text(re.search(r"```toml\n(.*?)```", page, re.DOTALL)[1])
    calls = re.findall(r"^ +longgame (.*)", page, re.M)
    ranked, audited = (longgame(*shlex.split(call), "--json", cwd=tmp_path) for call in calls)
    random, careful = json.loads(ranked.stdout)["rows"]
    assert random["objective"]["high"] < 0.25 < careful["objective"]["mean"] == 1
    assert json.loads(audited.stdout)["problem"] is None
    assert "py:doors:got_out" in longgame("train", "doors.toml", "--show", cwd=tmp_path).stdout
