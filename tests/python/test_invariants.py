import numpy as np
import pytest
from numpy.testing import assert_allclose

import equipde

SPACING = 0.125
X, Y = np.meshgrid(np.arange(13) * SPACING, np.arange(9) * SPACING)


@pytest.mark.parametrize("operator", ["learned", "fd2"])
def test_a_quadratic_is_exact_up_to_the_corners(operator):
    u, ux, uy = X**2 + 3 * X * Y, 2 * X + 3 * Y, 3 * X
    exact = {
        "u": u,
        "grad_sq": ux**2 + uy**2,
        "lap": 2,
        "grad_hess_grad": 2 * ux**2 + 6 * ux * uy,
        "hess_sq": 22,
    }
    found = equipde.invariants(u, SPACING, operator=operator)
    assert list(found) == list(exact)
    for name, values in found.items():
        assert_allclose(values, exact[name], atol=1e-8)


def test_periodic_edges_wrap():
    k = 2 * np.pi / 13
    u = np.sin(k * X / SPACING)
    found = equipde.invariants(u, 1, operator="fd2", periodic=True, precision="f32")
    assert_allclose(found["lap"], (2 * np.cos(k) - 2) * u, atol=1e-6)


def test_a_read_only_array_is_used_in_place():
    u = X * Y
    u.flags.writeable = False
    assert equipde.invariants(u, SPACING)["u"] is u


def test_lists_and_transposed_arrays_are_converted():
    for u in (X**2).tolist(), (X**2).T:
        assert_allclose(equipde.invariants(u, SPACING)["lap"], 2)


@pytest.mark.parametrize(
    ("array", "spacing", "message"),
    [
        (X[0], 1, r"shape \(13,\)"),
        (X[:0], 1, "no cells"),
        (np.where((X == 0.25) & (Y == 0.5), np.inf, 0), 1, r"\[4, 2\] is inf"),
        ([["1"]], 1, "real numbers"),
        (X, 0, "spacing"),
        (X, 1e-200, "overflows"),
    ],
)
def test_bad_input_is_refused(array, spacing, message):
    with pytest.raises(equipde.InputError, match=message):
        equipde.invariants(array, spacing)
