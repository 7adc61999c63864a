"""The example notebook and some cells more, run by a real kernel."""

import io
from base64 import b64decode

import nbformat
import pytest
from nbclient import NotebookClient
from PIL import Image

from tests.runs import ROOT

pytestmark = pytest.mark.system

TOUR = ROOT / "examples/tour.ipynb"
AFTER_PYPLOT = """
import matplotlib.pyplot as plt
plt.close(plt.figure())
vmt.figure("runs/market", "utility")
"""
FORK = """
def windfall(model):
    model.wealth += 100

def reseed(model, seed):
    model.rng = np.random.default_rng(seed)

vmt.fork(
    "runs/gamblers/stake=1_seed=0", "runs/windfall", at=40, factory=lambda: Gamblers(0, 1),
    adapter=Casino, change=windfall, reseed=reseed, repeats=8,
).beyond_chance
"""


@pytest.fixture(scope="module")
def shown_by(tmp_path_factory):
    """What the cell with some text in it displays."""
    notebook, folder = nbformat.read(TOUR, 4), tmp_path_factory.mktemp("tour")
    notebook.cells += map(nbformat.v4.new_code_cell, (AFTER_PYPLOT, FORK))
    with pytest.MonkeyPatch.context() as patch:
        # Neither the user's kernels and profiles, nor a back end that another test chose.
        for variable in ("JUPYTER_DATA_DIR", "IPYTHONDIR"):
            patch.setenv(variable, str(folder))
        patch.delenv("MPLBACKEND", raising=False)
        NotebookClient(notebook, timeout=120).execute(cwd=str(folder))

    def outputs(text):
        (cell,) = [c for c in notebook.cells if c.cell_type == "code" and text in c.source]
        return [output.get("data", output) for output in cell.outputs]

    return outputs


def test_the_example_is_stored_without_outputs():
    assert not any(cell.get("outputs") for cell in nbformat.read(TOUR, 4).cells)


def test_the_tables_and_the_player_are_displayed(shown_by):
    for text, markup in (("run.agents", "<th>utility"), ("run.trades", "<th>price")):
        (table,) = shown_by(text)
        assert markup in table["text/html"]
    player = shown_by("vmt.show")[-1]
    assert player["text/html"].startswith("<iframe")


@pytest.mark.parametrize("cell", ["vmt.figure(run", "vmt.record_table", "pyplot"])
def test_a_figure_is_displayed_once_with_or_without_pyplot(shown_by, cell):
    (figure,) = (each for each in shown_by(cell) if each.get("name") != "stderr")
    assert Image.open(io.BytesIO(b64decode(figure["image/png"]))).width > 500


def test_a_model_of_the_notebook_is_swept_and_its_fork_repeated(shown_by):
    (means,) = shown_by("vmt.run_sweep")
    careful, bold = (float(line.split()[1]) for line in means["text/plain"].splitlines()[-2:])
    assert 0 < careful < bold < 100
    assert "mean wealth" in shown_by("vmt.fork")[-1]["text/plain"]
