"""`make soak`: python -m tests.soak KILLS, in a mount namespace of its own."""

import os
import sys
import tempfile
import time

with tempfile.TemporaryDirectory(prefix="trs-soak-") as folder:
    os.environ |= {"NUMBA_CACHE_DIR": f"{folder}/kernels", "OPENBLAS_NUM_THREADS": "1"}
    from tests.soak import disturbances  # after the cache is chosen

    os.chdir(folder)
    began = time.monotonic()
    for line in disturbances.everything(int(sys.argv[1])):
        print(f"{time.monotonic() - began:5.0f} s  {line}", flush=True)
    print("Every sweep ended with the traces of a calm one, byte for byte, and left no process.")
