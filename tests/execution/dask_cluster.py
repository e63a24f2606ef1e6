"""A Dask cluster on loopback, of forks in a folder that holds none of the user's files."""

import asyncio
import logging
import multiprocessing
import os

import distributed

LOOPBACK = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
FORK = multiprocessing.get_context("fork")


class Cluster:
    def __init__(self, folder):
        self.folder, self.processes = folder, []
        self.scheduler, self.address = self._start(distributed.Scheduler, port=0)

    def add_worker(self):
        return self._start(distributed.Worker, self.address, nthreads=1, memory_limit=0)[0]

    def close(self):
        for process in self.processes:
            process.kill()
            process.join()

    def _start(self, kind, *arguments, **options):
        async def serve():
            os.chdir(self.folder)
            os.environ |= {"ON_A_WORKER": "1", "TMPDIR": str(self.folder)}
            logging.disable()
            async with kind(*arguments, **options, **LOOPBACK) as server:
                theirs.send(server.address)
                await server.finished()

        ours, theirs = FORK.Pipe()
        self.processes.append(process := FORK.Process(target=lambda: asyncio.run(serve())))
        process.start()
        theirs.close()
        return process, ours.recv()
