"""`ci-triage search`: what the index finds, and when ci-search is asked."""

import re
from unicodedata import normalize
from urllib.parse import urlencode

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.formats.ci_search import parse_search_link, pattern_for, phrases_in
from bot.formats.links import first_id_at
from bot.index import search
from bot.index.matches import words_of
from testbed.ci_search import Searched
from tests.index.ci import DNS_LOG, OTHER_JOB, PASS, REPO
from tests.runs import samples as s

GADGET, GADGET_JOB = "openshift/gadget", "pull-ci-openshift-gadget-main-unit"
DNS_LINE = "error: lookup mirror.example.com on 10.0.0.2:53: no such host"
LINK = "https://search.dptools.openshift.org/?"


def totals(report):
    data = report["findings"][0]["data"]
    return data["source"], data["runs"], data["pulls"], data["jobs"]


def outside(ci, ci_search, pull, ago, text=DNS_LINE, job=GADGET_JOB, bucket="test-platform-results-public"):
    """A failed run that only ci-search has."""
    at = ci.now - ago * 3600
    path = f"{bucket}/pr-logs/pull/openshift_gadget/{pull}/{job}/{first_id_at(at)}"
    ci_search.texts.append(Searched(f"https://prow.ci.openshift.org/view/gs/{path}", "build-log", text, job, at))


def test_it_counts_runs_jobs_and_prs_and_loosens_the_search_only_when_it_must(ci, ci_search, database_url, tmp_path):
    ci.run(1, 50, DNS_LOG), ci.run(2, 5, DNS_LOG), ci.run(2, 4, DNS_LOG, OTHER_JOB), ci.run(3, 3), ci.run(4, 2, PASS)
    ci.index()

    report = ci.ask("search", "NO", "such host", "--timeline", tmp_path / "trend.png")
    data = report["findings"][0]["data"]
    assert (totals(report), data["matched"], data["at_least"]) == (("index", 3, 2, 2), "phrase", False)
    assert (data["first"], data["last"]) == pytest.approx((ci.now - 50 * 3600, ci.now - 4 * 3600), abs=2)
    assert "no such host" in report["verdict"]["evidence"][0]["text"]
    assert f"The index has {REPO} since" in report["context"][-1]
    assert sum(report["timeline"]["trend"]["rows"][0]["counts"]) == 3
    assert (tmp_path / "trend.png").read_bytes().startswith(b"\x89PNG")
    assert totals(ci.ask("search", "example.com on 10.0")) == ("index", 3, 2, 2)
    assert totals(ci.ask("search", "no such host", "--job", "e2e-gcp")) == ("index", 1, 1, 1)
    assert totals(ci.ask("search", f"no such host repo={REPO}")) == ("index", 3, 2, 2)

    same_cause = ci.ask("search", DNS_LINE.replace("10.0.0.2", "172.30.0.10"))
    assert (totals(same_cause)[1], same_cause["findings"][0]["data"]["matched"]) == (3, "cause")
    assert "same cause" in same_cause["context"][0]
    cut = ci.ask("search", "lookup mirror.exam…")
    assert (totals(cut)[1], cut["findings"][0]["data"]["matched"]) == (3, "prefix")
    assert ci_search.calls == []

    any_order = ci.ask("search", "host mirror lookup")
    assert (totals(any_order)[1], any_order["findings"][0]["data"]["matched"]) == (3, "words")
    assert "in that order" in any_order["context"][0]


def test_a_pasted_log_or_a_runs_link_stands_for_its_error(ci):
    link = ci.run(1, 5, DNS_LOG)
    ci.run(2, 4, DNS_LOG.replace("10.0.0.2", "10.9.9.9")), ci.run(3, 3)
    ci.index()

    for asked in (link, f"building the image\n{DNS_LINE}\nmake: *** [Makefile:12: all] Error 1"):
        report = ci.ask("search", asked)
        assert totals(report)[1] == 1
        assert "the same cause is in 2 runs" in " ".join(report["context"])


def test_the_words_are_never_a_pattern_or_sql(ci, ci_search, cli, database_url):
    ci.run(1, 5, DNS_LOG), ci.run(2, 4), ci.run(3, 3, "error: the café of Müller is closed\n")
    ci.index()

    for words in (
        "host OR lease",
        "hos*",
        "h.st",
        "host | lease",
        "NEAR(no host)",
        "excerpt:host",
        "h%",
        "' OR 'z'='z' --",
    ):
        assert totals(ci.ask("search", words))[1] == 0, words
    for words in (
        '"no" such (host',
        "!no & such <-> host:*",
        "^no\\such\x00_host",
        "“no such host”",
        "CAFÉ of Müller",
        "cafe\u0301 of",
    ):
        assert totals(ci.ask("search", words))[1] == 1, words
    assert [cli("search", words).status for words in (".*", "  ", "job=unit", "word " * 9000)] == [2] * 4
    assert cli("search", "host", "--repo", "a b").status == 2
    assert all(re.fullmatch(r"\(\?i\)(\w|\[\\W_\]\+)+", call.query["search"]) for call in ci_search.calls)


