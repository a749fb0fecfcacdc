"""The same value is at the same place in every reader, importer and picture: u = x + 100 y + t on 7 x 5 cells."""

import json
import shutil
import subprocess

import h5py
import numpy as np
import pytest
import xarray
from PIL import Image, ImageSequence
from vtkmodules.vtkIOHDF import vtkHDFReader

CASE = """
[grid]
x = [10, 17]
y = [1, 6]
cells = [7, 5]
[fields.u]
equation = "u_t = 1"
initial = "x + 100*y"
[fields.v]
equation = "v_t = 0"
initial = "-x"
[time]
end = 200
frames = 2
[probes]
spot = [12.5, 2.5]
"""
X, Y, TIMES = np.arange(10.5, 17), np.arange(1.5, 6), np.array([0.0, 100, 200])
U = X + 100 * Y[:, None] + TIMES[:, None, None]


@pytest.fixture
def equipde(program, tmp_path):
    """Runs a command that must succeed beside case.toml and its run.h5, and returns the summary."""

    def run(*words):
        done = subprocess.run(
            [program, *words, "--json", "--threads=1"], cwd=tmp_path, capture_output=True, text=True
        )
        assert (done.returncode, done.stderr) == (0, "")
        return json.loads(done.stdout)

    (tmp_path / "case.toml").write_text(CASE)
    run("solve", "case.toml", "-o", "run.h5")
    return run


def test_h5py(equipde, tmp_path):
    with h5py.File(tmp_path / "run.h5") as run:
        np.testing.assert_allclose(run["u"], U, rtol=1e-13)
        assert [axis[0][:].tolist() for axis in run["u"].dims] == [TIMES.tolist(), Y.tolist(), X.tolist()]
        assert (run.attrs["status"], run.attrs["case"]) == ("complete", CASE)


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("engine", ["netcdf4", "h5netcdf"])
def test_xarray(equipde, tmp_path, engine):
    with xarray.open_dataset(tmp_path / "run.h5", engine=engine) as run:
        assert list(run.data_vars) == ["u", "v"]
        assert run.u.dims == ("time", "y", "x")
        np.testing.assert_allclose(run.u - (run.x + 100 * run.y + run.time), np.zeros_like(U), atol=1e-10)
    with xarray.open_datatree(tmp_path / "run.h5", engine=engine) as tree:
        np.testing.assert_allclose(tree["series"].spot_u, 262.5 + tree["series"].t)


@pytest.mark.parametrize("precision", ["f64", "f32"])
def test_vtk_after_resuming_and_moving(equipde, tmp_path, precision):
    solve = ["solve", "case.toml", "-o", "my run.h5", "--resume", f"--set=solver.precision={precision}"]
    equipde(*solve, "--set=time.end=100", "--set=time.frames=1")
    equipde(*solve)
    (tmp_path / "moved").mkdir()
    for name in ("my run.h5", "my run.vtkhdf"):
        shutil.move(tmp_path / name, tmp_path / "moved")

    reader = vtkHDFReader()
    reader.SetFileName(str(tmp_path / "moved" / "my run.vtkhdf"))
    reader.UpdateInformation()
    assert reader.GetNumberOfSteps() == 3
    for step, time in enumerate(TIMES):
        reader.SetStep(step)
        reader.Update()
        image = reader.GetOutput()
        assert (reader.GetTimeValue(), image.GetDimensions(), image.GetPoint(0)) == (
            time,
            (7, 5, 1),
            (10.5, 1.5, 0),
        )
        for point in range(35):
            x, y, _ = image.GetPoint(point)
            assert image.GetPointData().GetArray("u").GetValue(point) == pytest.approx(x + 100 * y + time)
            assert image.GetPointData().GetArray("v").GetValue(point) == -x


def test_vtk_reads_a_single_row(equipde, tmp_path):
    equipde("solve", "case.toml", "-o", "row.h5", "--set=grid.y=[2,3]", "--set=grid.cells=[7,1]")
    reader = vtkHDFReader()
    reader.SetFileName(str(tmp_path / "row.vtkhdf"))
    reader.Update()
    image = reader.GetOutput()
    assert image.GetBounds() == (10, 17, 2, 3, 0, 0)
    assert [image.GetCellData().GetArray("u").GetValue(cell) for cell in range(7)] == U[0, 1].tolist()


@pytest.mark.parametrize(
    "source", ["c.npy", "fortran.npy", "u.csv", "u.png", "u.h5:/in/u", "packed.nc:/u", "run.h5:/u[0]"]
)
def test_importers(equipde, tmp_path, source):
    whole = (2 * U[0]).astype(np.uint16)
    np.save(tmp_path / "c.npy", whole.astype("f4"))
    np.save(tmp_path / "fortran.npy", np.asfortranarray(whole.astype(">i8")))
    np.savetxt(tmp_path / "u.csv", whole, delimiter=",")
    Image.fromarray(whole[::-1]).save(tmp_path / "u.png")
    with h5py.File(tmp_path / "u.h5", "w") as file:
        file.create_dataset("in/u", data=whole, compression="gzip")
    packing = {"dtype": "i2", "scale_factor": 0.5, "add_offset": 100.0, "_FillValue": -1}
    xarray.Dataset({"u": (("y", "x"), 1.0 * whole)}).to_netcdf(
        tmp_path / "packed.nc", encoding={"u": packing}
    )
    expected = U[0] if source.startswith("run") else whole

    equipde("invariants", source, "--spacing=1", "-o", "invariants.h5")
    keys = [
        f"--set=fields.u.initial.file={source}",
        f"--set=parameters.k.file={source}",
        "--set=fields.v.initial=k",
    ]
    equipde("solve", "case.toml", "-o", "imported.h5", *keys)
    with h5py.File(tmp_path / "invariants.h5") as invariants, h5py.File(tmp_path / "imported.h5") as run:
        for found in (invariants["u"], run["u"][0], run["v"][0]):
            np.testing.assert_array_equal(found, expected)


