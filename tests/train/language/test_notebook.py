from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from support.networks import letter_model

NOTEBOOK = Path(__file__).parents[3] / "examples" / "train_a_language_model.ipynb"
TINY = {"steps": 1, "episodes": 2, "patience": 1, "max_tokens": 64, "evaluation_episodes": 2}
TINY |= {"warm_start.episodes": 2, "comparison.episodes": 2, "dtype": "float32"}


@pytest.mark.slow
def test_the_notebook_runs_from_top_to_bottom_at_a_tiny_size(tmp_path):
    notebook = nbformat.read(NOTEBOOK, as_version=4)
    (parameters,) = (c for c in notebook.cells if "parameters" in c.metadata.get("tags", []))
    parameters.source += f"\nSETTINGS = {TINY | {'model': letter_model(tmp_path / 'm')}}"
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    printed = "".join(output.get("text", "") for output in outputs)
    assert "step 2 of 2: held-out win rate" in printed
    assert "RL greedy" in printed
    assert "crew: " in printed
    assert any("image/png" in output.get("data", {}) for output in outputs)