def test_past_the_cap_it_says_at_least_and_still_knows_the_first(ci, monkeypatch, database_url):
    monkeypatch.setattr(search, "MOST_MATCHES", 2)
    for pull in range(1, 5):
        ci.run(pull, 10 * pull, DNS_LOG)
    ci.index()

    report = ci.ask("search", "no such host")

    assert report["verdict"]["summary"].startswith("At least 2 failed runs")
    assert report["findings"][0]["data"]["at_least"]
    assert report["findings"][0]["data"]["first"] == pytest.approx(ci.now - 40 * 3600, abs=2)


def test_words_beside_the_cause_are_not_taken_for_it(ci):
    for pull in (1, 2):
        ci.run(pull, pull, s.container_log("unit", f"warning: the cache is cold\n{DNS_LINE}"))
    ci.index()

    report = ci.ask("search", "the cache is cold")

    assert totals(report)[1] == 2
    assert "not on the line that the bot takes for the cause" in report["context"][0]
    assert s.finding(report, "search-cause")["data"] == {"runs": 2, "has_the_words": False, "bug": None}


def test_nothing_found_is_no_all_clear(ci, ci_search):
    ci.follow("")
    ci_search.down = True
    blind = ci.ask("search", "no such host")
    assert blind["verdict"]["summary"].startswith("No runs could be searched")
    assert "Nothing is indexed" in blind["context"][0]
    assert [one["source"] for one in blind["unread"]] == ["ci-search"]

    ci.follow(), ci.run(1, 5), ci.index()
    ci_search.down = False
    empty = ci.ask("search", "no such host")
    assert (empty["verdict"]["category"], totals(empty)) == ("unknown", ("index", 0, 0, 0))
    assert "no all-clear" in empty["verdict"]["summary"]
    assert "ci-search found none in the last 14 days" in empty["context"][-1]
    assert "Check the name" in ci.ask("search", "lease", "--job", "e2e-azure")["next_step"]


def test_outside_the_index_ci_search_answers_and_the_reply_says_so(ci, ci_search):
    ci.run(1, 5), ci.index()
    outside(ci, ci_search, 7, 30), outside(ci, ci_search, 8, 3), outside(ci, ci_search, 9, 2, "all is well")
    outside(ci, ci_search, 10, 2, bucket="origin-ci-private"), outside(ci, ci_search, 11, 2, bucket="not-served")
    ci_search.texts.append(Searched("https://issues.example.com/browse/OCPBUGS-7", "issue", DNS_LINE))

    report = ci.ask("search", "No such host")

    assert totals(report) == ("ci-search", 2, 2, 1)
    assert report["context"][0].startswith("ci-search answered")
    assert "OCPBUGS-7" in report["context"][0]
    assert report["context"][1].startswith("The bot's own index found none")
    assert report["verdict"]["evidence"][0]["source"] == "gadget#8"
    assert totals(ci.ask("search", "no such host", "--repo", GADGET))[:2] == ("ci-search", 2)
    assert totals(ci.ask("search", "no such host", "--repo", "openshift/other"))[1] == 0


@pytest.mark.parametrize("fault", ["down", "cut"])
def test_an_outage_of_ci_search_does_not_lose_the_indexs_answer(ci, ci_search, fault):
    ci.run(1, 5, DNS_LOG), ci.index()
    ci_search.down, ci_search.deliveries = fault == "down", {"/search": "cut"}

    report = ci.ask("search", "host mirror")

    assert totals(report) == ("index", 1, 1, 1)
    assert [one["source"] for one in report["unread"]] == ["ci-search"]


def test_an_installation_without_a_ci_search_asks_none(ci, ci_search):
    ci.follow('repos = ["knative/serving"]')
    assert ci.ask("search", "no such host")["unread"] == ci_search.calls == []


def test_a_ci_search_link_is_asked_as_it_is_and_of_the_index_if_it_is_plain(ci, ci_search):
    ci.run(1, 5, DNS_LOG), ci.run(2, 30, DNS_LOG), ci.run(3, 4, DNS_LOG, OTHER_JOB), ci.index()
    outside(ci, ci_search, 7, 3)

    plain = {"search": r"mirror\.example.*no such", "maxAge": "12h0m0s", "type": "all", "name": "e2e-aws"}
    assert totals(ci.ask("analyze", LINK + urlencode(plain))) == ("index", 1, 1, 1)
    assert ci_search.calls[-1].query == {**plain, "maxAge": "12h", "context": "0", "maxMatches": "1"}

    either = ci.ask("search", LINK + urlencode({"search": "no such (host|file)", "type": "build-log"}))
    assert totals(either) == ("ci-search", 1, 1, 1)
    assert "cannot do that link's search" in either["context"][-1]
    assert "does not accept that pattern" in ci.ask("search", f"{LINK}search=%28")["unread"][0]["reason"]

    asked = len(ci_search.calls)
    strangers = ci.ask("search", "https://search.ci.example.com/?search=no+such+host")
    assert (totals(strangers)[:2], len(ci_search.calls)) == (("index", 3), asked)


@given(st.text())
def test_a_pattern_made_from_any_text_matches_that_text(text):
    assert re.search(pattern_for([words_of(text)]), normalize("NFC", text.lower()))


@given(st.text("ab .*+?\\()[]|^$", max_size=12))
def test_any_links_pattern_is_kept_and_only_plain_words_reach_the_index(pattern):
    link = parse_search_link(LINK + urlencode({"search": f"a{pattern}", "maxAge": pattern, "type": "all"}))
    assert link.patterns == (f"a{pattern}",)
    assert not set("".join(phrases_in(pattern))) & set("*+?\\()[]|^$")
