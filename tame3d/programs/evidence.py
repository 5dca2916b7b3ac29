"""What running a program shows."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Step:
    """One node in readable form, such as `n2 = count(n1)`, and what it came to."""

    text: str
    value: str


@dataclass(frozen=True)
class Evidence:
    steps: tuple[Step, ...]
    result: str | None  # None when it cannot be known from this world
    cited: tuple[str, ...]  # ids of the objects that the result rests on
    frame: str  # what directions in the result are relative to; "observer" unless transformed
