"""A device that cannot do the job is an error before the work, and the CPU never stands in for it."""

import subprocess
import sys

import numpy as np
import pytest
from devices import every_tensor_device, has_cuda, needs_torch
from graphs import barbell, ring

import nodefold as nf
from nodefold.runtime.device import on_device, open_device

POINTS = nf.Embedding(range(10), np.eye(10))
JOBS = {
    "prone": lambda device: nf.embed(barbell(), "prone", device=device),
    "netmf": lambda device: nf.embed(barbell(), "netmf", device=device),
    "node2vec": lambda device: nf.embed(barbell(), "node2vec", device=device),
    "line": lambda device: nf.embed(barbell(), "line", device=device),
    "walks": lambda device: nf.random_walks(barbell(), device=device),
    "enhance": lambda device: nf.enhance(POINTS, barbell(), device=device),
    "similar": lambda device: nf.similar(POINTS, device=device),
}
every_job = pytest.mark.parametrize("job", JOBS.values(), ids=JOBS)


def run(*statements):
    return subprocess.run([sys.executable, "-c", "; ".join(statements)], capture_output=True, text=True)


@every_job
@pytest.mark.parametrize("name", ["gpu", "cuda:", "cuda:-1", "mps", 0, None])
def test_an_unknown_device_is_named(job, name):
    with pytest.raises(nf.InputError, match="device must be cpu, cuda"):
        job(name)


@every_job
def test_an_absent_gpu_is_an_error(job):
    with pytest.raises(nf.InputError, match=r"PyTorch|no cuda:99"):
        job("cuda:99" if has_cuda() else "cuda")


@needs_torch
@pytest.mark.parametrize(("count", "message"), [(0, "finds no CUDA GPU"), (2, "last GPU here is cuda:1")])
def test_a_cuda_build_says_which_gpus_there_are(count, message, monkeypatch):
    monkeypatch.setattr("torch.backends.cuda.is_built", lambda: True)
    monkeypatch.setattr("torch.cuda.is_available", lambda: count > 0)
    monkeypatch.setattr("torch.cuda.device_count", lambda: count)
    with pytest.raises(nf.InputError, match=message):
        JOBS["prone"]("cuda:2")


@pytest.mark.parametrize("method", ["sepne", "nystrom"])
def test_a_method_with_no_gpu_path_says_so(method):
    with pytest.raises(nf.InputError, match=f"{method} has no GPU path"):
        nf.embed("a file that is never read.csv", method, device="cuda")


def test_a_gpu_goes_with_neither_a_cluster_nor_an_index():
    with pytest.raises(nf.InputError, match="not both"):
        nf.embed(barbell(), device="cuda", client="a scheduler that is never called")
    with pytest.raises(nf.InputError, match="no GPU path"):
        nf.similar(POINTS, device="cuda", approximate=True)


@needs_torch
@every_job
def test_a_job_that_does_not_fit_is_refused_before_anything_is_copied(job, monkeypatch):
    monkeypatch.setattr("nodefold.runtime.torch_device.Device.free_memory", lambda self: 10**8)
    monkeypatch.delattr("nodefold.runtime.torch_device.Device.put")
    with pytest.raises(nf.InputError, match=r"needs about .* on torch-cpu, which has 100 MB free"):
        job("torch-cpu")


@needs_torch
def test_memory_that_goes_during_the_job_is_a_clear_error(monkeypatch):
    import torch

    def exhausted(*arguments):
        raise torch.OutOfMemoryError

    monkeypatch.setattr("nodefold.engines.linalg.backends.torch_backend.TorchBackend._allocate", exhausted)
    with pytest.raises(nf.InputError, match="ran out of memory"):
        JOBS["prone"]("torch-cpu")


@needs_torch
def test_only_a_device_other_than_the_cpu_is_recorded():
    assert "device" not in nf.embed(ring(9), dimensions=2).parameters
    assert nf.embed(ring(9), dimensions=2, device="torch-cpu").parameters["device"] == "torch-cpu"


def test_without_pytorch_the_command_names_the_extra_before_it_reads_the_graph():
    words = ["embed", "absent.csv", "-o", "absent.npz", "--device", "cuda"]
    done = run(
        "import sys; sys.modules['torch'] = None", "from nodefold.cli import main", f"sys.exit(main({words}))"
    )
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "gpu extra" in done.stderr


def test_the_cpu_engines_do_not_import_pytorch():
    job = "nf.similar(nf.embed([(1, 2), (2, 3)], dimensions=2)); list(nf.random_walks([(1, 2)]))"
    assert run("import sys, nodefold as nf", job, "print('torch' in sys.modules)").stdout == "False\n"


@needs_torch
@every_job
def test_a_card_that_cannot_start_is_a_clear_error(job, monkeypatch):
    def broken(*arguments, **options):
        raise RuntimeError("CUDA error: no kernel image is available\nAdvice on debugging")

    monkeypatch.setattr("nodefold.runtime.torch_device.Device.zeros", broken)
    with pytest.raises(nf.InputError, match=r"cannot start torch-cpu: .* no kernel image is available$"):
        job("torch-cpu")


@needs_torch
def test_a_build_from_before_a_release_counts_as_that_release(monkeypatch):
    from torch.torch_version import TorchVersion

    monkeypatch.setattr("torch.__version__", TorchVersion("2.9.0a0+145a3a7bda.nv25.10"))
    assert open_device("torch-cpu")
    monkeypatch.setattr("torch.__version__", TorchVersion("2.8.1+cu128"))
    with pytest.raises(nf.InputError, match=r"2\.9 or newer, not 2\.8\.1"):
        open_device("torch-cpu")


@every_tensor_device
@pytest.mark.parametrize("inherited", [False, True])
def test_tf32_is_off_until_the_last_job_ends(inherited, device):
    import torch

    matmul = (torch.backends.cuda if device == "cuda" else torch.backends.mkldnn).matmul
    owner, first, second = torch.backends if inherited else matmul, on_device(device), on_device(device)
    matmul.fp32_precision = "none"
    owner.fp32_precision = "tf32"
    try:
        first.__enter__()
        with second:
            first.__exit__(None, None, None)
            assert matmul.fp32_precision == "ieee"
        assert matmul.fp32_precision == "tf32"
    finally:
        owner.fp32_precision = "none"
    assert matmul.fp32_precision == "none"
