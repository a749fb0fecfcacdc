"""The layers under PyTorch's tracers and transforms, against their plain results."""

import copy
import io

import pytest
import torch

from equipde import nn

R = nn.Representation


@pytest.fixture
def network():
    """Every kind of layer, and every option that adds operations."""
    torch.manual_seed(0)
    plane = nn.FieldType.on_plane(4, R.trivial() + R.irreducible(1), mirrors=True)
    lifting = nn.Lifting(plane, R.trivial(2), 3, "circular", stride=2)
    scalars = lifting.output_type
    convolution = nn.GroupConvolution(scalars, R.trivial() + R.irreducible(1), 3, "circular", stride=2)
    mixed = convolution.output_type
    return nn.Sequential(
        lifting,
        nn.Nonlinearity(scalars, torch.tanh),
        nn.Upsampling(scalars, circular=True),
        convolution,
        nn.BatchNormalization(mixed),
        nn.NormNonlinearity(mixed),
        nn.Dropout(mixed, 0.3, per_cell=True),
        nn.SpatialPooling(mixed),
        nn.OrientationPooling(mixed),
    )


def training_step(module, fields):
    """The output, the gradients and the running statistics."""
    torch.manual_seed(1)
    fields = fields.clone().requires_grad_()
    output = module(fields)
    return (
        output,
        torch.autograd.grad(output.sin().sum(), [fields, *module.parameters()]),
        [*module.buffers()],
    )


@pytest.mark.parametrize("backend", ["aot_eager", pytest.param("inductor", marks=pytest.mark.slow)])
def test_a_training_step_compiles_to_one_graph(network, backend):
    fields = torch.randn(2, 3, 9, 12)
    compiled = torch.compile(copy.deepcopy(network), fullgraph=True, backend=backend)
    with torch._inductor.config.patch(fallback_random=True):  # So that dropout draws the same.
        torch.testing.assert_close(training_step(compiled, fields), training_step(network, fields))


@pytest.mark.slow
def test_one_compiled_graph_trains_on_any_size(network):
    compiled = torch.compile(copy.deepcopy(network), fullgraph=True, dynamic=True, backend="aot_eager")
    for stance, sizes in [("default", (2, 3, 9, 12)), ("fail_on_recompile", (5, 3, 17, 15))]:
        fields = torch.randn(sizes)
        with torch.compiler.set_stance(stance):
            torch.testing.assert_close(training_step(compiled, fields), training_step(network, fields))


def test_an_exported_program_is_saved_and_runs_on_other_sizes(network):
    sizes = {"fields": dict.fromkeys((0, 2, 3), torch.export.Dim.DYNAMIC)}
    file = io.BytesIO()
    torch.export.save(
        torch.export.export(network.eval(), (torch.randn(2, 3, 9, 12),), dynamic_shapes=sizes), file
    )
    file.seek(0)
    fields = torch.randn(5, 3, 17, 15)
    assert torch.equal(torch.export.load(file).module()(fields), network(fields))


def test_an_exported_program_lowers_to_the_projects_kernels(network):
    fields = torch.randn(2, 3, 9, 12)
    program = torch.export.export(network.eval(), (fields,)).run_decompositions()
    operators = {node.target for node in program.graph.nodes}
    assert {torch.ops.equipde.lift.default, torch.ops.equipde.convolve.default} <= operators
    torch.testing.assert_close(program.module()(fields), network(fields))


def test_grad_and_jvp_match_finite_differences(network):
    network.double().eval()
    point = (
        torch.randn(2, 3, 7, 8, dtype=torch.float64),
        {n: p.detach() for n, p in network.named_parameters()},
    )
    direction = (
        torch.randn_like(point[0]),
        {name: torch.randn_like(value) for name, value in point[1].items()},
    )

    def loss(fields, parameters):
        return torch.func.functional_call(network, parameters, fields).sin().sum()

    def slope(fields, parameters):
        by_fields, by_parameters = torch.func.grad(loss, (0, 1))(fields, parameters)
        return (by_fields * direction[0]).sum() + sum(
            (by_parameters[n] * direction[1][n]).sum() for n in parameters
        )

    def difference(function, step=1e-6):
        ahead, behind = (
            function(point[0] + h * direction[0], {n: p + h * direction[1][n] for n, p in point[1].items()})
            for h in (step, -step)
        )
        return (ahead - behind) / (2 * step)

    torch.testing.assert_close(slope(*point), difference(loss), rtol=1e-7, atol=0)
    for function in (loss, slope):
        torch.testing.assert_close(
            torch.func.jvp(function, point, direction)[1], difference(function), rtol=1e-7, atol=0
        )


@pytest.mark.filterwarnings("ignore:There is a performance drop")
def test_vmap_gives_each_samples_gradient(network):
    gradient = torch.func.grad(lambda fields: network.eval()(fields[None]).square().sum())
    samples = torch.randn(2, 3, 7, 8)
    torch.testing.assert_close(torch.vmap(gradient)(samples), torch.stack([*map(gradient, samples)]))


PLANE = nn.FieldType.on_plane(4, R.trivial() + R.irreducible(1))


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
@pytest.mark.parametrize(
    "kind", [lambda type: nn.Lifting(type, R.irreducible(1)), nn.BatchNormalization, nn.NormNonlinearity]
)
def test_under_autocast_layers_keep_their_precision_after_a_conv2d(kind, dtype):
    plain, layer = torch.nn.Conv2d(1, 3, 1), kind(PLANE)
    with torch.autocast("cpu", dtype):
        fields = plain(torch.randn(2, 1, 6, 6))
        output = layer(fields)
    assert (fields.dtype, output.dtype) == (dtype, torch.float32)
    expected = layer(fields.float())
    assert torch.equal(output, expected)
    gradients = (
        torch.autograd.grad(y.sin().sum(), plain.weight, retain_graph=True)[0] for y in (output, expected)
    )
    assert torch.equal(*gradients)


@pytest.mark.parametrize("method", [1, 2])
def test_traced_sizes_and_strides_are_the_kernels(method):
    fields = torch.randn(2, 8, 7, 3, 4).permute(0, 3, 4, 1, 2)  # Channels last, which conv2d would keep.
    arguments = (fields, torch.randn(5, 3, 4, 6), 3, 0, method, 2)
    torch.library.opcheck(torch.ops.equipde.convolve.default, arguments, test_utils="test_faketensor")
