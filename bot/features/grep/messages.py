"""The replies to a search, to the check of a quote, and to where a file is."""

from collections.abc import Iterator, Sequence

import msgspec

from bot.features.grep.parsers import looks_like_an_expression
from bot.features.grep.records import (
    MOST_BYTES,
    MOST_FILES,
    MOST_SECONDS,
    FoundLine,
    GrepRequest,
    GrepResult,
    QuoteCheck,
    SearchCoverage,
)
from bot.formats.paths import label
from bot.formats.streams import MEGABYTE
from bot.messages.lookup import lookup_report
from bot.model.errors import Unread
from bot.model.evidence import Evidence, Link
from bot.model.report import Finding, Report
from bot.runs.analysis.landmarks import Landmark, LandmarkFile
from bot.runs.records import DiagnosedRun
from bot.text.wording import clip, counted, listed

MOST_FILES_NAMED = 8
MOST_LINKS = 12

_BUDGET = f"one search reads {MOST_FILES:,} files, {MOST_BYTES // MEGABYTE} MB or {MOST_SECONDS} s, whichever is least"


def grep_report(diagnosed: DiagnosedRun, request: GrepRequest, result: GrepResult) -> Report:
    coverage, total = result.coverage, sum(result.counts.values())
    quotes = tuple(map(_quote, result.lines))
    data = {
        "lines": total,
        "files": len(result.counts),
        "exact": not result.is_loose,
        "complete": coverage.is_complete,
        "matches": msgspec.to_builtins(result.lines),
    }
    return lookup_report(
        diagnosed,
        _matches(request, result, total),
        quotes,
        context=(_searched(coverage, request.within),),
        next_step=_next_search(request, result, total),
        findings=(
            Finding("grep", "More lines", quotes, data, in_headline=True),
            *_files_with_matches(result, request.most),
        ),
        unread=_unsearched(coverage),
    )


def quote_report(diagnosed: DiagnosedRun, check: QuoteCheck) -> Report:
    missing = [line for line in check.lines if line.state != "found"]
    is_sure = check.is_found or check.coverage.is_complete
    which = "That quote is" if len(missing) == len(check.lines) else counted(len(missing), "line is", "lines are")
    summary = f"{which} not in {'this run' if is_sure else 'what was searched of this run'}."
    near = tuple(_quote(line.at) for line in missing or check.lines if line.at)
    if missing and near:
        summary += f" The closest line{'s' * (len(near) > 1)}:"
    data = {"found": check.is_found, "complete": is_sure, "lines": msgspec.to_builtins(check.lines)}
    return lookup_report(
        diagnosed,
        summary if missing else "That quote is in this run.",
        near,
        context=(_searched(check.coverage, None),) if missing else (),
        findings=(Finding("quote", "More lines", near, data, in_headline=True),),
        unread=_unsearched(check.coverage) if missing else (),
    )


def files_report(diagnosed: DiagnosedRun, asked: str, kind: Landmark | None, found: Sequence[LandmarkFile]) -> Report:
    """`kind` is the well-known file that was `asked` for, if it is one."""
    name, shown = kind.title if kind else f'file with "{clip(asked, 80)}" in its path', found[:MOST_LINKS]
    if not found:
        summary = f"This run has no {name}." if asked else "This run has none of the usual files."
        return lookup_report(diagnosed, summary, context=(kind.absent,) if kind and kind.absent else ())
    summary = f"Its {name}:" if kind else f"{counted(len(found), 'file')} with that in the path:"
    data = {"files": [{"kind": one.title, "path": one.path, "size": one.size, "url": one.url} for one in shown]}
    return lookup_report(
        diagnosed,
        summary if asked else "Its main files:",
        links=tuple(Link(_described(one, with_title=not asked), one.url or "") for one in shown),
        context=(f"And {len(found) - len(shown):,} more.",) if len(found) > len(shown) else (),
        findings=(Finding("files", summary, data=data, in_headline=True),),
    )


