"""A run's diagnosis at two depths, each kept for a day: from its own logs, and after following the trail."""

from collections.abc import Mapping, Sequence
from functools import partial
from hashlib import sha256

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from bot.clients.artifacts import RunFiles
from bot.clients.sources import Sources
from bot.failures.key import KEY_VERSION, failure_key
from bot.failures.output import NO_BASELINE, Baseline, baseline_of
from bot.failures.ranking import Candidate
from bot.features.run.analysis.children import child_runs, with_children
from bot.features.run.analysis.owner import with_owner
from bot.features.run.analysis.records import ChildRun, RunCause, RunDiagnosis
from bot.features.run.analysis.verdict import RunFacts, diagnose
from bot.features.run.fetch_aggregate import with_childs_pulls
from bot.features.run.fetch_baseline import given_log, latest_baseline
from bot.features.run.fetch_facts import gather
from bot.features.run.fetch_trail import follow_trail
from bot.features.run.messages import unread
from bot.features.run.messages.report import diagnosis_report, run_subject
from bot.features.run.reads import RunReads, label
from bot.formats.links import RunLink
from bot.model.errors import Unread
from bot.model.evidence import Evidence
from bot.model.report import Report
from bot.model.run import Run
from bot.store.memory import recall
from bot.text.masking import mask, mask_all

# The first few failure texts are kept nearly whole, and many more in part.
FAILURE_TEXT_SIZES = (128_000,) * 8 + (6_000,) * 200
EXCERPT_SIZE = 64_000
MOST_CHILDREN = 3
CACHE_SECONDS = 24 * 3600


class RunReading(Struct, frozen=True):
    """`failure_texts` are by test name. `children` are the runs that an aggregated job judged and found wanting.

    `excerpt` is the text around the cause: the leading test's failure text, or else the end of the step's output.
    """

    found: RunDiagnosis
    run: Run
    path: str
    url: str | None
    unread: tuple[Unread, ...] = ()
    failure_texts: Mapping[str, str] = {}
    children: tuple[RunLink, ...] = ()
    excerpt: str = ""

    @property
    def report(self) -> Report:
        return self.reported(diagnosis_report(self.found, self.run))

    def reported(self, report: Report) -> Report:
        """The report, with the run as its subject and what could not be read of it."""
        subject = run_subject(self.run, self.path, self.url)
        return replace(report, subject=subject, unread=(*self.unread, *report.unread))


def read_run(files: RunFiles, sources: Sources) -> RunReading:
    return RunReader(files, sources).first


def read_run_deeply(files: RunFiles, sources: Sources) -> RunReading:
    return RunReader(files, sources).deepened()


def read_other_run(files: RunFiles, sources: Sources, step: str) -> RunReading:
    """For comparison only. A run that failed in another step is judged without its JUnit and its step's log."""
    return RunReader(files, sources, step).first


