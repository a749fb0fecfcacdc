import subprocess

import equipde
from equipde import _torch


def test_version_is_the_programs(program):
    assert equipde.__version__ in subprocess.check_output([program, "--version"], text=True)


def test_operators_are_registered_with_torch():
    _torch.load()
    import torch

    assert torch.ops.equipde.lift(torch.ones(1, 1, 3, 3), torch.ones(1, 1, 3, 3)).item() == 9
