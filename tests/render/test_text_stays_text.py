import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from bot.model.evidence import Evidence, Link
from bot.model.report import Finding, Report, Retest, Subject, Verdict, fit_to_share
from bot.render import jira, markdown, slack
from bot.render.outline import detail
from testbed.slack_limits import refusal

PIECES = [
    "<!here>",
    "&",
    "```",
    "{noformat}",
    "{code}",
    "[~admin]",
    "!a.png!",
    "\\",
    "\n",
    "|",
    "😀",
    "é" * 400,
    " ",
    "-a-",
]
hostile = st.lists(st.sampled_from(PIECES), min_size=1, max_size=30).map("".join)


def report_of(text, findings=1):
    url = f"https://example.com/{text}"
    evidence = (Evidence(text, text, url),) * 3
    finding = Finding("rule", text, evidence, details=(text,) * 5, links=(Link(text, url),) * 4)
    verdict, subject = Verdict("test", text, evidence), Subject("run", text, url)
    return fit_to_share(Report(verdict, Retest("retest", text, text), (text,), (finding,) * findings, subject=subject))


@given(hostile, st.integers(1, 12))
def test_any_report_fits_slack_and_pings_nobody(text, findings):
    report = report_of(text, findings)
    messages = [slack.verdict_message(report, slack.asked_by("U1")), *slack.messages(detail(report))]

    assert len(messages) <= 1 + slack.MOST_THREAD_MESSAGES
    for message in messages:
        assert refusal(message) is None
        assert not re.search(r"<|>|&(?!amp;|lt;|gt;)", message["text"])


@given(hostile, st.integers(1, 12))
def test_any_report_fits_jira_and_opens_no_markup(text, findings):
    body = jira.report_comment(report_of(text, findings))
    parts = re.split(r"(?m)^\{noformat\}$", body)
    outside = re.sub(r"\\.", "?", "".join(parts[::2]))

    assert len(body.encode("utf-16-le")) // 2 < 30_000
    assert len(parts) % 2 == 1
    assert not any("{noformat" in inside for inside in parts[1::2])
    assert not re.search(r"\{noformat|\{code|\[~|!a\.png!|\\", re.sub(r"\|https://[^\]]*\]", "", outside))


@given(st.lists(st.sampled_from([*PIECES, "/close", "@admin", "![a](b)", "<img>", "# "]), min_size=1).map("".join))
def test_any_text_in_markdown_opens_no_markup_and_commands_nobody(text):
    body = markdown.document(detail(report_of(f"/close {text}")))
    blocks = MarkdownIt().parse(body)
    inline = [token for block in blocks for token in block.children or ()]

    assert {block.tag for block in blocks} <= {"", "p", "ul", "li", "code"}
    assert {token.tag for token in inline} <= {"", "a", "strong", "br"}
    assert not any("@admin" in token.content or token.type == "html_inline" for token in inline)
    assert all(token.attrs["href"].startswith("https://example.com/") for token in inline if token.type == "link_open")
    assert not re.search(r"(?m)^\s*/", body)


@pytest.mark.parametrize(
    ("text", "markup"),
    [
        ("[sig-apps] e2e-aws OCPBUGS-1 a_b", r"\[sig-apps\] e2e-aws OCPBUGS-1 a_b"),
        ("-gone- *x* _y_", r"\-gone\- \*x\* \_y\_"),
        ("f(x) :) a\\b &lt;", r"f\(x) \:) a&#92;b &amp;lt;"),
        ("h1. big\n# one", r"h1&#46; big \# one"),
    ],
)
def test_jira_escaping(text, markup):
    assert jira.escape(text) == markup


def test_the_terminal_shows_markup_and_control_codes_as_nothing_but_text(cli):
    line = 'error: failed to acquire lease for "[bold red]x[/]\x1b]0;title\x07\x1b[2J\u202e": resources not found'
    for options in ([], ["--json"]):
        out = cli("analyze", "-", "--offline", *options, stdin=line).out
        assert "[bold red]x[/]" in out
        assert not re.search("[\x1b\x07\u202e]", out)
