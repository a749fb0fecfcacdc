"""Contours, outlines, arrows, profiles and units are where the mathematics puts them."""

import json
import subprocess

import h5py
import numpy as np
import pytest
import xarray
from PIL import Image

import equipde

SQUARE = {"x": [-1, 1], "y": [-1, 1], "cells": [20, 20]}


def still(initial="x + 2*y", grid=(), **sections):
    fields = {"u": {"equation": "u_t = 0", "initial": initial}}
    return {"grid": SQUARE | dict(grid), "fields": fields, "time": {"end": 1, "frames": 1}} | sections


@pytest.fixture
def plot(program, tmp_path):
    """Solves a case and draws it. Returns the summary, and the first map as RGB pixels with their x and y."""

    def draw(case, *options):
        equipde.solve_to_file(case, tmp_path / "run.h5", overwrite=True)
        words = [program, "plot", "run.h5", "-o", "run.png", "--overwrite", "--json", *options]
        summary = json.loads(subprocess.check_output(words, cwd=tmp_path))
        left, top, width, height = next(iter(summary["fields"].values()))["pixels"]
        pixels = np.asarray(Image.open(tmp_path / "run.png")).astype(int)
        x, y = np.meshgrid((np.arange(width) + 0.5) / width, (np.arange(height) + 0.5) / height)
        return summary, pixels[top : top + height, left : left + width], 2 * x - 1, 1 - 2 * y

    return draw


def outline(tmp_path, case, name):
    equipde.solve_to_file(case, tmp_path / "run.h5", overwrite=True)
    with h5py.File(tmp_path / "run.h5") as run:
        return run.get(f"case-outlines/{name}", np.zeros(0))[:].reshape(-1, 2, 2)


def length_of(segments):
    return np.linalg.norm(segments[:, 1] - segments[:, 0], axis=-1).sum()


def test_contours_lie_at_their_levels(plot):
    summary, lined, x, y = plot(still(), "--contours=-1,0.55,9")
    assert summary["fields"]["u"]["contours"] == [-1, 0.55]
    drawn = (x + 2 * y)[(lined != plot(still(), "--no-contours")[1]).any(axis=-1)]
    assert np.minimum(abs(drawn + 1), abs(drawn - 0.55)).max() < 0.01
    assert min((drawn < 0).sum(), (drawn > 0).sum()) > len(x)


def test_contours_are_left_out_where_they_would_hide_the_field(plot):
    assert 1 in plot(still())[0]["fields"]["u"]["contours"]
    assert plot(still("noise()", {"cells": [64, 64]}))[0]["fields"]["u"]["contours"] == []
    assert plot(still(5))[0]["fields"]["u"]["contours"] == []


def test_a_map_ends_at_the_true_outline_and_not_at_the_cells(plot):
    _, pixels, x, y = plot(still(1, {"domain": "hypot(x, y) > 0.63"}))
    assert (pixels[np.hypot(x, y) < 0.62] == 255).all()
    inside = (np.hypot(x, y) > 0.64) & (np.maximum(abs(x), abs(y)) < 0.99)
    assert len(np.unique(pixels[inside], axis=0)) == 1


def test_outlines_follow_the_jumps_of_coefficients(tmp_path):
    def of_material(k, **field):
        fields = {"u": {"equation": "u_t = div_grad(k, u)", "initial": 0, **field}}
        return outline(tmp_path, still(parameters={"k": k}, fields=fields), "materials")

    disc = of_material("2 + x + 5*(hypot(x, y) < 0.53)")
    np.testing.assert_allclose(np.linalg.norm(disc, axis=-1), 0.53, atol=1e-6)
    assert length_of(disc) == pytest.approx(2 * np.pi * 0.53, rel=1e-4)
    assert length_of(of_material("1 + (abs(x) < 0.3)*(abs(y) < 0.2)")) == pytest.approx(2, rel=0.01)
    assert length_of(of_material(1, hold=[{"where": "x > 0.5", "value": 1}])) == pytest.approx(2, rel=1e-4)
    assert length_of(of_material(np.kron([[1, 2], [2, 3]], np.ones((10, 10))))) == pytest.approx(4, rel=0.01)
    for continuous in ("2 + x", "1 + x*(x > 0.0)", np.tile(np.arange(1, 21), (20, 1))):
        assert len(of_material(continuous)) == 0


def test_a_vector_is_its_size_with_arrows_along_it(plot):
    fields = {"v": {"kind": "vector", "equation": "v_t = [0, 0]", "initial": "[3, 4]"}}
    summary, pixels, x, y = plot(still(fields=fields), "--size=100", "--range=0,5")
    assert list(summary["fields"]) == ["v"]
    ink = (pixels[..., 0] < 128) & (abs(x) < 0.3) & (abs(y) < 0.3)
    along, across = (3 * x + 4 * y)[ink] / 5, (3 * y - 4 * x)[ink] / 5
    assert abs(across).max() < 0.08 < 0.5 < np.ptp(along)
    assert along.mean() > 0.03  # The head is in front.
    assert plot(still(fields=fields))[0]["fields"]["v"]["range"] == [0, 5]


def test_profiles_are_exact_for_a_plane_and_stop_at_the_domain(plot):
    level, slanted = plot(still(), "--line=-1,0.33,1,0.33", "--line=0.6,0.8,0,0")[0]["profiles"]
    x, u = np.transpose(level["points"])
    np.testing.assert_allclose([x, u], [np.linspace(-1, 1, len(x)), x + 0.66], atol=1e-12)
    distance, u = np.transpose(slanted["points"])
    np.testing.assert_allclose(u, 2.2 * (1 - distance), atol=1e-12)
    (cut,) = plot(still(grid={"domain": "y < 0.5"}), "--line=0,-1,0,1")[0]["profiles"]
    assert all((u is None) == (y > 0.5) for y, u in cut["points"] if abs(y - 0.5) > 0.01)


def test_the_field_takes_most_of_the_page_beside_any_number_of_probes(plot, tmp_path):
    summary, pixels, _, _ = plot(still(probes={f"p{i}": [i / 12, 0] for i in range(12)}))
    assert len(summary["series"]) == 12
    assert pixels.size > np.asarray(Image.open(tmp_path / "run.png")).size / 2


def test_units_reach_the_run_file_and_xarray(tmp_path):
    case = still(grid={"units": "µm"}, probes={"p": [0, 0]}, integrals={"u": "u"})
    overrides = {"fields.u.units": "°C", "time.units": "ms"}
    equipde.solve_to_file(case, tmp_path / "run.h5", overrides=overrides)
    dataset = equipde.solve(case, overrides=overrides).to_xarray()
    assert [dataset[name].units for name in ("x", "u", "t", "p_u")] == ["µm", "°C", "ms", "°C"]
    np.testing.assert_allclose(dataset.series_u, 0, atol=1e-12)
    with xarray.open_datatree(tmp_path / "run.h5", engine="netcdf4") as run:
        xarray.testing.assert_identical(dataset.u, run.dataset.u)
        xarray.testing.assert_identical(dataset.p_u, run["series"].to_dataset(inherit=False).p_u)