def test_a_missing_value_is_refused_with_its_position(program, tmp_path):
    field = xarray.Dataset({"u": (("y", "x"), np.where(U[0] == 262.5, np.nan, U[0]))})
    field.to_netcdf(tmp_path / "u.nc", encoding={"u": {"_FillValue": -999.0}})
    words = [program, "invariants", "u.nc:/u", "--spacing=1", "-o", "out.h5"]
    done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 2
    assert "[y, x] = [1, 2] is NaN" in done.stderr


def values_in(picture, panel):
    """Reads each cell's colour off the colour bar, as a viewer would."""
    pixels = np.asarray(picture.convert("RGB")).astype(int)
    left, top, width, height = panel["pixels"]
    bar = pixels[top : top + height, left + width + 34][::-1]
    rows = top + ((4.5 - np.arange(5)) * height / 5).astype(int)
    columns = left + ((np.arange(7) + 0.5) * width / 7).astype(int)
    distances = np.abs(pixels[rows][:, columns, None] - bar).sum(axis=-1)
    return np.linspace(*panel["range"], height)[distances.argmin(axis=-1)]


@pytest.mark.parametrize(
    ("options", "frame"), [([], 2), (["--time=70", "--colormap=magma"], 1), (["--frame=-3", "--size=300"], 0)]
)
def test_picture(equipde, tmp_path, options, frame):
    summary = equipde("plot", "run.h5", "-o", "run.png", *options)
    assert (summary["times"], summary["series"]) == ([TIMES[frame]], ["spot_u", "spot_v"])
    picture = Image.open(tmp_path / "run.png")
    np.testing.assert_allclose(values_in(picture, summary["fields"]["u"]), U[frame], atol=4)
    np.testing.assert_allclose(values_in(picture, summary["fields"]["v"]), np.tile(-X, (5, 1)), atol=0.06)


def test_movie_has_one_colour_range(equipde, tmp_path):
    panel = equipde("plot", "run.h5", "-o", "run.gif", "--field=u", "--fps=5")["fields"]["u"]
    assert panel["range"] == pytest.approx([U.min(), U.max()])
    movie = Image.open(tmp_path / "run.gif")
    assert (movie.info["duration"], movie.info["loop"]) == (200, 0)
    np.testing.assert_allclose(
        [values_in(frame, panel) for frame in ImageSequence.Iterator(movie)], U, atol=6
    )
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        "case.toml",
        "run.gif",
        "run.h5",
        "run.vtkhdf",
    ]


def test_default_colours_grow_evenly_lighter(equipde, tmp_path):
    left, top, width, height = equipde("plot", "run.h5", "-o", "run.png")["fields"]["u"]["pixels"]
    bar = np.asarray(Image.open(tmp_path / "run.png"))[top : top + height, left + width + 34][::-1] / 255
    linear = np.where(bar > 0.04045, ((bar + 0.055) / 1.055) ** 2.4, bar / 12.92)
    lightness = 116 * np.cbrt(linear @ [0.2126, 0.7152, 0.0722]) - 16  # CIE L*
    np.testing.assert_allclose(lightness, np.linspace(lightness[0], lightness[-1], height), atol=2.5)
    assert lightness[-1] - lightness[0] > 70


def test_chart_keeps_a_spike_among_many_samples(equipde, tmp_path):
    with h5py.File(tmp_path / "run.h5", "r+") as run:
        for name in ("t", "spot_u", "spot_v"):
            run["series"][name].resize((200_001,))
            run["series"][name][:] = np.arange(200_001) if name == "t" else np.arange(200_001) == 150_003
    assert equipde("plot", "run.h5", "-o", "chart.png", "--series=spot_u")["fields"] == {}
    red, _, blue = np.asarray(Image.open(tmp_path / "chart.png")).astype(int).transpose(2, 0, 1)
    rows, columns = np.nonzero(blue - red > 100)
    peak = columns[rows == rows.min()].mean()
    assert np.ptp(rows) > 200
    assert (peak - columns.min()) / np.ptp(columns) == pytest.approx(0.75, abs=0.01)


def test_names_stay_text(equipde, tmp_path):
    with h5py.File(tmp_path / "run.h5", "r+") as run:
        run.move("u", "`touch a`\"'; system 'touch b' #")
        run.move("series/spot_u", "series/@x\n!touch c")
    equipde("plot", "run.h5", "-o", "`touch d`.png")
    equipde("plot", "run.h5", "-o", "two.png", "--series=@x\n!touch c,spot_v")
    assert not any((tmp_path / name).exists() for name in "abcd")
