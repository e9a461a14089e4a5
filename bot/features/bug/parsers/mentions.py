"""What a bug quotes, and the things in it that can be looked up."""

import re
from collections.abc import Iterator

from msgspec import Struct

from bot.config.prow import Prows
from bot.failures.cues import POSITION
from bot.failures.lines import read_line
from bot.failures.pasted import heading_of, is_prose
from bot.features.bug.parsers.signs import (
    LINE_START,
    LONGEST_TEXT,
    MARKUP,
    SIGNS,
    TEST_TAG,
    URL,
    jobs_named,
    sentences,
)
from bot.formats.ci_search import CiSearchQuery, parse_search_link
from bot.formats.links import JobLink, PayloadLink, RunLink, find_links, find_urls

MOST_TESTS = 3
MOST_REGRESSIONS = 5
LONGEST_TEST = 600
FEWEST_WORDS_OF_A_SENTENCE = 6

_SAID_BY_PEOPLE = {"form-line", "job-fails", "about-ci"}
_BLOCK_MARK = re.compile(r"\{(?:code|noformat|quote)(?::[^}\n]{0,100})?\}|```(?:\w{1,20}(?=\n))?", re.IGNORECASE)
_INLINE = re.compile(r"`([^`\n]{20,})`|\{\{([^\n]{20,}?)\}\}")
_ESCAPE = re.compile(r"\\([\[\]{}|*_+^~!?#()-])")
_REGRESSION_IDS = re.compile(
    r"(?i)\bregression(?: ids?\W{1,12}| #?)(\d{3,9}(?:(?:, ?| and |\W{1,4})\d{3,9}){0,9})\b(?![.%-]\d|%)"
)
_KEY = re.compile(r"\b[A-Z][A-Z0-9]{1,19}-[0-9]{1,9}\b")
_TEST_LABEL = re.compile(r"(?i)(?:(?:regressed|affected|failing|failed) )?tests?(?: names?)?[\s*_]*(?::[\s*_]*|$)")
# What Spyglass and test runners print after a name.
_AFTER_NAME = re.compile(r"(?:\s*(?:expand_less|expand_more|open_in_new|\(?(?:\d+[hm])*[\d.]+m?s\)?$))+\s*$")


class BugMentions(Struct, frozen=True):
    """`output` is what the author quotes from tools, and `prose` what they wrote, without the form's own lines.

    `says_job_fails`: the subject is a failing job, whatever it fails for. `is_background`: the author says that
    the runs are not the subject. `histories` are the jobs whose page is linked, and `jobs` those and any that are
    named. `payloads` are linked, since a bare tag is the version in use.
    """

    text: str
    output: str = ""
    prose: str = ""
    says_job_fails: bool = False
    is_background: bool = False
    tests: tuple[str, ...] = ()
    regressions: tuple[int, ...] = ()
    runs: tuple[RunLink, ...] = ()
    histories: tuple[JobLink, ...] = ()
    jobs: tuple[JobLink, ...] = ()
    payloads: tuple[PayloadLink, ...] = ()
    bugs: tuple[str, ...] = ()
    search: CiSearchQuery | None = None

    @property
    def title(self) -> str:
        return _title(self.text)

    @property
    def is_described(self) -> bool:
        """Whether the author wrote a sentence besides the title."""
        return any(_is_sentence(sentence) and sentence not in self.title for sentence in self.prose.splitlines())


def read_mentions(text: str, prows: Prows) -> BugMentions:
    text = text[:LONGEST_TEXT]
    links, lines = find_links(text), list(_lines(text))
    histories = [link for link in links if isinstance(link, JobLink)]
    named = [JobLink(job) for job in jobs_named(text, prows) if all(link.job != job for link in histories)]
    prose = list(sentences("\n".join(line for line, is_output in lines if not is_output)))
    numbers = (int(number) for found in _REGRESSION_IDS.findall(text) for number in re.findall(r"\d+", found))
    signs = {name for sentence in prose for name in SIGNS.names(sentence)}
    return BugMentions(
        text,
        output="\n".join(line for line, is_output in lines if is_output),
        prose="\n".join(prose),
        says_job_fails="job-fails" in signs and signs.isdisjoint({"background", "kubernetes-job"}),
        is_background="background" in signs,
        tests=tuple(dict.fromkeys(_tests(text)))[:MOST_TESTS],
        regressions=tuple(dict.fromkeys(numbers))[:MOST_REGRESSIONS],
        runs=tuple({link.id: link for link in links if isinstance(link, RunLink)}.values()),
        histories=tuple(histories),
        jobs=(*histories, *named),
        payloads=tuple(link for link in links if isinstance(link, PayloadLink) and link.tag),
        search=next(filter(None, map(parse_search_link, find_urls(text))), None),
        bugs=tuple(_KEY.findall(text)),
    )


