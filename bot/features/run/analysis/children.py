"""An aggregated job runs no cluster. It judges other runs, and the real failure is in those."""

import re
from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from bot.features.run.analysis.failed_tests import FailedTest
from bot.formats.links import RunLink, find_links
from bot.model.evidence import MOST_QUOTES, Link
from bot.model.report import SUMMARY_LIMIT, Finding, Report
from bot.text.wording import clip, counted

_FAILURES = re.compile(r"^failures:\n(.*?)(?:^skips:|^flakes:|\Z)", re.MULTILINE | re.DOTALL)
_FETCHED = re.compile(r"from gcs: (logs/([\w.-]+)/([0-9]{1,20}))/")


def child_runs(tests: Sequence[FailedTest], output: str) -> list[RunLink]:
    """The runs in which the tests failed or, when too few runs reported at all, those that were looked at."""
    listed = (match[1] for test in tests if (match := _FAILURES.search(test.text)))
    urls = "\n".join(line for block in listed for line in block.splitlines() if "humanurl:" in line)
    links = [link for link in find_links(urls) if isinstance(link, RunLink) and link.path]
    fetched = [RunLink(run_id, job, path=path) for path, job, run_id in _FETCHED.findall(output)] if tests else []
    return list(dict.fromkeys(links or fetched))


def with_children(report: Report, children: Sequence[Report], total: int) -> Report:
    failed = [child for child in children if child.run and child.run.signature]
    if not failed:
        return report
    signatures = Counter(child.run.signature for child in failed if child.run)
    signature, alike = signatures.most_common(1)[0]
    typical = next(child for child in failed if child.run and child.run.signature == signature)
    same = f", and {'all' if alike == len(children) else alike} failed the same way" if alike > 1 else ""
    summary = (
        f"{len(children)} of its {counted(total, 'child run')} {'was' if len(children) == 1 else 'were'} read{same}."
    )
    finding = Finding(
        "child-runs",
        summary,
        data={"read": len(children), "alike": alike},
        details=tuple(dict.fromkeys(clip(child.verdict.summary, 300) for child in failed)),
        links=tuple(Link(f"run {c.run.id}", c.subject.url) for c in failed if c.run and c.subject.url),
    )
    proof = [replace(line, source=f"child run, {line.source}") for line in typical.verdict.evidence[:2]]
    own = report.verdict.evidence[: MOST_QUOTES - len(proof)]
    longer = f"{report.verdict.summary} {summary}"
    verdict = replace(
        report.verdict,
        evidence=(*own, *proof),
        summary=longer if len(longer) <= SUMMARY_LIMIT else report.verdict.summary,
    )
    return replace(report, verdict=verdict, findings=(finding, *report.findings))
