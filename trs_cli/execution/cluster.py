"""Running trials on a Dask cluster, whose workers need share no disk with this machine."""

import logging
import shutil
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from trs_cli.config.components import explain
from trs_cli.config.recipe import Recipe
from trs_cli.core import ranges
from trs_cli.core.messages import Refusal, say
from trs_cli.execution.local import Outcome
from trs_cli.execution.shipment import Shipment, run_shipment
from trs_cli.store.folder import Folder


@dataclass(frozen=True)
class Dask:
    address: str
    timeout: ranges.Scale

    def run(self, recipes: Sequence[Recipe], folder: Folder, workers: int) -> Iterator[Outcome]:
        return _run(nullcontext(self.address), self.timeout, recipes, folder)


@dataclass(frozen=True)
class Slurm:
    jobs: ranges.Count
    cores: ranges.Count
    memory: str
    walltime: str
    queue: ranges.Name | None
    account: ranges.Name | None
    interface: str | None
    prologue: list[str]

    def job_options(self) -> dict[str, Any]:
        return {
            "cores": self.cores,
            "processes": self.cores,
            "memory": self.memory,
            "walltime": self.walltime,
            "queue": self.queue,
            "account": self.account,
            "job_name": "trs",
            "job_script_prologue": self.prologue,
        }

    def run(self, recipes: Sequence[Recipe], folder: Folder, workers: int) -> Iterator[Outcome]:
        jobqueue = _optional("dask_jobqueue")
        if not shutil.which("sbatch"):
            raise Refusal(
                "executor=slurm: there is no sbatch here; run on the cluster's login node"
            )
        cluster = jobqueue.SLURMCluster(
            **self.job_options(),
            interface=self.interface,
            log_directory=str(folder.path / ".slurm"),
            scheduler_options={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        )
        cluster.scale(jobs=self.jobs)
        return _run(cluster, 30, recipes, folder)


def _run(
    cluster: AbstractContextManager[Any], timeout: float, recipes: Sequence[Recipe], folder: Folder
) -> Iterator[Outcome]:
    """Each trace comes back as bytes. Dask gives a dead worker's trials to another."""
    distributed = _optional("distributed")
    logging.getLogger("distributed").setLevel(logging.ERROR)
    with cluster as address:
        try:
            client = distributed.Client(address, timeout=timeout)
        except (OSError, ValueError):
            raise Refusal(f"executor.address={address}: no Dask scheduler answers there") from None
        with client:
            if not client.nthreads():
                say("Waiting for Dask workers to join.")
            # As a task's result it is sent to each worker once, and outlives any of them.
            shipment = client.submit(Shipment, *Shipment.contents(recipes), pure=False)
            futures = client.map(run_shipment, recipes, shipment=shipment, pure=False)
            asked = {future.key: recipe for future, recipe in zip(futures, recipes, strict=True)}
            for future in distributed.as_completed(futures):
                yield _receive(asked[future.key], future, folder)


def _receive(recipe: Recipe, future: Any, folder: Folder) -> Outcome:
    try:
        trace = future.result()
        if isinstance(trace, str):
            return recipe, trace
        with folder.new_trace(recipe.id) as file:
            file.write(trace)
    except Exception as error:
        return recipe, explain(error).splitlines()[-1]
    finally:
        future.release()
    return recipe, None


def _optional(module: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        raise Refusal("this executor needs the `cluster` extra: pip install '.[cluster]'") from None
