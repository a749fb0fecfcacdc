import sys

import numpy as np
import pytest
from pages import run

import equipde

WRITE_RUN = "import equipde; equipde.solve_to_file(equipde.examples / 'plate.toml', 'run.h5', overwrite=True)"
IMPORT_READERS = "import h5py, netCDF4"
READ_RUN = """
with h5py.File('run.h5') as first, netCDF4.Dataset('run.h5') as second:
    assert first['u'][-1, -1, 14] == second['u'][-1, -1, 14] > 50
"""


def test_version_is_the_programs(program):
    assert equipde.__version__ in run([program, "--version"])


@pytest.mark.parametrize(
    "order", [(WRITE_RUN, IMPORT_READERS), (IMPORT_READERS, WRITE_RUN)], ids=["after", "before"]
)
def test_other_copies_of_hdf5_work_beside_ours_and_torch_stays_out(order, tmp_path):
    no_torch = "assert 'libtorch' not in open('/proc/self/maps').read()"
    run([sys.executable, "-c", "\n".join([*order, READ_RUN, WRITE_RUN, READ_RUN, no_torch])], cwd=tmp_path)


def test_a_trained_model_is_an_operator(tmp_path):
    model = tmp_path / "model.h5"
    with pytest.raises(equipde.InputError, match="radius"):
        equipde.train(model, radius=99)
    with pytest.raises(ZeroDivisionError):
        equipde.train(model, radius=1, progress=lambda done: 1 / 0)
    assert not model.exists()

    summary = equipde.train(model, radius=1, seed=3)
    assert (summary["radius"], summary["seed"]) == (1, 3)
    assert summary["loss"] < summary["initial_loss"]
    x = np.tile(np.arange(8.0), (8, 1))
    np.testing.assert_allclose(equipde.invariants(x**2, 1, operator=model)["lap"], 2)
