"""Files and arrays from their usual writers give u = x + 100 y on 7 x 5 cells, or a clear refusal."""

import h5py
import netCDF4
import numpy as np
import pytest
import xarray
from PIL import Image, TiffImagePlugin, TiffTags

import equipde

X, Y = np.arange(10.5, 17), np.arange(1.5, 6)
U = X + 100 * Y[:, None]
LABELLED = xarray.DataArray(U, {"y": Y, "x": X}, name="u")
NETCDF = ["NETCDF4", "NETCDF3_CLASSIC", "NETCDF3_64BIT"]
TURNS = {
    "upright": LABELLED,
    "north-first": LABELLED[::-1],
    "east-first": LABELLED[:, ::-1],
    "x-then-y": LABELLED.T,
    "all-three": LABELLED[::-1, ::-1].T,
    "geographic": LABELLED[::-1].T.rename(x="lon", y="Latitude"),
    "names-alone": xarray.DataArray(U.T, dims=("x", "y"), name="u"),
    "axis-attribute": LABELLED.T.rename(x="a", y="b").assign_coords(a=("a", X, {"axis": "X"})),
}


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def initial_state(file, grid=(), **options):
    case = {
        "grid": {"x": [10, 17], "y": [1, 6], "cells": [7, 5], **dict(grid)},
        "fields": {"u": {"equation": "u_t = 0", "initial": {"file": file, **options}}},
        "time": {"end": 1, "frames": 1},
    }
    return equipde.solve(case)["u"][0]


def refusal(file, grid=(), **options):
    with pytest.raises(equipde.InputError) as caught:
        initial_state(file, grid, **options)
    return str(caught.value)


@pytest.mark.parametrize("turn", TURNS)
def test_names_and_coordinates_orient_an_array(turn):
    for kind in NETCDF:
        TURNS[turn].to_netcdf("u.nc", format=kind)
        np.testing.assert_array_equal(initial_state("u.nc:/u"), U)
        np.testing.assert_array_equal(initial_state("u.nc"), U)
    np.testing.assert_array_equal(initial_state(TURNS[turn]), U)
    np.testing.assert_array_equal(equipde.invariants(TURNS[turn], 1)["u"], U)


def test_coordinates_must_agree_with_the_grid():
    shifted = LABELLED.assign_coords(x=X + 0.5)[::-1]
    shifted.to_netcdf("u.nc")
    for source in ("u.nc:/u", shifted):
        assert "x = 11 where the grid has a cell's centre at 10.5" in refusal(source)
        np.testing.assert_array_equal(initial_state(source, coordinates=False), U)
        np.testing.assert_allclose(initial_state(source, resample=True)[:, 1:], U[:, 1:] - 0.5)
    assert "neither ascend nor descend" in refusal(LABELLED[:, [1, 0, 2, 3, 4, 5, 6]])
    assert "its x runs from 110.5 to 116.5" in refusal(LABELLED.assign_coords(x=X + 100), resample=True)
    with pytest.raises(equipde.InputError, match="step by both 1 and 2"):
        equipde.invariants(LABELLED.assign_coords(y=2 * Y), 1)


def test_a_file_is_resampled_only_on_request():
    np.save("fine.npy", np.kron(U, [[0.5, 1.5], [1.25, 0.75]]))
    assert "resample = true" in refusal("fine.npy")
    np.testing.assert_allclose(initial_state("fine.npy", resample=True), U)


