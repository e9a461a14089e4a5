"""A run's diagnosis at two depths, each kept for a day: from its own logs, and after following the trail."""

from collections.abc import Sequence
from functools import partial
from hashlib import sha256

import msgspec
from msgspec.structs import replace

from bot.clients.artifacts import RunFiles
from bot.clients.sources import Sources
from bot.failures.key import KEY_VERSION, failure_key
from bot.failures.output import NO_BASELINE, Baseline, baseline_of
from bot.failures.ranking import Candidate
from bot.formats.links import RunLink
from bot.formats.paths import label
from bot.formats.prowjob import is_pull_aggregate
from bot.model.evidence import Evidence
from bot.runs import unread
from bot.runs.analysis.children import child_runs, with_children
from bot.runs.analysis.owner import with_owner
from bot.runs.analysis.verdict import RunFacts, diagnose
from bot.runs.fetch.aggregate import with_childs_pulls
from bot.runs.fetch.baseline import given_log, latest_baseline
from bot.runs.fetch.facts import read_facts
from bot.runs.fetch.files import FileFetcher
from bot.runs.fetch.trail import follow_trail
from bot.runs.records import ChildRun, DiagnosedRun, RunCause, RunDiagnosis
from bot.store.memory import recall
from bot.text.masking import mask, mask_all

# The first few failure texts are kept nearly whole, and many more in part.
FAILURE_TEXT_SIZES = (128_000,) * 8 + (6_000,) * 200
EXCERPT_SIZE = 64_000
MOST_CHILDREN = 3
CACHE_SECONDS = 24 * 3600


def diagnose_run(files: RunFiles, sources: Sources) -> DiagnosedRun:
    """A run's first diagnosis, from its own records, JUnit and logs."""
    return RunDiagnoser(files, sources).first


def diagnose_run_deeply(files: RunFiles, sources: Sources) -> DiagnosedRun:
    """A run's diagnosis from its own files and from those that the failure points to."""
    return RunDiagnoser(files, sources).deepened()


def diagnose_other_run(files: RunFiles, sources: Sources, step: str) -> DiagnosedRun:
    """A first diagnosis to compare with a failed `step`.

    If the run failed in another step, its JUnit and that step's log are not read.
    """
    return RunDiagnoser(files, sources, step).first


