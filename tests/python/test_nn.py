import copy
import io
import runpy

import pytest
import torch

from equipde import InputError, nn

R = nn.Representation


def mixed_network(orientations=8):
    lifting = nn.Lifting(nn.FieldType.on_plane(orientations, R.trivial() + R.irreducible(1)), R.trivial(2))
    convolution = nn.GroupConvolution(lifting.output_type, R.irreducible(2) + R.regular(), 3, "valid")
    return nn.Sequential(
        lifting,
        nn.Nonlinearity(lifting.output_type, torch.tanh),
        convolution,
        nn.NormNonlinearity(convolution.output_type),
        nn.OrientationPooling(convolution.output_type),
    )


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def test_quarter_turns_commute_in_double_precision_after_use_in_single():
    network = mixed_network()
    fields = torch.randn(2, 3, 9, 12, dtype=torch.float64)
    with torch.inference_mode():
        network(fields.float())
    output = network.double()(fields)
    assert output.shape == (2, network.output_type.channels, 7, 10)
    turned = network(network.input_type.turn(fields))
    torch.testing.assert_close(turned, network.output_type.turn(output), rtol=0, atol=1e-13)


def test_a_quarter_turn_takes_x_to_y():
    vector = torch.zeros(1, 2, 3, 3)
    vector[0, 0, 1, 2] = 1  # Along x, at x = 1 and y = 0.
    expected = torch.zeros(1, 2, 3, 3)
    expected[0, 1, 2, 1] = 1
    torch.testing.assert_close(nn.FieldType.on_plane(4, R.irreducible(1)).turn(vector), expected)


def test_two_derivatives_match_finite_differences():
    network = mixed_network(3).double()
    names = [name for name, _ in network.named_parameters()]
    assert names == ["0.weight", "0.bias", "2.weight", "2.bias", "3.bias"]

    def function(fields, *parameters):
        return torch.func.functional_call(network, dict(zip(names, parameters, strict=True)), fields)

    arguments = (torch.randn(1, 3, 4, 5, dtype=torch.float64, requires_grad=True), *network.parameters())
    assert torch.autograd.gradcheck(function, arguments, fast_mode=True)
    assert torch.autograd.gradgradcheck(function, arguments, fast_mode=True)


def test_copies_and_saved_states_give_the_same_output():
    network, other = mixed_network(), mixed_network()
    fields = torch.randn(1, 3, 6, 6)
    assert not torch.equal(other(fields), network(fields))
    file = io.BytesIO()
    torch.save(network.state_dict(), file)
    file.seek(0)
    other.load_state_dict(torch.load(file))
    for twin in (other.eval(), copy.deepcopy(network)):
        assert torch.equal(twin(fields), network(fields))


def test_compilation_and_autocast_change_nothing():
    network = mixed_network()
    fields = torch.randn(1, 3, 6, 6)
    expected = network(fields)
    with torch.no_grad():
        assert torch.equal(torch.compile(network, backend="eager")(fields), expected)
    with torch.autocast("cpu"):
        assert torch.equal(network(fields), expected)


def test_seeds_repeat_the_weights():
    scalar = nn.FieldType.on_plane(8, R.trivial())
    first = nn.Lifting(scalar, R.trivial()).weight
    assert torch.equal(*(nn.Lifting(scalar, R.trivial(), seed=3).weight for _ in range(2)))
    torch.manual_seed(0)
    assert torch.equal(nn.Lifting(scalar, R.trivial()).weight, first)


PLANE = nn.FieldType.on_plane(8, R.trivial())
VECTORS = nn.FieldType.on_group(8, R.irreducible(1))


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: nn.Nonlinearity(VECTORS), "would break the equivariance of 1 irreducible"),
        (lambda: nn.OrientationPooling(VECTORS, "max"), "would break the equivariance"),
        (lambda: nn.GroupConvolution(PLANE, R.trivial()), "needs fields on the group"),
        (
            lambda: nn.Sequential(nn.Lifting(PLANE, R.trivial(2)), nn.OrientationPooling(VECTORS)),
            "layer 1: takes",
        ),
        (lambda: nn.Sequential(nn.Lifting(PLANE, R.irreducible(1)), torch.nn.ReLU()), "layer 1: ReLU has no"),
        (lambda: nn.Lifting(PLANE, R.trivial(), padding="full"), '"same" or "valid"'),
        (lambda: nn.Lifting(PLANE, R.trivial())(torch.zeros(1, 2, 5, 5)), r"shaped \[batch, 1, y, x\]"),
        (lambda: R.irreducible(-1), "negative"),
    ],
)
def test_refusals(build, message):
    with pytest.raises(InputError, match=message):
        build()


def test_the_example_learns_the_gradient_in_every_direction(root, capsys):
    runpy.run_path(str(root / "examples/learn_gradient.py"), run_name="__main__")
    errors = [float(line.split()[1]) for line in capsys.readouterr().out.splitlines()[1:]]
    assert len(errors) == 7
    assert max(errors) < 0.01


def test_turned_gaussians_are_exact_on_the_grid_and_converge_between(root):
    study = runpy.run_path(str(root / "bench/layers/turning_error.py"))

    def curve(orientations, width):
        return dict(zip(study["ANGLES"], study["turning_errors"](orientations, width), strict=True))

    c4, c8, c16, c8_wider = curve(4, 4), curve(8, 4), curve(16, 4), curve(8, 8)
    assert max(c4[90], c8[90], c16[90]) < 1e-13
    # More orientations help at every angle; at the angles of the group, only the grid's error is left.
    assert max(c16.values()) < max(c8.values()) / 2 < max(c4.values()) / 4
    assert c8_wider[45] < c8[45] / 2
