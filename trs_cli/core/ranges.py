"""The types and ranges of settings, and the stated limits on a problem's size."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from trs_cli.core.messages import Refusal

MAX_NUMBERS = 100_000_000  # in one array: 800 MB
MAX_TRIALS = 1_000_000
MAX_CONTEXT_DIM = 512
MAX_FEATURES = 512  # of a world's own φ, in a linear learner
MAX_ACTIONS = 1_000
MAX_STATES = 1_000
MAX_HORIZON = 1_000
MAX_STEPS = 100_000  # of a simulator's episode


def _whole(value: object) -> object:
    """Accept a float such as 5e4 as an integer."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _name(value: object) -> object:
    """Turn a name such as 2024, which Hydra reads as a number, back into text."""
    return str(value) if isinstance(value, int | float) else value


def _path(value: object) -> object:
    return Path(value).expanduser() if isinstance(value, str) else value


def _listed(value: object) -> object:
    return value if isinstance(value, list) else [value]


Whole = Annotated[int, BeforeValidator(_whole)]
Number = Annotated[float, Field(allow_inf_nan=False)]
Name = Annotated[str, BeforeValidator(_name)]
Names = Annotated[list[Name], BeforeValidator(_listed)]
DataFile = Annotated[Path, BeforeValidator(_path)]

Seed = Annotated[Whole, Field(ge=0)]
Count = Annotated[Whole, Field(ge=1, le=10**10)]
Segments = Annotated[Whole, Field(ge=1, le=100_000)]
ContextDim = Annotated[Whole, Field(ge=1, le=MAX_CONTEXT_DIM)]
Actions = Annotated[Whole, Field(ge=2, le=MAX_ACTIONS)]
Probes = Annotated[Whole, Field(ge=1, le=10_000)]
States = Annotated[Whole, Field(ge=1, le=MAX_STATES)]
Horizon = Annotated[Whole, Field(ge=1, le=MAX_HORIZON)]
ClassSize = Annotated[Whole, Field(ge=1, le=1_024)]

Scale = Annotated[Number, Field(ge=0, le=1e6)]
Ridge = Annotated[Number, Field(ge=1e-6, le=1e6)]
Share = Annotated[Number, Field(ge=0, le=1)]
PositiveShare = Annotated[Number, Field(gt=0, le=1)]
Radius = Annotated[float, Field(ge=0)]  # may be infinite
Theory = Literal["theory"]


def check_size(numbers: int, what: str) -> None:
    """Refuse settings that are each within range but too large together."""
    if numbers > MAX_NUMBERS:
        raise Refusal(f"{what} need {numbers:,} numbers in memory; the limit is {MAX_NUMBERS:,}")