class RunDiagnoser:
    """Diagnoses one run at both depths, and reads each of its files once.

    `last_pass` is the link of the job's latest pass, or empty if it has none. With None, it is looked for.
    """

    def __init__(self, files: RunFiles, sources: Sources, only_step: str = "", last_pass: str | None = None) -> None:
        self._files, self._sources, self._only_step, self._last_pass = files, sources, only_step, last_pass
        self._is_cached = bool(files.bucket) and not sources.baseline
        self._fetcher = FileFetcher(files)
        policy = sources.policy
        rules = sha256(msgspec.json.encode([KEY_VERSION, policy.builtin_signatures, policy.signatures])).hexdigest()
        self._key = f"run:{rules[:12]}:{files.bucket}/{files.path}"
        # Not cached_property: in Python 3.11 all instances share its lock, so one stalled run would hold up every run.
        self._first: DiagnosedRun | None = None
        self._gathered: RunFacts | None = None

    @property
    def first(self) -> DiagnosedRun:
        self._first = self._first or self._read_first()
        return self._first

    def _read_first(self) -> DiagnosedRun:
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
        run = facts.job.run
        if is_pull_aggregate(run) and children and not self._sources.offline:
            run = with_childs_pulls(run, children[0], self._fetcher, self._sources.gcs)
        diagnosed = DiagnosedRun(
            found,
            run,
            self._files.path,
            self._files.url(),
            failure_texts={mask(name): _bounded(texts[name], size) for name, size in sizes},
            children=tuple(children),
            excerpt=_excerpt(facts, found),
        )
        is_whole = not facts.failed or self._only_step in ("", facts.failed.step.name)
        return self._kept(diagnosed, found, "" if is_whole else partly)

    def deepened(self) -> DiagnosedRun:
        """The diagnosis after a passing run's log, the installer's and pods' logs, or an aggregate's children."""
        first, sources = self.first, self._sources
        if not first.found.has_failed:
            return first
        if kept := self._recalled(":deep"):
            return kept
        self._fetcher.final &= not any(item.outage for item in first.unread)
        if first.children and not sources.offline:
            found = with_children(first.found, self._children(first.children), len(first.children))
        else:
            leading = first.failure_texts.get(first.found.tests.names[0], "") if first.found.tests.names else ""
            baseline = self._baseline(first)
            rank_with = partial(self._ranked_again, first.found, baseline)
            found = rank_with(()) if baseline else first.found
            first = replace(first, before_trail=_masked(found).diagnosis.failures) if baseline else first
            found = follow_trail(found, leading, self._fetcher, rank_with)
        return self._kept(first, found, ":deep")

    def for_the_index(self) -> DiagnosedRun:
        """The first diagnosis, less the lines that a passing run prints too. It is read once, so it is not cached."""
        self._is_cached = False
        first = self.first
        baseline = self._baseline(first) if first.found.has_failed and not first.children else NO_BASELINE
        return self._kept(first, self._ranked_again(first.found, baseline, ()) if baseline else first.found, "")

    @property
    def _facts(self) -> RunFacts:
        self._gathered = self._gathered or read_facts(self._fetcher, self._sources.policy.prows, self._only_step)
        return self._gathered

    def _ranked_again(self, first: RunDiagnosis, baseline: Baseline, elsewhere: Sequence[Candidate]) -> RunDiagnosis:
        if not (failed := self._facts.failed):
            return first
        failed = replace(failed, baseline=baseline, elsewhere=elsewhere)
        return diagnose(replace(self._facts, failed=failed), self._sources.policy)

    def _baseline(self, first: DiagnosedRun) -> Baseline:
        """A passing run's lines. A test's own text, an operator's message and a stated cause need none."""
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
        read = partial(
            latest_baseline, self._files, first.run, failed.step, sources.gcs, sources.memory, self._last_pass
        )
        baseline: Baseline = self._fetcher.all({unread.PASSING_RUN: read}).get(unread.PASSING_RUN, NO_BASELINE)
        return baseline

    def _children(self, links: tuple[RunLink, ...]) -> list[ChildRun]:
        def read(link: RunLink) -> ChildRun:
            files = self._sources.gcs.run(link.bucket or self._files.bucket, link.path)
            diagnoser = RunDiagnoser(files, self._sources)
            child = diagnoser.first if diagnoser.first.children else diagnoser.deepened()
            if child.found.diagnosis.category == "unknown":
                raise unread.expired()
            return ChildRun(link.id, child.url, child.found)

        reads = {unread.child_run(link.id): partial(read, link) for link in links[:MOST_CHILDREN]}
        return list(self._fetcher.all(reads).values())

    def _recalled(self, depth: str) -> DiagnosedRun | None:
        return recall(self._sources.memory, self._key + depth, DiagnosedRun) if self._is_cached else None

    def _kept(self, diagnosed: DiagnosedRun, found: RunDiagnosis, depth: str) -> DiagnosedRun:
        """The run with this diagnosis, linked and masked, and cached if it will not change."""
        evidence = tuple(map(self._linked, found.diagnosis.evidence))
        found = _masked(with_owner(replace(found, diagnosis=replace(found.diagnosis, evidence=evidence))))
        found = replace(found, explanation=found.explanation.named(label, self._files.url))
        place, failed = found.place, found.has_failed
        run = replace(
            diagnosed.run,
            failed_phase=place.phase if failed else "",
            failed_step=place.step if failed or found.diagnosis.cause.kind == RunCause.LOG_CUT else "",
            # A failure with no specific error joins nothing, so its run has a signature of its own.
            signature=(failure_key(found.failure) or sha256(diagnosed.path.encode()).hexdigest()[:16])
            if failed
            else "",
        )
        missed = tuple(dict.fromkeys([*diagnosed.unread, *self._fetcher.unread]))
        diagnosed = replace(diagnosed, found=found, run=run, unread=missed)
        if self._is_cached and self._fetcher.final:
            self._sources.memory.cache(self._key + depth, msgspec.json.encode(diagnosed), CACHE_SECONDS)
        return diagnosed

    def _linked(self, line: Evidence) -> Evidence:
        return line if line.url else Evidence(line.text, label(line.source), self._files.url(line.source))


def _masked(found: RunDiagnosis) -> RunDiagnosis:
    """Masks the tests' names, which can hold credentials too. A signature's own pattern and example stay."""
    tests = msgspec.convert(mask_all(msgspec.to_builtins(found.tests)), type(found.tests))
    return replace(found, tests=tests)


def _excerpt(facts: RunFacts, found: RunDiagnosis) -> str:
    if not facts.failed:
        return ""
    leading = next((test.text for test in facts.failed.tests if test.name in found.tests.names[:1]), "")
    return _bounded(leading or facts.failed.step.output[-4 * EXCERPT_SIZE :], EXCERPT_SIZE)


def _bounded(text: str, size: int) -> str:
    """A failure text cut to its start and its end.

    The message is at the start. Pod tables and intervals are at the end. Masked, since diagnoses are stored.
    """
    text = mask(text)
    return text if len(text) <= size else f"{text[: size // 8]}\n...\n{text[size // 8 - size + 5 :]}"
