import shutil
from pathlib import Path

import pytest

from tests.sweeps.sizes import read

ROOT = Path(__file__).parents[2]
each_notebook = pytest.mark.parametrize(
    "path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.stem
)


@each_notebook
def test_a_notebook_is_committed_without_outputs(path):
    assert not any(cell.get("outputs") for cell in read(path)["cells"])


@pytest.mark.slow
@each_notebook
def test_a_notebook_runs_top_to_bottom_twice_in_one_kernel(path, tmp_path):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    shutil.copytree(ROOT / "outputs" / "synthetic_study", tmp_path / "outputs" / "synthetic_study")
    (cwd := tmp_path / "notebooks").mkdir()
    notebook, again = (nbformat.read(path, as_version=4) for _ in range(2))
    notebook.cells += again.cells
    nbclient.execute(notebook, cwd=cwd, timeout=600)
    shown = [  # less warnings and progress bars
        [each.data for each in cell.get("outputs", []) if each.output_type == "execute_result"]
        for cell in notebook.cells
    ]
    half = len(again.cells)
    assert any(shown[:half])
    assert shown[:half] == shown[half:]
