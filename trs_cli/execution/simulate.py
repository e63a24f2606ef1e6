"""One trial from Python, for notebooks."""

import io

import pandas as pd

from trs_cli.config.composer import Composer
from trs_cli.config.grid import Grid
from trs_cli.core.interfaces import Environment, Learner, Teacher
from trs_cli.core.messages import Refusal


def simulate(
    *overrides: str,
    environment: Environment | None = None,
    teacher: Teacher | None = None,
    learner: Learner | None = None,
) -> pd.DataFrame:
    """Run one trial and return its trace. Nothing is stored.

    The overrides are those of `trs run`; an object takes the place of the configured component.
    """
    if not all(isinstance(word, str) for word in overrides):
        raise Refusal("give objects by name, as in simulate('seed=1', learner=MyLearner())")
    words = list(overrides)
    if budget := getattr(teacher, "budget", None):
        words.insert(0, f"teacher.budget={budget}")
    given = {"environment": environment, "teacher": teacher, "learner": learner}
    trace = io.BytesIO()
    Grid(Composer()).single(words).run(trace, **{k: v for k, v in given.items() if v is not None})
    return pd.read_parquet(trace).drop(columns="trial")
