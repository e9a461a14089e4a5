"""A team's patterns mean what they do to Python's `re`, and cannot hold up an analysis."""

import random
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from bot.config import patterns
from bot.config.patterns import first_match, matches

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")
STUCK = "a" * 200 + "! failed!"


@pytest.mark.parametrize(
    ("pattern", "line", "other"),
    [
        ("GET /pods/{id} failed", "GET /pods/{id} failed", "GET /pods/7 failed"),
        (r"\${d} is unset", "${d} is unset", "$ is unset"),
        ("Status{error: gone}", "Status{error: gone}", "Status"),
        ("(?:timeout){e<=1}", "timeout{e<=1}", "timeoat"),
        ("listen [[:]+]:80", "listen [::]:80", "listen :80"),
        ("tag [[:alpha:]]", "tag a]", "tag z"),
        (r"code \d{3}\N{EM DASH}x{,2}$", "code 503—xx", "code 50—"),
    ],
)
def test_a_signature_with_braces_or_brackets_keeps_its_meaning(configure, analyze, pattern, line, other):
    configure(f"[[signatures]]\nname = 'own'\npattern = '{pattern}'\nexplanation = 'Ours.'\nexample = '{line}'")
    rules = [analyze("-", "--offline", stdin=f"error: {text}")["verdict"]["rule"] for text in (line, other)]
    assert rules == ["own", ""]


def test_random_patterns_match_what_they_do_in_re():
    signs = [*"ade12,:<=+*?|.^$[]{}() -", "[:", ":]", "{e}", "{1,2}", r"\{", r"\[", "\\\\", r"\w", r"\b", "(?:", "(?="]
    rng, found = random.Random(1), 0
    for _ in range(4000):
        pattern = "".join(rng.choices(signs, k=rng.randint(1, 7)))
        lines = [pattern, *("".join(rng.choices("ade12,:[]{} \\", k=6)) for _ in range(4))]
        with suppress(re.error):
            expected = [(m.string, m.span()) for m in map(re.compile(pattern).search, lines) if m]
            assert [(m.string, m.span()) for m in matches(pattern, lines)] == expected, pattern
            found += len(expected)
    assert found > 1000


def test_a_slow_line_is_skipped_in_any_thread(caplog):
    with ThreadPoolExecutor() as pool:
        found = pool.submit(first_match, r"(?:\w|\w\w)+ failed$", [STUCK, "sync failed"]).result()
    assert found.string == "sync failed"
    assert "too slow" in caplog.text


def test_a_pattern_that_keeps_losing_time_rests_until_its_minute_is_over(monkeypatch, caplog):
    pattern = r"(?:\w\w|\w)+ failed$"
    for name, seconds in {"LINE_SECONDS": 0.01, "SEARCH_SECONDS": 0.05, "MOST_LOST_SECONDS": 0.04}.items():
        monkeypatch.setattr(patterns, name, seconds)
    assert not first_match(pattern, [*[STUCK] * 50, "sync failed"])
    assert not first_match(pattern, ["sync failed"])
    assert caplog.text.count("too slow") == 1

    monkeypatch.setattr(patterns, "MINUTE", 0)
    assert first_match(pattern, ["sync failed"])
