"""The program under signals, kills and a full disk, and given run files that are not sound."""

import os
import pty
import random
import re
import resource
import shutil
import signal
import subprocess
import tarfile
import time
import zlib

import h5py
import numpy as np
import pytest
import xarray

CASE = """
[grid]
x = [0, 12]
y = [0, 10]
cells = [12, 10]
[fields.u]
equation = "u_t = lap(u) + v - u^3 + 0.1*noise()"
initial = 0
[fields.v]
equation = "v_tt + v_t = lap(v) - u"
initial = "cos(x)"
[time]
end = 150
frames = 1500
dt = 0.02
[solver]
operator = "iso2"
[probes]
middle = [6, 5]
"""
DATASETS = ["time", "u", "v", "series/t", "series/middle_u", "series/middle_v"]
DIVERGING = ["--set=fields.u.equation=u_t = 1 + u^2"]
SHORT = "--set=time={end=1, dt=0.02}"
ENDLESS = ["--set=time.end=1e7", "--set=time.frames=1"]


class Folder:
    def __init__(self, program, path):
        self.program, self.path, self.run = program, path, path / "run.h5"
        (path / "case.toml").write_text(CASE)

    def start(self, *words, **options):
        streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True} | options
        return subprocess.Popen([self.program, *words, "--threads=1"], cwd=self.path, **streams)

    def solve(self, *words, **options):
        return self.start("solve", "case.toml", "-o", "run.h5", *words, **options)

    def size(self):
        """Without the hole at its end."""
        return 512 * self.run.stat().st_blocks if self.run.exists() else 0

    def contents(self):
        with h5py.File(self.run) as run:
            return {name: run[name][:] for name in DATASETS} | {"status": run.attrs["status"]}

    def names(self):
        return sorted(path.name for path in self.path.iterdir())


def outcome(process):
    _, errors = process.communicate(timeout=300)
    assert errors.count("\n") == (process.returncode not in (0, -signal.SIGKILL)), errors
    return process.returncode, errors


def at_most(kind, limit):
    return {"preexec_fn": lambda: resource.setrlimit(kind, (limit, limit))}


def wait_until(condition, process):
    while process.poll() is None and not condition():
        time.sleep(2e-4)


@pytest.fixture
def folder(program, tmp_path):
    return Folder(program, tmp_path)


@pytest.fixture(scope="module")
def whole(program, tmp_path_factory):
    folder = Folder(program, tmp_path_factory.mktemp("whole"))
    assert outcome(folder.solve()) == (0, "")
    return folder.contents()


def assert_start_of(whole, part):
    for name in DATASETS:
        assert len(part[name]) == len(part["series/t" if "/" in name else "time"])
        assert part[name].tobytes() == whole[name][: len(part[name])].tobytes(), name


def assert_resumes_to(whole, folder):
    assert outcome(folder.solve("--resume")) == (0, "")
    np.testing.assert_equal(folder.contents(), whole)
    assert folder.names() == ["case.toml", "run.h5", "run.vtkhdf"]


def test_random_kills_lose_no_frame(folder, whole):
    generator = random.Random(1)
    kills = frames = 0
    while kills < 120:
        size = folder.size()
        process = folder.solve("--resume", f"--checkpoint-every={generator.choice([0.0005, 0.002, 1000])}")
        if generator.random() < 0.8:
            wait_until(lambda size=size: folder.size() > size, process)
        time.sleep(generator.uniform(0, 0.01))
        process.kill()
        status, _ = outcome(process)
        assert status in (0, -signal.SIGKILL)
        kills += status != 0
        if folder.run.exists():
            part = folder.contents()
            assert_start_of(whole, part)
            assert len(part["time"]) >= frames
            frames = len(part["time"])
        if frames == len(whole["time"]):
            assert_resumes_to(whole, folder)
            folder.run.unlink()
            frames = 0
    assert_resumes_to(whole, folder)


