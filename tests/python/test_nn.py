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


def test_a_mirror_takes_y_to_minus_y_and_negates_a_pseudoscalar():
    fields = torch.zeros(1, 4, 3, 3)
    fields[0, :, 2, 2] = torch.tensor([1.0, 2, 3, 4])
    expected = torch.zeros(1, 4, 3, 3)
    expected[0, :, 0, 2] = torch.tensor([1.0, 2, -3, -4])
    kinds = R.trivial() + R.irreducible(1) + R.pseudoscalar()
    assert torch.equal(nn.FieldType.on_plane(4, kinds, mirrors=True).mirror(fields), expected)


def test_layers_without_filters_equal_torchs_on_scalars():
    fields = torch.randn(3, 1, 7, 8)
    for layer, plain in [
        (nn.SpatialPooling(PLANE), torch.nn.AvgPool2d(2)),
        (nn.SpatialPooling(PLANE, "max", 3, 2), torch.nn.MaxPool2d(3, 2)),
        (nn.Upsampling(PLANE), torch.nn.Upsample(scale_factor=2, mode="bilinear")),
        (nn.Upsampling(PLANE, 3, "nearest"), torch.nn.Upsample(scale_factor=3)),
        (nn.BatchNormalization(PLANE, 0.3, 0.01), torch.nn.BatchNorm2d(1, 0.01, 0.3)),
        (nn.Dropout(PLANE, 1), torch.nn.Dropout(1)),
    ]:
        for training in (True, False):
            torch.testing.assert_close(layer.train(training)(fields), plain.train(training)(fields))


def test_two_derivatives_match_finite_differences():
    network = mixed_network(3).double()
    names = [name for name, _ in network.named_parameters()]
    assert names == ["0.weight", "0.bias", "2.weight", "2.bias", "3.bias"]

    def function(fields, *parameters):
        return torch.func.functional_call(network, dict(zip(names, parameters, strict=True)), fields)

    arguments = (torch.randn(1, 3, 4, 5, dtype=torch.float64, requires_grad=True), *network.parameters())
    assert torch.autograd.gradcheck(function, arguments, fast_mode=True, check_forward_ad=True)
    assert torch.autograd.gradgradcheck(function, arguments, fast_mode=True, check_fwd_over_rev=True)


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


def test_a_slice_is_a_sequential_of_the_same_layers():
    network = mixed_network().eval()
    head, tail = network[:2], network[2:]
    assert isinstance(tail, nn.Sequential)
    assert not tail.training
    assert [*head, *tail] == list(network)
    assert (len(tail), tail.input_type, tail[-1]) == (3, head.output_type, network[4])
    fields = torch.randn(1, 3, 6, 6)
    assert torch.equal(tail(head(fields)), network(fields))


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
        (lambda: nn.Lifting(PLANE, R.trivial(), stride=0), "stride from 1 to 31"),
        (
            lambda: nn.Lifting(PLANE, R.trivial(), padding="circular")(torch.zeros(1, 1, 1, 5)),
            "at least 2 cells",
        ),
        (lambda: nn.SpatialPooling(VECTORS, "max"), "would break the equivariance"),
        (lambda: nn.SpatialPooling(PLANE, window=0), "at least 1"),
        (lambda: nn.SpatialPooling(PLANE, window=3)(torch.zeros(1, 1, 2, 5)), "leaves nothing"),
        (lambda: nn.Upsampling(PLANE, 0), "at least 1"),
        (lambda: nn.Upsampling(PLANE, 2, "cubic"), '"bilinear" or "nearest"'),
        (lambda: nn.BatchNormalization(PLANE, momentum=2), "momentum from 0 to 1"),
        (lambda: nn.BatchNormalization(PLANE)(torch.zeros(1, 1, 1, 1)), "several values"),
        (lambda: nn.Dropout(PLANE, 1.5), "probability from 0 to 1"),
        (
            lambda: nn.Nonlinearity(nn.FieldType.on_plane(4, R.pseudoscalar(), mirrors=True)),
            r"pseudoscalar on the plane \(D4\)",
        ),
        (
            lambda: nn.Sequential(
                nn.Dropout(PLANE), nn.Dropout(nn.FieldType.on_plane(8, R.trivial(), mirrors=True))
            ),
            "layer 1: takes",
        ),
        (lambda: PLANE.mirror(torch.zeros(1, 1, 3, 3)), "C8 has no mirrors"),
        (lambda: mixed_network()[2:2], "needs some of the 5 layers"),
        (lambda: mixed_network()[::-1], "layer 1: takes"),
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
