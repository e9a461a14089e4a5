"""Which failure a bug is about, and which of the runs that it links to show it."""

import re
from collections.abc import Mapping, Sequence
from itertools import islice

from msgspec.structs import replace

from bot.changes.words import is_rare, is_subject, words_of
from bot.failures.build import failure_from_line
from bot.failures.key import failure_key, same_failure
from bot.failures.names import short_test_name
from bot.features.bug.parsers.mentions import BugMentions
from bot.features.bug.parsers.signs import SIGNS, is_catch_all
from bot.features.bug.records import BugSubject, LinkedRun
from bot.formats.links import JobLink, RunLink
from bot.index.known.matching import holds_words, release_in, search_words
from bot.model.bug import BugFields
from bot.model.failure import Failure

MOST_JOBS = 2
MOST_LINES = 20
SHORTEST_TEST = 12
# With fewer uncommon words than this, a bug says little more than "see this run".
WORDS_OF_A_SUBJECT = 3
SHARED_WORDS = 2

_IN_ANY_TITLE = {"job", "lane", "test", "nightly", "periodic", "presubmit", "prow", "openshift", "cluster"}


def names_test(text: str, test: str) -> bool:
    """Whether the text has the test's name, whatever became of its tags, its spaces and its punctuation."""
    name = re.sub(r"^(?:\[[^\]]*\]\s*)+", "", short_test_name(test, len(test)))
    if is_catch_all(test) or len(_letters(name)) < SHORTEST_TEST:
        return False
    return _letters(name) in _letters(text) if " " in name else bool(re.search(rf"{re.escape(name)}(?![^\W_])", text))


def is_quoted(failure: Failure, text: str, quoted: Failure | None) -> bool:
    words = search_words(failure)
    return same_failure(failure, quoted) or (bool(words) and holds_words(text, words))


def failure_meant(
    mentions: BugMentions, quoted: Failure | None, failures: Sequence[Failure], texts: Mapping[Failure, str]
) -> Failure | None:
    """Which of a run's or a payload's failures the bug is about. `texts` are the output around some of them.

    People also link a run to show a log, a metric or a version, and it may have failed for anything.
    """
    words = search_words(quoted) if quoted else ()
    for failure in failures:
        if is_quoted(failure, mentions.text, quoted) or (words and holds_words(texts.get(failure, ""), words)):
            return failure
    if named := next((one for one in failures if any(names_test(mentions.text, test) for test in one.tests)), None):
        return named
    if not failures or mentions.is_background or failure_key(quoted) or not all(map(is_catch_all, mentions.tests)):
        return None
    lead, own = failures[0], _uncommon_words(mentions.prose) - _uncommon_words(failures[0].place.job)
    is_bare = len(own) < WORDS_OF_A_SUBJECT and (not mentions.is_described or _fits_title(lead, mentions.title))
    if mentions.says_job_fails or is_bare:
        return lead
    return lead if len(own & _uncommon_words(" ".join([lead.error, *lead.tests[:1]]))) >= SHARED_WORDS else None


def subject_of(
    mentions: BugMentions,
    fields: BugFields,
    failures: Sequence[Failure | None],
    linked: Sequence[LinkedRun],
    expired: Sequence[RunLink],
) -> BugSubject:
    """`failures` are the candidates, the surest first. An `expired` run still names its job."""
    shown = [one for one in linked if one.failure]
    forms = [*failures, *(one.failure for one in shown[:1])]
    keyed = {key: failure for failure in reversed(forms) if failure and (key := failure_key(failure))}
    links = [*(one.link for one in shown), *expired]
    jobs = {job.job: job for job in (*mentions.jobs, *(JobLink(link.job, link.bucket) for link in links if link.job))}
    # A presubmit also fails for each PR's own faults, so its record says little unless someone points at it.
    whole = [name for name in jobs if mentions.says_job_fails and not name.startswith(("pull-", "rehearse-"))]
    quoted = map(failure_from_line, dict.fromkeys(mentions.output.splitlines()[: 10 * MOST_LINES]))
    subject = BugSubject(
        text=mentions.text,
        failures=tuple(dict.fromkeys(form for form in forms if form in keyed.values() and form)),
        lines=tuple(islice(filter(failure_key, quoted), MOST_LINES)),
        identities=frozenset(one.run.identity for one in shown[:1] if one.leads),
        tests=tuple(test for test in mentions.tests if not is_catch_all(test)),
        jobs=tuple(jobs.values())[:MOST_JOBS],
        whole_jobs=(*(job.job for job in mentions.histories), *whole),
        linked=tuple(one.run for one in shown),
        release=fields.release or next(filter(None, map(release_in, jobs)), ""),
        is_clone=bool(fields.clone_of),
        search=mentions.search,
    )
    return _in_own_release(subject) if fields.clone_of else subject


def is_in_release(job: str, subject: BugSubject) -> bool:
    """Whether a job's runs speak for the bug. A job that names no release tests the main branch, as no clone does."""
    if subject.is_clone:
        return release_in(job) == subject.release != ""
    return not subject.release or release_in(job) in ("", subject.release)


def _in_own_release(subject: BugSubject) -> BugSubject:
    """A clone has its original's text, and so names the jobs of another release."""

    def own(job: str) -> str:
        theirs = release_in(job)
        if not theirs:
            return re.sub(r"-(?:main|master)-", f"-release-{subject.release}-", job, count=1)
        # An upgrade job names the release before as well, which cannot be told from the name alone.
        return job if "-from-" in job else job.replace(theirs, subject.release)

    jobs = (replace(link, job=own(link.job)) for link in subject.jobs if subject.release)
    linked = tuple(run for run in subject.linked if is_in_release(run.job, subject))
    ours = tuple(link for link in jobs if is_in_release(link.job, subject))
    return replace(subject, jobs=ours, whole_jobs=(), linked=linked)


def _fits_title(failure: Failure, title: str) -> bool:
    """Whether the failure or its job has most of the things that the title names, if it names any.

    The job's repository is left out, since every bug of that team names it.
    """
    named = _things(title) - _IN_ANY_TITLE
    variant = failure.place.job.partition("-e2e-")[2]
    found = _things(" ".join([failure.error, *failure.tests[:1], failure.place.step, variant]))
    return not named or 2 * len(named & found) > len(named)


def _things(text: str) -> set[str]:
    return {word.removesuffix("s") for word in words_of(text) if is_subject(word) and not SIGNS.has("fails", word)}


def _uncommon_words(text: str) -> set[str]:
    return set(filter(is_rare, words_of(text)))


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text).lower()