@pytest.mark.parametrize("kind", NETCDF[:2])
@pytest.mark.parametrize(
    ("dtype", "attributes", "mark"),
    [
        ("f4", {}, None),
        ("f8", {}, None),
        ("i2", {"scale_factor": 0.5}, None),
        ("f4", {"missing_value": np.float64(1e20)}, 1e20),
        ("f8", {"missing_value": np.float32(1e20)}, 1e20),
        ("i4", {"scale_factor": 0.5, "missing_value": [-1, -2]}, -2),
    ],
)
@pytest.mark.filterwarnings("ignore:WARNING. missing_value")
def test_missing_cells_are_allowed_only_outside_the_domain(kind, dtype, attributes, mark):
    with netCDF4.Dataset("u.nc", "w", format=kind) as file:
        dimensions = file.createDimension("y", 5), file.createDimension("x", 7)
        u = file.createVariable("u", dtype, dimensions)
        u.setncatts(attributes)
        u.set_auto_maskandscale(False)
        u[:4] = U[:4] / attributes.get("scale_factor", 1)
        if mark is not None:
            u[4] = mark
    assert "[y, x] = [4, 0] is NaN or marked as missing" in refusal("u.nc:/u")
    assert "x = 15.5, y = 5.5 needs a finite number" in refusal("u.nc:/u", {"domain": "(y < 5) + (x > 15)"})
    np.testing.assert_array_equal(initial_state("u.nc:/u", {"domain": "y < 5"})[:4], U[:4])


@pytest.mark.parametrize(("domain", "edge"), [("hypot(x - 0.3, y - 0.5) < 0.43", 0.73), ("k > 0", 0.75)])
def test_what_lies_outside_the_domain_does_not_matter(domain, edge):
    x = (np.arange(24) + 0.5) / 24
    inside = np.hypot(x - 0.3, x[:, None] - 0.5) < 0.43

    def solved(outside):
        k = np.where(inside, 1 + x + x[:, None], outside)
        walls = {"all": {"gradient": "k"}, "left": {"value": "k"}, "edge": {"value": "2*k"}}
        case = {
            "grid": {"x": [0, 1], "y": [0, 1], "cells": [24, 24], "domain": domain},
            "parameters": {"k": k, "mean": "integral(k)"},
            "fields": {"u": {"equation": "k*u_t = div_grad(k, u) + mean*k", "initial": k, "boundary": walls}},
            "time": {"end": 0.01, "frames": 1, "scheme": "euler", "dt": 5e-5},
            "probes": {"rim": [edge - 1e-6, 0.5]},
            "integrals": {"total": "k*u"},
        }
        run = equipde.solve(case)
        return [*run["u"][-1][inside], run.series["total"][-1]], run.series["rim_u"][-1]

    cells, rim = solved(np.nan)
    np.testing.assert_allclose(cells, solved(-7)[0], rtol=1e-12, equal_nan=False)
    assert rim == pytest.approx(2 * (1 + edge + 0.5), abs=2 / 24)  # The edge's value, within a cell.


def test_a_masked_run_starts_another_on_the_same_or_a_finer_grid():
    grid = {"domain": "hypot(x - 13.5, y - 3.5) < 2.2"}
    case = {
        "grid": {"x": [10, 17], "y": [1, 6], "cells": [7, 5], **grid},
        "fields": {"u": {"equation": "u_t = 0", "initial": 3}},
        "time": {"end": 1},
    }
    equipde.solve_to_file(case, "run.h5")
    for cells in ([7, 5], [21, 15]):
        state = initial_state("run.h5:/u[-1]", {**grid, "cells": cells}, resample=cells != [7, 5])
        assert set(state[~np.isnan(state)]) == {3}


def test_any_plane_of_any_container():
    stack = np.zeros((2, 3, 5, 7, 2))
    stack[0, -1, :, :, 1] = U
    np.save("c.npy", stack)
    np.save("f.npy", np.asfortranarray(stack))
    np.savez("a.npz", u=stack, v=-stack)
    np.savez_compressed("one.npz", stack)
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("lzf", data=stack, compression="lzf", shuffle=True)
    xarray.DataArray(stack, name="u").to_netcdf("a.nc", format="NETCDF3_CLASSIC")
    for name in ("c.npy", "f.npy", "a.npz:u", "one.npz", "a.h5:/lzf", "a.nc:/u"):
        np.testing.assert_array_equal(initial_state(f"{name}[0, -1, :, :, 1]"), U)
    assert "it has /u, /v" in refusal("a.npz")


def test_hdf5_labels_orient_an_array_and_a_chosen_fill_is_a_value():
    with h5py.File("a.h5", "w") as file:
        u = file.create_dataset("u", data=U.T, fillvalue=U[0, 0])
        u.dims[0].label, u.dims[1].label = "x", "y"
    np.testing.assert_array_equal(initial_state("a.h5"), U)


