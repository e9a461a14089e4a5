"""Finds and removes the prefix that most lines of a log share: a time, a line number or a label."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from bot.failures.cues import POSITION
from bot.failures.lines import CLOCK, INTERVAL_LEVEL, TIME

SAMPLE = 200
SHARE_OF_TIMES = 0.5
SHARE_OF_FIELDS = 0.7

# A time, after any columns that end in a tab, as in GitHub's `job<TAB>step<TAB>time`. A level stays with its time.
_TIME = re.compile(
    rf"\n(?:[^\t\n]{{1,150}}\t){{0,3}}? {{0,8}}(?:[IWEF]\d{{4}} {CLOCK}\]|[\[(<]?(?>{TIME})[\])>]?)"
    rf"(?!{INTERVAL_LEVEL})(?: (?:stdout|stderr) [FP]|:| [|-](?= ))?(?:[ \t]|(?=\n)|\Z)"
)
_BUILD_STEP = re.compile(r"\n#\d+ \d+\.\d+(?: |(?=\n))")
_LONE_NUMBER = re.compile(r"\n[ \t]*(\d{1,7})[ \t]*(?=\n|\Z)")
_GLUED_NUMBER = re.compile(r"\n(\d{1,7})(?=[^\d.:/-]|-[ -])")
_NUMBER_COLUMN = re.compile(r"\n *\d{1,7}(?:\t| +[|│] )")
_SEPARATOR = r"(?: {0,40}[|│])?(?:[ \t]|(?=\n)|\Z)"
_FIELD = re.compile(rf"\n *(\[[^\]\n]{{1,80}}\]:?|[\w.-]{{1,60}} [\w.-]{{1,60}}\[\d+\]:|\S{{1,80}})({_SEPARATOR})")
_RUNS = re.compile(r"\d+|[^\W\d][\w./ -]*| +|.")
_NUMBER = re.compile(r"\d+")
# Other readers need these: logfmt's keys, a linter's line and column, a level, and the tags of test names.
_MEANINGFUL = re.compile(
    r"=|^(?!\d\d:\d\d$)\d+:\d+$|[A-Z]{4}\[|^[IWEF]\d{4}$|^\[(?:sig-|bz-|Jira|Monitor|It\]|k8s)"
    r"|(?i:^\W*(?:info|warn(?:ing)?|erro?r?|fatal?|debug?|fail(?:ed)?|pass(?:ed)?|ok|pipeline)\b)"
)


def without_shared_prefix(text: str) -> str:
    """One layer of prefixes. Every line of the text, the first too, follows a line break."""
    text = _BUILD_STEP.sub("\n", text)
    sample = _sample(text)
    numbers = [int(match[1]) for line in sample if (match := _LONE_NUMBER.match(line))]
    if len(numbers) >= 0.4 * len(sample) and _counts_lines(numbers):
        return _LONE_NUMBER.sub("", text) or "\n"
    if sample and sum(bool(_TIME.match(line)) for line in sample) >= SHARE_OF_TIMES * len(sample):
        return _TIME.sub("\n", text)
    if len(sample) == 1:
        return _NUMBER_COLUMN.sub("\n", text)
    if prefix := _shared_field(sample):
        return prefix.sub("\n", text)
    numbers = [int(match[1]) for line in sample if (match := _GLUED_NUMBER.match(line))]
    if len(numbers) >= SHARE_OF_FIELDS * len(sample) and _counts_lines(numbers):
        return re.sub(r"\n\d{1,7}:?", "\n", text)
    return text


def _sample(text: str) -> list[str]:
    """Runs of neighbouring lines from all over the text."""
    lines = text.split("\n")
    step = max(20, 20 * len(lines) // SAMPLE)
    return [f"\n{line[:400]}" for at in range(0, len(lines), step) for line in lines[at : at + 20] if line.strip()]


def _counts_lines(numbers: Sequence[int]) -> bool:
    steps = [second - first for first, second in pairwise(numbers)]
    return bool(steps) and steps.count(1) >= 0.7 * len(steps)


def _shared_field(sample: Sequence[str]) -> re.Pattern[str] | None:
    """The pattern of the first field, if most lines have one of a shape, and it is a label or a rising number."""
    fields = [(_shape(match), match) for line in sample if (match := _FIELD.match(line))]
    if len(fields) < 2:
        return None
    shape, count = Counter(shape for shape, _ in fields).most_common(1)[0]
    alike = [match for own, match in fields if own == shape]
    if count < max(2, SHARE_OF_FIELDS * len(sample)):
        return None
    if 2 * sum(bool(_MEANINGFUL.search(match[1]) or POSITION.match(match[1])) for match in alike) > count:
        return None
    first = alike[0]
    is_label = bool(first[2].strip()) or (first[1].rstrip(":").endswith(("]", "|", ">")) and len(first[1]) > 2)
    return re.compile(rf"\n *{shape}") if is_label or _is_counter([match[1] for match in alike]) else None


def _is_counter(fields: Sequence[str]) -> bool:
    """Whether they are numbers that rise, with at most a short mark or unit. An IP address is not one."""
    first = fields[0]
    if not _NUMBER.search(first) or any(map(str.isalpha, first[2:-3])) or first.count(".") > 2 or len(set(fields)) < 2:
        return False
    leading = [int(number) for field in fields for number in _NUMBER.findall(field)[:1]]
    return sum(a <= b for a, b in pairwise(leading)) >= 0.9 * (len(fields) - 1)


def _shape(field: re.Match[str]) -> str:
    """A pattern for fields like this one, with any number for a number and any name for a name."""
    name = r"[^\W\d][\w./ -]{0,80}" if " " in field[1] else r"[^\W\d][\w./-]{0,80}"
    runs = (
        r" {0,8}\d{1,20}" if run[0].isdigit() else name if run[0].isalpha() or run[0] == "_" else re.escape(run.strip())
        for run in _RUNS.findall(field[1])
    )
    bar = " {0,40}[|│]" if field[2].strip() else ""
    return rf"{''.join(runs)}{bar}(?:[ \t]|(?=\n)|\Z)"
