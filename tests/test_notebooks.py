import shutil

import pytest

from tests.helpers import ROOT, read

each_notebook = pytest.mark.parametrize(
    "path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.stem
)


@each_notebook
def test_a_notebook_is_committed_without_outputs(path):
    assert not any(cell.get("outputs") for cell in read(path)["cells"])


@pytest.mark.slow
@each_notebook
def test_a_notebook_runs_top_to_bottom(path, tmp_path):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    shutil.copytree(ROOT / "outputs" / "synthetic_study", tmp_path / "outputs" / "synthetic_study")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (cwd := tmp_path / "notebooks").mkdir()
    notebook = nbclient.execute(nbformat.read(path, as_version=4), cwd=cwd, timeout=600)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum(output.output_type == "execute_result" for output in outputs) >= 3
    assert not list(cwd.iterdir())
