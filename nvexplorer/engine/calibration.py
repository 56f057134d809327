"""The constants of realistic mode and the errors that it makes, read from `resources/calibration.toml`."""

import tomllib
from dataclasses import dataclass, field
from functools import cache

from nvexplorer.support.bundled import RESOURCES

PATH = RESOURCES / "calibration.toml"
LARGE_BYTES = 60e6
_LAST_RESORTS = ("hopper", "infiniband")


@dataclass(frozen=True)
class Trust:
    """How far the engine's times were from those measured at sites that its fit had not seen, for one kind of job."""

    kind: str
    median: float  # over series, of a series' mean relative error
    p90: float
    low: float  # the 5th and 95th percentile, over single sizes, of the measured time over the predicted
    high: float
    series: int
    applies: bool = True  # if not, no run like this one was measured, and the figures are those of the nearest kind

    @property
    def label(self) -> str:
        return f"typically within {self.median * 100:.0f} %" if self.applies else "not checked against measurements"

    @property
    def sentence(self) -> str:
        unchecked = "" if self.applies else "No run like this one was measured, so it may be further off. "
        return (
            f"{unchecked}On held-out sites, half of {self.series} measured series ({self.kind}) were "
            f"predicted within {self.median * 100:.0f} %, and nine in ten within {self.p90 * 100:.0f} %."
        )


def kind_of_job(size_bytes: float, *, across_nodes: bool, through_host: bool = False) -> str:
    """The key of `Calibration.errors`."""
    if through_host and not across_nodes:
        return "host paths"
    return f"{'nodes' if across_nodes else 'one node'}, {'large' if size_bytes >= LARGE_BYTES else 'small'}"


@dataclass(frozen=True, eq=False)
class Calibration:
    constants: dict[str, float]
    stand_ins: dict[str, str]
    errors: dict[str, Trust] = field(default_factory=dict)

    def __getitem__(self, name: str) -> float:
        return self.constants[name]

    def of(self, name: str, kind: str) -> float:
        """A constant of one GPU generation or kind of link, or of the one that stands in for it."""
        while not self.measured(name, kind):
            kind = self.stand_ins.get(kind) or next(last for last in _LAST_RESORTS if self.measured(name, last))
        return self.constants[f"{name}.{kind}"]

    def measured(self, name: str, kind: str) -> bool:
        return f"{name}.{kind}" in self.constants


@cache
def calibration() -> Calibration:
    tables = tomllib.loads(PATH.read_text("utf-8"))
    errors = {kind: Trust(kind, **figures) for kind, figures in tables["errors"].items()}
    return Calibration(tables["published"] | tables["assumed"] | tables["fitted"], tables["stand_ins"], errors)