class RunReader:
    def __init__(self, files: RunFiles, sources: Sources, only_step: str = "") -> None:
        self._files, self._sources, self._only_step = files, sources, only_step
        self._reads = RunReads(files)
        policy = sources.policy
        rules = sha256(msgspec.json.encode([KEY_VERSION, policy.builtin_signatures, policy.signatures])).hexdigest()
        self._key = f"run:{rules[:12]}:{files.bucket}/{files.path}"
        # Not cached_property: in Python 3.11 all instances share its lock, so one stalled run would hold up every run.
        self._first: RunReading | None = None
        self._gathered: RunFacts | None = None

    @property
    def first(self) -> RunReading:
        self._first = self._first or self._read_first()
        return self._first

    def _read_first(self) -> RunReading:
        partly = f":only:{self._only_step}"
        if kept := self._recalled("") or (self._only_step and self._recalled(partly)):
            return kept
        facts = self._facts
        found = diagnose(facts, self._sources.policy)
        tests = facts.failed.tests if facts.failed else ()
        texts = {test.name: test.text for test in tests}
        sizes = zip(found.tests.names, FAILURE_TEXT_SIZES, strict=False)
        children = (
            child_runs(tests, found.tests.names[0], facts.failed.step.output)
            if facts.failed and found.tests.names
            else []
        )
        reading = RunReading(
            found,
            with_childs_pulls(facts.job.run, children, self._reads, self._sources),
            self._files.path,
            self._files.url(),
            failure_texts={mask(name): _bounded(texts[name], size) for name, size in sizes},
            children=tuple(children),
            excerpt=_excerpt(facts, found),
        )
        is_whole = not facts.failed or self._only_step in ("", facts.failed.step.name)
        return self._kept(reading, found, "" if is_whole else partly)

    def deepened(self) -> RunReading:
        """After a passing run's log, the installer's and pods' logs, or an aggregated job's children."""
        first, sources = self.first, self._sources
        if not first.found.has_failed:
            return first
        if kept := self._recalled(":deep"):
            return kept
        self._reads.final &= not any(item.outage for item in first.unread)
        if first.children and not sources.offline:
            found = with_children(first.found, self._children(first.children), len(first.children))
        else:
            leading = first.failure_texts.get(first.found.tests.names[0], "") if first.found.tests.names else ""
            baseline = self._baseline(first)
            rank_with = partial(self._ranked_again, first.found, baseline)
            found = follow_trail(rank_with(()) if baseline else first.found, leading, self._reads, rank_with)
        return self._kept(first, found, ":deep")

    @property
    def _facts(self) -> RunFacts:
        self._gathered = self._gathered or gather(self._reads, self._sources.policy.prows, self._only_step)
        return self._gathered

    def _ranked_again(self, first: RunDiagnosis, baseline: Baseline, elsewhere: Sequence[Candidate]) -> RunDiagnosis:
        if not (failed := self._facts.failed):
            return first
        failed = replace(failed, baseline=baseline, elsewhere=elsewhere)
        return diagnose(replace(self._facts, failed=failed), self._sources.policy)

    def _baseline(self, first: RunReading) -> Baseline:
        """A test's own failure text, an operator's message and a stated cause need no comparison."""
        found, sources = first.found, self._sources
        is_open = found.diagnosis.cause.kind in (RunCause.ERROR, RunCause.UNEXPLAINED, RunCause.SIGNATURE)
        is_open = is_open and not found.tests.names and not found.operator
        can_fetch = self._files.bucket and first.run.id.isdecimal() and not sources.offline
        is_stated = found.diagnosis.confidence == "proven" and found.match
        if not is_open or not (sources.baseline or (can_fetch and not is_stated)):
            return NO_BASELINE
        if not (failed := self._facts.failed) or not failed.step.output:
            return NO_BASELINE
        if sources.baseline:
            return baseline_of(given_log(sources.baseline, failed.step))
        read = partial(latest_baseline, self._files, first.run, failed.step, sources)
        baseline: Baseline = self._reads.all({unread.PASSING_RUN: read}).get(unread.PASSING_RUN, NO_BASELINE)
        return baseline

    def _children(self, links: tuple[RunLink, ...]) -> list[ChildRun]:
        def read(link: RunLink) -> ChildRun:
            files = self._sources.gcs.run(link.bucket or self._files.bucket, link.path)
            reader = RunReader(files, self._sources)
            child = reader.first if reader.first.children else reader.deepened()
            if child.found.diagnosis.category == "unknown":
                raise unread.expired()
            return ChildRun(link.id, child.url, child.found)

        reads = {unread.child_run(link.id): partial(read, link) for link in links[:MOST_CHILDREN]}
        return list(self._reads.all(reads).values())

    def _recalled(self, depth: str) -> RunReading | None:
        if not self._files.bucket or self._sources.baseline:
            return None
        return recall(self._sources.memory, self._key + depth, RunReading)

    def _kept(self, reading: RunReading, found: RunDiagnosis, depth: str) -> RunReading:
        """The reading with this diagnosis, linked and masked, and cached if it will not change."""
        evidence = tuple(map(self._linked, found.diagnosis.evidence))
        found = _masked(with_owner(replace(found, diagnosis=replace(found.diagnosis, evidence=evidence))))
        found = replace(found, explanation=found.explanation.named(label, self._files.url))
        place, failed = found.place, found.has_failed
        run = replace(
            reading.run,
            failed_phase=place.phase if failed else "",
            failed_step=place.step if failed or found.diagnosis.cause.kind == RunCause.LOG_CUT else "",
            # A failure with no specific error joins nothing, so its run has a signature of its own.
            signature=(failure_key(found.failure) or sha256(reading.path.encode()).hexdigest()[:16]) if failed else "",
        )
        missed = tuple(dict.fromkeys([*reading.unread, *self._reads.unread]))
        reading = replace(reading, found=found, run=run, unread=missed)
        if self._files.bucket and self._reads.final and not self._sources.baseline:
            self._sources.memory.cache(self._key + depth, msgspec.json.encode(reading), CACHE_SECONDS)
        return reading

    def _linked(self, line: Evidence) -> Evidence:
        return line if line.url else Evidence(line.text, label(line.source), self._files.url(line.source))


def _masked(found: RunDiagnosis) -> RunDiagnosis:
    """Tests' names can hold credentials too. A signature's own pattern and example are left as they are."""
    tests = msgspec.convert(mask_all(msgspec.to_builtins(found.tests)), type(found.tests))
    return replace(found, tests=tests)


def _excerpt(facts: RunFacts, found: RunDiagnosis) -> str:
    if not facts.failed:
        return ""
    leading = next((test.text for test in facts.failed.tests if test.name in found.tests.names[:1]), "")
    return _bounded(leading or facts.failed.step.output[-4 * EXCERPT_SIZE :], EXCERPT_SIZE)


def _bounded(text: str, size: int) -> str:
    """The message is at the start. Pod tables and intervals are at the end. Masked, since readings are stored."""
    text = mask(text)
    return text if len(text) <= size else f"{text[: size // 8]}\n...\n{text[size // 8 - size + 5 :]}"
