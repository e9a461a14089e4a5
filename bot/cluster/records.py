"""What the cluster is asked about, and what comes of reading it for a run, a test or a text."""

from collections.abc import Mapping
from typing import Literal

from msgspec import Struct

from bot.cluster.analysis.assessment import ClusterAssessment
from bot.model.run import Run


class RunEnding(Struct, frozen=True):
    """How a run ended, by its own logs. `failure_texts` are by test name."""

    run: Run
    category: str
    failed_tests: tuple[str, ...]
    failure_texts: Mapping[str, str]
    has_evidence: bool


class RunCluster(Struct, frozen=True):
    """A run's cluster. A must-gather or a folder of cluster files `stands_alone`: it has no job to add to."""

    found: ClusterAssessment = ClusterAssessment()
    stands_alone: bool = False


class RunIntervals(Struct, frozen=True):
    """What the cluster was doing while `tests` ran, and the state of the interval `files`."""

    found: ClusterAssessment
    tests: tuple[str, ...]
    files: Literal["read", "missing", "unreadable"]

    @property
    def shows_the_run(self) -> bool:
        """Whether anything was concluded about the run. A cluster that was healthy at the end says nothing about it."""
        return bool(self.found.conclusions) and self.found.lead.rule != "healthy"


class ClusterInText(Struct, frozen=True):
    """What a text shows of a cluster.

    It `explains` the text, only `describes` its lines, is `incidental` to a job's failure, or is `unreadable`.
    """

    found: ClusterAssessment
    part: Literal["explains", "describes", "incidental", "unreadable"]