@pytest.mark.parametrize("compression", [None, "tiff_lzw", "tiff_adobe_deflate"])
def test_tiff(compression):
    for values in (
        U.astype("f4"),
        (2 * U).astype("u2"),
        (-2 * U).astype("i4"),
        (U / 3).astype("u1"),
        U % 2 > 1,
    ):
        Image.fromarray(values[::-1]).save("a.tif", compression=compression, strip_size=30)
        np.testing.assert_array_equal(initial_state("a.tif"), values)
    pages = [Image.fromarray((U + page)[::-1].astype("f4")) for page in range(3)]
    pages[0].save("stack.tif", save_all=True, append_images=pages[1:], compression=compression)
    np.testing.assert_array_equal(initial_state("stack.tif[1]"), U + 1)
    Image.new("RGB", (7, 5), "red").save("a.tif", compression=compression)
    assert "coloured" in refusal("a.tif")


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_tiff_is_read_as_viewers_show_it(orientation):
    shown = U[::-1].astype("f4")
    stored = shown.T if orientation > 4 else shown
    rows, columns = [(1, 1), (1, -1), (-1, -1), (-1, 1)][(orientation - 1) % 4]
    Image.fromarray(stored[::rows, ::columns]).save("a.tif", tiffinfo={274: orientation})
    with open("a.tif", "rb") as file:
        np.testing.assert_array_equal(initial_state("a.tif"), np.asarray(Image.open(file))[::-1])


def test_grids_of_the_earth_have_their_place_and_their_missing_value():
    north_first = np.where(U[4, 0] == U, -9999, U)[::-1].astype("f4")
    tags = TiffImagePlugin.ImageFileDirectory_v2()
    tags[33550], tags[33922], tags[42113] = (1.0, 1.0, 0.0), (0.0, 0.0, 0.0, 10.0, 6.0, 0.0), "-9999"
    tags.tagtype.update({33550: TiffTags.DOUBLE, 33922: TiffTags.DOUBLE})
    Image.fromarray(north_first).save("dem.tif", tiffinfo=tags)
    header = "ncols 7\nnrows 5\nxllcorner 10\nyllcenter 1.5\ncellsize 1\nNODATA_value -9999"
    np.savetxt("dem.asc", north_first, header=header, comments="")
    for name in ("dem.tif", "dem.asc"):
        assert "x = 10.5, y = 5.5 needs a finite number" in refusal(name)
        assert "change grid.y" in refusal(name, {"y": [0, 5]})
        np.testing.assert_array_equal(initial_state(name, {"domain": "x > 11"})[:, 1:], U[:, 1:])


def test_a_truncated_file_is_refused(tmp_path):
    LABELLED.assign_attrs(history="x" * 2001, valid=[1, 2]).to_netcdf("a.nc", format="NETCDF3_CLASSIC")
    np.testing.assert_array_equal(initial_state("a.nc"), U)
    np.savez("a.npz", U)
    Image.fromarray(U.astype("f4")).save("a.tif")
    for name in ("a.nc", "a.npz", "a.tif"):
        whole = (tmp_path / name).read_bytes()
        for size in range(len(whole) - 1, 0, -37):
            (tmp_path / name).write_bytes(whole[:size])
            assert name in refusal(name), size


def test_an_array_for_a_table_is_a_list_of_points():
    hours = np.arange(100_000.0)
    case = {
        "grid": {"x": [10, 17], "y": [1, 6], "cells": [7, 5]},
        "tables": {"double": np.column_stack([hours, 2 * hours])},
        "fields": {"u": {"equation": "u_t = 0", "initial": "double(x)"}},
        "time": {"end": 1},
    }
    np.testing.assert_allclose(equipde.solve(case)["u"][0, 0], 2 * X)
    np.testing.assert_allclose(equipde.solve(case, overrides={"tables.double": np.eye(2)})["u"], 0)
    for points in (np.zeros((2, 3)), np.zeros((0, 2)), np.array([[0, np.nan]])):
        with pytest.raises(equipde.InputError, match="double"):
            equipde.solve(case, overrides={"tables.double": points})