def test_a_full_disk_loses_no_frame(folder, whole):
    generator = random.Random(2)
    frames = 0
    for limit in sorted(
        [2000, 20_000, 2_500_000, *(generator.randrange(30_000, 2_500_000) for _ in range(30))]
    ):
        process = folder.solve(
            "--resume",
            "--checkpoint-every=0.002",
            **at_most(resource.RLIMIT_FSIZE, limit),
        )
        status, message = outcome(process)
        assert status == 1
        assert "run.h5: cannot write" in message
        if limit == 2000:
            assert folder.names() == ["case.toml"]
        elif folder.run.exists():
            part = folder.contents()
            assert_start_of(whole, part)
            assert len(part["time"]) >= frames
            frames = len(part["time"])
    assert frames > 900  # of 1,920 bytes each
    assert_resumes_to(whole, folder)


@pytest.mark.parametrize("request_to_stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_and_stops(folder, request_to_stop):
    process = folder.solve(*ENDLESS)
    wait_until(lambda: folder.run.exists() and folder.size() > 25_000, process)
    process.send_signal(request_to_stop)
    process.send_signal(request_to_stop)  # as `timeout` does
    status, message = outcome(process)
    assert status == 1
    assert "--resume" in message
    assert folder.contents()["status"] == "interrupted"


def test_a_signal_ends_other_commands_and_leaves_nothing(folder, root):
    process = folder.start("compare", root / "examples/gray-scott.toml", "-o", "out")
    wait_until(lambda: len(list(folder.path.glob("out/.*.partial.*"))) == 3, process)
    time.sleep(0.05)
    process.send_signal(signal.SIGINT)
    assert outcome(process) == (1, "equipde: interrupted\n")
    assert folder.names() == ["case.toml"]


def test_a_second_run_leaves_the_first_alone(folder, whole):
    first = folder.solve()
    wait_until(lambda: folder.size() > 100_000, first)
    first.send_signal(signal.SIGSTOP)
    try:
        for options in ([], ["--overwrite"], ["--resume"]):
            status, message = outcome(folder.solve(*options))
            assert status == 2
            assert "another command is writing" in message
        assert outcome(folder.start("plot", "run.h5", "-o", "so-far.png")) == (0, "")
    finally:
        first.send_signal(signal.SIGCONT)
    assert outcome(first) == (0, "")
    np.testing.assert_equal(folder.contents(), whole)


@pytest.mark.parametrize("fate", ["diverges", "fills the disk", "is killed", "is interrupted"])
def test_the_old_run_stays_until_its_replacement_is_complete(folder, whole, fate):
    assert outcome(folder.solve(SHORT)) == (0, "")
    old = {name: (folder.path / name).read_bytes() for name in ("run.h5", "run.vtkhdf")}
    new = Folder(folder.program, folder.path)
    new.run = folder.path / "run.unfinished.h5"
    if fate == "diverges":
        status, message = outcome(folder.solve("--overwrite", *DIVERGING))
        assert status == 3
        assert "run.unfinished.h5 has the frames" in message
    elif fate == "fills the disk":
        assert outcome(folder.solve("--overwrite", **at_most(resource.RLIMIT_FSIZE, 500_000)))[0] == 1
    else:
        process = folder.solve("--overwrite", "--checkpoint-every=0")
        wait_until(lambda: new.size() > 100_000, process)
        process.send_signal(signal.SIGKILL if fate == "is killed" else signal.SIGINT)
        assert outcome(process)[0] != 0
    assert {name: (folder.path / name).read_bytes() for name in old} == old
    assert new.contents()["status"] != "complete"

    status, message = outcome(folder.solve())
    assert status == 2
    assert "run.unfinished.h5 is an unfinished run" in message
    again = {"diverges": ["--overwrite"], "is killed": ["--resume"]}.get(fate, ["--overwrite", "--resume"])
    assert outcome(folder.solve(*again)) == (0, "")
    np.testing.assert_equal(folder.contents(), whole)
    assert folder.names() == ["case.toml", "run.h5", "run.vtkhdf"]
    with h5py.File(folder.path / "run.vtkhdf") as view:
        assert view["VTKHDF/Steps"].attrs["NSteps"] == len(view["VTKHDF/Steps/Values"]) == len(whole["time"])


def test_a_run_that_only_has_a_replacements_name_is_left_alone(folder):
    assert outcome(folder.solve(SHORT)) == (0, "")
    assert outcome(folder.start("solve", "case.toml", "-o", "run.unfinished.h5", *DIVERGING))[0] == 3
    other = (folder.path / "run.unfinished.h5").read_bytes()
    assert outcome(folder.solve("--resume", SHORT)) == (0, "")
    status, message = outcome(folder.solve("--overwrite"))
    assert status == 2
    assert "move this file away" in message
    assert (folder.path / "run.unfinished.h5").read_bytes() == other


@pytest.mark.parametrize(("kind", "name"), [(resource.RLIMIT_AS, "-v"), (resource.RLIMIT_DATA, "-d")])
def test_a_run_beyond_ulimit_is_refused_at_the_start(folder, kind, name):
    status, message = outcome(
        folder.solve("--set=grid.cells=[6000,5000]", "--set=time.frames=1", **at_most(kind, 2**30))
    )
    assert status == 2
    assert f"`ulimit {name}` leaves" in message
    assert folder.names() == ["case.toml"]
    assert outcome(folder.solve(SHORT, **at_most(kind, 2**30))) == (0, "")


def test_h5py_reads_a_run_while_it_grows(folder):
    process = folder.solve("--set=time.end=1e7", "--set=time.frames=100000")
    wait_until(folder.run.exists, process)
    lengths = set()
    while len(lengths) < 6 and process.poll() is None:
        with h5py.File(folder.run) as run:
            lengths.add(frames := len(run["time"][:]))
            assert np.isfinite(run["u"][max(frames - 1, 0) : frames]).all()
            assert np.isfinite(run["series/middle_u"][:]).all()
    process.kill()
    assert outcome(process)[0] == -signal.SIGKILL


@pytest.mark.parametrize("name", ["u", "time", "x", "series/middle_v"])
def test_every_reader_notices_a_flipped_bit(folder, name):
    assert outcome(folder.solve(SHORT)) == (0, "")
    with h5py.File(folder.run) as run:
        at = run[name].id.get_chunk_info(0).byte_offset + 8
    damaged = bytearray(folder.run.read_bytes())
    damaged[at] ^= 1
    folder.run.write_bytes(damaged)
    with h5py.File(folder.run) as run, pytest.raises(OSError, match="filter"):
        run[name][:]
    for engine in ("netcdf4", "h5netcdf"):
        with pytest.raises((OSError, RuntimeError)), xarray.open_datatree(folder.run, engine=engine) as tree:
            tree.load()
    status, message = outcome(folder.solve("--resume", "--set=time={end=2, dt=0.02}"))
    assert status == 2
    assert "damaged" in message
    assert folder.run.read_bytes() == damaged


def test_a_sound_chunk_in_the_wrong_place_is_not_resumed(folder):
    assert outcome(folder.solve(SHORT)) == (0, "")
    with h5py.File(folder.run, "r+") as run:
        run["u"][3] = run["u"][4]
    status, message = outcome(folder.solve("--resume", SHORT))
    assert status == 2
    assert "damaged" in message


@pytest.mark.parametrize("count", [110, pytest.param(3000, marks=pytest.mark.slow)])
def test_no_flipped_bit_resumes_with_altered_data(folder, count):
    longer = ["--resume", "--set=time={end=2, frames=20, dt=0.02}"]
    assert outcome(folder.solve(SHORT)) == (0, "")
    sound = folder.run.read_bytes()
    assert outcome(folder.solve(*longer)) == (0, "")
    expected = folder.contents()
    used = np.flatnonzero(np.frombuffer(sound, np.uint8)).tolist()
    generator = random.Random(count)
    for _ in range(count):
        damaged, at = bytearray(sound), generator.choice(used)
        damaged[at] ^= 1 << generator.randrange(8)
        folder.run.write_bytes(damaged)
        status, message = outcome(folder.solve(*longer))
        assert status in (0, 2), (at, message)
        if status == 0:
            with h5py.File(folder.run) as run:
                assert all(np.array_equal(run[name], expected[name]) for name in DATASETS), at


def test_a_foreign_vtkhdf_file_is_kept(folder):
    (folder.path / "run.vtkhdf").write_text("precious")
    status, message = outcome(folder.solve())
    assert status == 2
    assert "run.vtkhdf: already exists" in message
    assert (folder.path / "run.vtkhdf").read_text() == "precious"


def test_a_terminal_shows_the_time_left(folder):
    screen, terminal = pty.openpty()
    process = folder.solve(*ENDLESS, stderr=terminal)
    os.close(terminal)
    shown = b""
    while b" left" not in shown:
        shown += os.read(screen, 4096)
    process.kill()
    process.wait()
    os.close(screen)
    assert b"0%" in shown


def test_memory_does_not_grow_with_the_frames(folder):
    def peak_kib(frames):
        process = folder.solve("--overwrite", "--set=time.end=1e4", "--set=time.frames=100000")
        wait_until(lambda: folder.size() > frames * 2000, process)
        with open(f"/proc/{process.pid}/status") as status:
            peak = next(int(line.split()[1]) for line in status if line.startswith("VmHWM"))
        process.kill()
        process.wait()
        folder.run.unlink()
        return peak

    assert peak_kib(6000) - peak_kib(2000) < 500  # The frames between take 7,500 KiB.


@pytest.fixture
def sample(folder, root):
    """A small run of the first release."""
    with tarfile.open(root / "tests/stored/0.1.0.tar.xz") as archive:
        folder.run.write_bytes(archive.extractfile("tiny.complete.h5").read())
        (folder.path / "case.toml").write_bytes(archive.extractfile("tiny.toml").read())
    return folder


def spoil(sample, how, root):
    if how == "truncated":
        os.truncate(sample.run, sample.run.stat().st_size // 2)
    elif how in ("empty", "text"):
        sample.run.write_text("" if how == "empty" else CASE)
    elif how == "model":
        shutil.copy(root / "models/builtin/learned.h5", sample.run)
    else:
        with h5py.File(sample.run, "r+") as run:
            if how == "newer":
                run.attrs["format_version"] = 2
            else:
                run["time"][1] = 5


@pytest.mark.parametrize(
    ("how", "cause"),
    [
        ("truncated", "truncated"),
        ("empty", "not an HDF5 file"),
        ("text", "not an HDF5 file"),
        ("model", "not a run file"),
        ("newer", "format version 2"),
        ("disordered", "damaged"),
    ],
)
def test_unsound_run_files_are_refused_untouched(sample, root, how, cause):
    spoil(sample, how, root)
    before = sample.run.read_bytes()
    for start in (lambda: sample.solve("--resume"), lambda: sample.start("plot", "run.h5", "-o", "run.png")):
        status, message = outcome(start())
        assert status == 2
        assert cause in message
    assert sample.run.read_bytes() == before
    assert sample.names() == ["case.toml", "run.h5"]


def rewrite(dataset, old, new):
    """Changes text that the run keeps for resuming, as another release would have written it."""
    _, body = dataset[:].tobytes().split(b"\0")[0].split(b"\n", 1)
    body, count = re.subn(old.encode(), new.encode(), body)
    assert count > 0
    text = b"crc32 %08x\n%s\0" % (zlib.crc32(body), body)
    dataset.resize((len(text),))
    dataset[:] = np.frombuffer(text, np.uint8)


def rewrite_checkpoint(folder, old, new):
    with h5py.File(folder.run, "r+") as run:
        rewrite(run[f"checkpoint/numbers_{run['checkpoint'].attrs['slot']}"], old, new)


def test_a_later_checkpoint_stops_only_resuming(sample):
    assert outcome(sample.solve("--overwrite")) == (0, "")
    rewrite_checkpoint(sample, r"version\t\d+", r"version\t99")
    status, message = outcome(sample.solve("--resume"))
    assert status == 2
    assert "update equipde" in message
    assert outcome(sample.start("plot", "run.h5", "-o", "run.png")) == (0, "")
    from_run = ["solve", "case.toml", "-o", "next.h5", "--set=fields.u.initial={file='run.h5:/u[-1]'}"]
    assert outcome(sample.start(*from_run)) == (0, "")


def test_a_run_with_other_defaults_resumes(sample):
    defaults = ["--set=solver={}", "--set=time={end=1}"]
    assert outcome(sample.solve("--overwrite", *defaults)) == (0, "")
    with h5py.File(sample.run, "r+") as run:
        rewrite(run["checkpoint/settings"], r"\ntime.tolerance\t.*", r"\ntime.tolerance\t0.0123")
        rewrite(run["checkpoint/settings"], r"\nsolver.operator\t.*", r"\nsolver.operator\tother weights")
        rewrite(run["checkpoint/settings"], r"\nsolver.seed\t.*", "")
    assert outcome(sample.solve("--resume", *defaults, "--set=time.end=2")) == (0, "")
    status, message = outcome(sample.solve("--resume", *defaults, "--set=time={end=3, tolerance=0.05}"))
    assert status == 2
    assert "time.tolerance was 0.0123" in message


def test_a_changed_last_frame_is_not_resumed(sample):
    with h5py.File(sample.run, "r+") as run:
        run["u"][-1, 0, 0] += 1e-9
    status, message = outcome(sample.solve("--resume", "--set=time.end=2"))
    assert status == 2
    assert "checksum" in message


@pytest.mark.parametrize("count", [100, pytest.param(3000, marks=pytest.mark.slow)])
def test_damage_anywhere_is_refused_or_harmless(sample, count):
    sound = sample.run.read_bytes()
    used = np.flatnonzero(np.frombuffer(sound, np.uint8)).tolist()
    generator = random.Random(count)
    statuses = set()
    for _ in range(count):
        at, length = generator.choice(used) - generator.randrange(3), generator.choice([1, 1, 8])
        sample.run.write_bytes(
            sound[: max(at, 0)] + generator.randbytes(length) + sound[max(at, 0) + length :]
        )
        status, message = outcome(sample.solve("--resume", "--set=time.end=2"))
        assert status in (0, 2), (at, message)
        statuses.add(status)
    assert statuses == {0, 2}


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("-o run.jpg", ".png picture or a .gif"),
        ("-o a.png --field=U", 'mean "u"'),
        ("-o a.png --series=totl", 'mean "total"'),
        ("-o a.png --frame=3", "between -3 and 2"),
        ("-o a.png --time=7", "between 0 and 1"),
        ("-o a.png --range=2,1", "lower first"),
        ("-o a.png --colormap=jet", "viridis"),
        ("-o a.png --size=100000", "--size"),
        ("-o a.gif --frame=1", "movie"),
        ("-o a.png --line=0,0,0,1e9", "y = 1000000000 is not between"),
        ("-o a.png --line=0,0,0,0", "two different points"),
        ("-o a.png --arrows=u", "u is no vector"),
    ],
)
def test_plot_refuses_bad_options(sample, words, cause):
    status, message = outcome(sample.start("plot", "run.h5", *words.split()))
    assert status == 2
    assert cause in message
    assert sample.names() == ["case.toml", "run.h5"]