def _described(file: LandmarkFile, with_title: bool) -> str:
    place = label(file.path) if file.url else file.path
    return f"{f'{file.title}: ' if with_title else ''}{place} ({_size(file.size)})"


def _matches(request: GrepRequest, result: GrepResult, total: int) -> str:
    words = f"/{clip(request.words, 120)}/" if request.is_regex else f'"{clip(request.words, 120)}"'
    verb = ("matches" if total < 2 else "match") if request.is_regex else ("has" if total < 2 else "have")
    if not total:
        return f"No line {verb} {words}{'' if result.coverage.is_complete else ' in what was searched'}."
    where = label(next(iter(result.counts))) if len(result.counts) == 1 else counted(len(result.counts), "file")
    if result.is_loose:
        return f"No line has {words}, but {counted(total, 'line')} of {where} {verb} all of its words."
    return f"{counted(total, 'line')} of {where} {verb} {words}."


def _searched(coverage: SearchCoverage, within: str | None) -> str:
    """`within` is empty for a search of the logs, and None for one of all text."""
    what = counted(coverage.files, "log" if within == "" else "file")
    searched = f"Searched {what}{f' with {within} in the path' if within else ''} ({_size(coverage.size)})"
    left = [f"{len(coverage.left):,} past the budget"] if coverage.left else []
    if coverage.other:
        kind = (
            ("file that is not a log", "files that are not logs")
            if within == ""
            else ("archive or picture", "archives and pictures")
        )
        left.append(counted(len(coverage.other), *kind))
    return f"{searched}, and not {' or '.join(left)}." if left else f"{searched}."


def _next_search(request: GrepRequest, result: GrepResult, total: int) -> str:
    coverage = result.coverage
    if not total and not request.is_regex and looks_like_an_expression(request.words):
        return "Put a regular expression between slashes, as in /timeout|refused/."
    if coverage.left:
        return f"To search what was left, add part of a path, as in in:{_file_name(coverage.left[0])}"
    others = [path for path in coverage.other if path.endswith((".json", ".yaml")) and "/" in path]
    if not total and others:
        example = next((path for path in others if path.endswith("/events.json")), others[0])
        return f"To search other files, add part of a path, as in in:{_file_name(example)}"
    return ""


def _files_with_matches(result: GrepResult, shown: int) -> Iterator[Finding]:
    """Only where the lines shown leave some out."""
    counts = result.counts
    if len(counts) > 1 and (len(result.lines) == shown or len(counts) > 2 + len({one.file for one in result.lines})):
        most = sorted(counts, key=lambda path: -counts[path])[:MOST_FILES_NAMED]
        named = [f"{label(path)} ({counts[path]:,})" for path in most]
        more = [f"{len(counts) - len(most):,} more"] if len(counts) > len(most) else []
        summary = f"Matches by file: {listed([*named, *more], MOST_FILES_NAMED + 1)}."
        yield Finding("grep-files", summary, data={"counts": {path: counts[path] for path in most}})


def _unsearched(coverage: SearchCoverage) -> tuple[Unread, ...]:
    unread = [Unread(f"the end of {listed([label(path) for path in coverage.cut])}", _BUDGET)] if coverage.cut else []
    if coverage.left:
        unread.append(Unread(f"{counted(len(coverage.left), 'file')}, from {label(coverage.left[0])} on", _BUDGET))
    return (*coverage.unread, *unread)


def _quote(line: FoundLine) -> Evidence:
    again = f", and {line.times - 1:,} like it" if line.times > 1 else ""
    return Evidence(line.text, f"{label(line.file)}:{line.line}{again}", line.url)


def _file_name(path: str) -> str:
    return path.rpartition("/")[2]


def _size(size: int) -> str:
    return f"{size / MEGABYTE:,.0f} MB" if size >= MEGABYTE else f"{max(1, round(size / 1000))} kB"