def _lines(text: str) -> Iterator[tuple[str, bool]]:
    """Each line, and whether a tool wrote it. Jira's form puts every answer in a block, so that proves little."""
    for index, part in enumerate(_BLOCK_MARK.split(text)):
        for line in filter(str.strip, part.splitlines()):
            inline = [a or b for a, b in _INLINE.findall(line[:4000])] if index % 2 == 0 else []
            yield line, not inline and _is_output(line, in_block=index % 2 == 1)
            yield from ((quoted, True) for quoted in inline if not is_prose(quoted))


def _is_output(line: str, in_block: bool) -> bool:
    read = read_line(line)
    if read.level or read.has_prefix or POSITION.match(read.text):
        return True
    words = LINE_START.sub("", URL.sub("", line)).strip()
    is_remark = SIGNS.names(words) & _SAID_BY_PEOPLE and not (in_block and _has_tools_form(words))
    if not words or heading_of(line) or is_remark or find_links(line):
        return False
    if _is_sentence(words) and words[0].isupper() and words.endswith((".", "!", ":")) and not _has_tools_form(words):
        return False
    return not is_prose(line) or (in_block and "conversation" not in read.roles)


def _title(text: str) -> str:
    return URL.sub("", text.partition("\n")[0][:LONGEST_TEST])


def _is_sentence(text: str) -> bool:
    return len(text.split()) >= FEWEST_WORDS_OF_A_SENTENCE


def _has_tools_form(sentence: str) -> bool:
    """A tool's sentence comes after a label, as in `QuotaExceeded: The limit was reached.`"""
    return bool(
        re.match(r"(?:\S+ ){0,2}\S+: \S|(?:Failed|Unable|Could not|Cannot|Error)\b|Cluster operator ", sentence)
    )


def _tests(text: str) -> Iterator[str]:
    """Names with a tag such as `[sig-apps]`, and whatever stands under a label such as "Test name".

    A test that a sentence only mentions is left out, unless that line or the bug's title says that something fails.
    """
    is_labelled, title = False, _title(text)
    for row in _ESCAPE.sub(r"\1", URL.sub("", _BLOCK_MARK.sub("\n", text))).splitlines():
        row = LINE_START.sub("", row[: 2 * LONGEST_TEST]).strip()
        if label := _TEST_LABEL.match(row):
            row, is_labelled = row[label.end() :], True
        if not row:
            continue
        if name := _tagged_name(row) or (MARKUP.sub("", row).strip("\"'`*") if is_labelled else ""):
            around, name = row.replace(name, ""), " ".join(_AFTER_NAME.sub("", name).split())
            is_aside = _is_sentence(around) and not SIGNS.has("fails", f"{title} {around}")
            if len(re.sub(r"\[[^\]]*\]", "", name).split()) > 1 and len(name) <= LONGEST_TEST and not is_aside:
                yield name
        is_labelled = False


def _tagged_name(row: str) -> str:
    """It ends at the mark that closes it. In a sentence with none, it ends at its last tag."""
    if not (tag := TEST_TAG.search(row)):
        return ""
    before, name = row[: tag.start()], row[tag.start() :]
    for opening, closing in (('"', '"'), ("`", "`"), ("{{", "}}"), ("'", "'"), ("*", "*"), ("_", "_")):
        if before.endswith(opening) and closing in name:
            return name.rpartition(closing)[0]
    last = re.search(r"\w[^\[\]]*\s(?:\[[^\[\]]+\] ?)+(?=[^\[\]]*$)", name)
    ends_in_routing_tag = last and re.search(r"\[(?:Suite|Serial|Conformance|apigroup|Skipped)", last[0])
    return name[: last.end()].strip() if last and ends_in_routing_tag else name
