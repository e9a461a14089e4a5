"""Words a cause that stands in a list of causes from the index."""

from collections.abc import Sequence

from bot.failures.names import short_test_name
from bot.failures.sentences import cause_words
from bot.index.listed_causes import CauseExample
from bot.index.records import BY_TEST, IndexedRun, index_key
from bot.messages.known import with_status
from bot.messages.run.cause import LONGEST_CAUSE, cause_in_brief, quotes_are
from bot.model.evidence import Evidence, Link
from bot.model.failure import UnfiledCause
from bot.text.wording import clip, sentence

MOST_LINKS = 5


def what(example: CauseExample) -> str:
    """Runs that are grouped by their test may each have another error, so only the test is named."""
    failure = example.failure
    if index_key(failure).startswith(BY_TEST):
        return f'The test "{short_test_name(failure.tests[0], LONGEST_CAUSE)}" fails, with no telling error.'
    return cause_in_brief(example.found) if example.found else sentence(cause_words(failure.error, LONGEST_CAUSE))


def label(example: CauseExample) -> str:
    """The cause without a sentence around it, for where several share a line."""
    failure = example.failure
    if index_key(failure).startswith(BY_TEST):
        return short_test_name(failure.tests[0], LONGEST_CAUSE)
    is_unclear = example.found and example.found.diagnosis.confidence == "unknown"
    return cause_words(failure.error, LONGEST_CAUSE) if is_unclear else what(example).removesuffix(".")


def evidence_of(example: CauseExample) -> tuple[Evidence, ...]:
    """The line that shows it, unless `what` has already said it."""
    found = example.found
    return found.diagnosis.evidence[:1] if found and quotes_are(found) == "proof" else ()


def owner_of(example: CauseExample) -> str:
    found = example.found
    return found.owner_name or ("the CI system" if found.diagnosis.owner.side == "ci" else "") if found else ""


def unfiled(example: CauseExample) -> UnfiledCause | None:
    run = example.seen[0].run
    component = example.found.diagnosis.owner.component if example.found else ""
    return None if example.bug else UnfiledCause(example.failure, run.job, run.pull, run.url, component)


def run_links(runs: Sequence[IndexedRun]) -> tuple[Link, ...]:
    """The first run on each of a few PRs, or of each job that tests none."""
    urls: dict[str, str] = {}
    for run in runs:
        urls.setdefault(run.pull.partition("/")[2] or run.job, run.url)
    return tuple(Link(clip(label, 100), url) for label, url in list(urls.items())[:MOST_LINKS])


def bug_links(example: CauseExample) -> tuple[Link, ...]:
    return (Link(with_status(example.bug), example.bug.url),) if example.bug else ()
