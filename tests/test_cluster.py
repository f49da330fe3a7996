import json
import subprocess
import sys
from types import SimpleNamespace

import psutil
import pytest
from conftest import plant, script
from test_campaigns import SMALL, assert_accounted, has_filed, until

from nilpy_fuzz.errors import CannotWork
from nilpy_fuzz.workers import cluster as cluster_module

distributed = pytest.importorskip("distributed")


@pytest.fixture
def cluster(user):
    """A real scheduler on 127.0.0.1, and a way to start worker processes for it."""
    processes = []

    def start(module, *words, env=()):
        command = [
            sys.executable,
            "-m",
            f"distributed.cli.{module}",
            "--host",
            "127.0.0.1",
            "--no-dashboard",
            *words,
        ]
        quiet = dict.fromkeys(("stdout", "stderr"), subprocess.DEVNULL)
        processes.append(
            subprocess.Popen(command, cwd=user.folder, env=user.env | dict(env), **quiet)
        )
        return processes[-1]

    card = user.folder / "scheduler.json"
    scheduler = start(
        "dask_scheduler",
        "--port",
        "0",
        "--dashboard-address",
        "127.0.0.1:0",
        "--scheduler-file",
        str(card),
    )
    until(lambda: card.exists() and card.read_text().endswith("}"), scheduler)
    address = json.loads(card.read_text())["address"]

    def add_workers(nanny="--no-nanny", **environments):
        workers = [
            start(
                "dask_worker",
                address,
                "--nthreads",
                "1",
                nanny,
                "--name",
                name,
                "--dashboard-address",
                "127.0.0.1:0",
                env=env,
            )
            for name, env in environments.items()
        ]
        with distributed.Client(address) as client:
            client.wait_for_workers(len(processes) - 1)
        return workers

    yield address, add_workers
    for process in processes:
        for child in psutil.Process(process.pid).children() if process.poll() is None else ():
            child.kill()
        process.kill()
        process.wait()


def test_a_cluster_refuses_a_stranger_by_name_and_survives_a_lost_worker(user, cluster):
    address, add_workers = cluster
    user.plant("truncating_division")
    # The same path is another compiler for the stranger, as it would be on another machine.
    other = plant(user.folder / "other")
    real = plant(user.folder / "real", "truncating_division")
    script(user.folder / "pxx", f'#!/bin/sh\nexec "${{PXX_HOME:-{real}}}" "$@"\n')
    first, _, _ = add_workers(first={}, second={}, stranger={"PXX_HOME": str(other)})
    process = user.start(
        "run", "--cases", 100, "--seed", 1, *SMALL, "--scheduler", address, "--json"
    )
    until(has_filed(user), process)
    first.kill()
    out, err = process.communicate()
    numbers = json.loads(out)
    assert "refused worker stranger" in err and "compiler build" in err
    assert (process.returncode, numbers["cases"], numbers["new"], numbers["untriaged"]) == (
        1,
        100,
        1,
        0,
    )
    assert_accounted(numbers)


def test_a_worker_that_its_nanny_restarts_is_used_again(user, cluster):
    address, add_workers = cluster
    [nanny] = add_workers("--nanny", only={})
    process = user.plant("truncating_division").start(
        "run", "--cases", 100, "--seed", 1, *SMALL, "--scheduler", address, "--json"
    )
    until(has_filed(user), process)
    next(each for each in psutil.Process(nanny.pid).children() if each.children()).kill()
    numbers = json.loads(process.communicate()[0])
    assert (numbers["lost_tasks"], numbers["cases"], numbers["untriaged"]) == (1, 100, 0)


def test_a_run_waits_for_a_worker_to_join_and_cannot_work_if_it_is_unfit(user, cluster):
    address, add_workers = cluster
    sound, other = plant(user.folder / "sound"), plant(user.folder / "other", "crash")
    script(user.folder / "pxx", f'#!/bin/sh\nexec "${{PXX_HOME:-{other}}}" "$@"\n')
    user.env |= {"PXX": str(user.folder / "pxx")}
    process = user.start("run", "--cases", 5, "--scheduler", address)
    add_workers(stranger={"PXX_HOME": str(sound)})
    err = process.communicate()[1]
    assert process.returncode == 2
    assert "refused worker stranger" in err and "no worker with the same build" in err


def test_a_scheduler_that_no_worker_joins_is_named(cluster, monkeypatch):
    monkeypatch.setattr(cluster_module, "_JOIN_SECONDS", 0.1)
    with pytest.raises(CannotWork, match=f"no worker has joined the scheduler {cluster[0]}"):
        cluster_module.ClusterPool(cluster[0], (), print)


def test_a_workers_code_is_compared_wherever_it_is_installed(tmp_path):
    (tmp_path / "corpus").mkdir()
    package = SimpleNamespace(__file__=tmp_path / "corpus" / "__init__.py")
    hashes = set()
    for text in ("x = 1", "x = 2"):
        package.__file__.write_text(text)
        hashes.add(cluster_module._source_hash(package))
    assert len(hashes) == 2
