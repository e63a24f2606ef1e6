import io
import os
import shlex
from typing import NamedTuple

for pool in ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):  # before NumPy loads
    os.environ.setdefault(pool, "1")

import pandas as pd  # noqa: E402
import pytest  # noqa: E402
from hypothesis import settings  # noqa: E402

from trs_cli.cli.main import dispatch  # noqa: E402
from trs_cli.config import components  # noqa: E402

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def table(self):
        return pd.read_csv(io.StringIO(self.out))


@pytest.fixture
def trs(tmp_path, monkeypatch, capsys):
    """Run a command in an empty working folder, and insist on its exit status."""
    monkeypatch.chdir(tmp_path)
    components.refresh()

    def call(line, status=0):
        outcome = Outcome(dispatch(shlex.split(line)), *capsys.readouterr())
        assert outcome.status == status, outcome.err
        return outcome

    return call
