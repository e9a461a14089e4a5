"""The built-in data files, and a team's own signatures."""

from pathlib import Path

import pytest

from bot.runs.analysis.signatures import builtin_signatures
from tests.runs import samples as s
from tests.runs.samples import failed_with, quotes, steps_log

# A step whose name the signature's `step` pattern accepts.
STEPS = {"": "deploy", "^$": "", "^(?:src|bin|test-bin|rpms)$": "bin"}


def run_showing(signature, place):
    if place == "job":
        return s.records("error", description=signature.example)
    if place == "test":
        return s.failed_tests({signature.example: "it went wrong"})
    step = STEPS.get(signature.step, signature.step.partition("|")[0])
    if place == "failure":
        junit = {f"artifacts/e2e-aws/{step}/junit.xml": s.suite(s.case("a test", signature.example))}
        return failed_with(steps_log(("test", step, "bye"))) | junit
    return failed_with(steps_log(("test", step, signature.example)) if step else s.summary(signature.example))


@pytest.mark.parametrize(
    ("signature", "place"),
    [pytest.param(one, place, id=f"{one.name} in {place}") for one in builtin_signatures() for place in one.where],
)
def test_every_example_is_recognised_wherever_its_signature_looks(triage, configure, signature, place):
    report = triage(run_showing(signature, place))
    verdict = report["verdict"]
    configure("builtin_signatures = false")
    general = triage(run_showing(signature, place), s.pull_path(hours=1))
    assert verdict["summary"] != general["verdict"]["summary"]
    # What an entry leaves unset is the general method's.
    assert verdict["category"] == (signature.category or general["verdict"]["category"])
    assert report["retest"]["advice"] == (signature.advice or general["retest"]["advice"])
    assert max(signature.explanation.replace("}", "{").split("{")[::2], key=len) in verdict["summary"]


def test_names_are_unique():
    names = [signature.name for signature in builtin_signatures()]
    assert len(names) == len(set(names))


@pytest.mark.parametrize(
    "noise",
    [
        "level=warning msg=Throttling: Rate exceeded",
        "Warning: job has reached BackoffLimitExceeded",
        "failed to acquire lease openshift-dns/operator-lock",
        "failed to renew lease dns/lock: context canceled",
    ],
)
def test_words_that_healthy_runs_print_do_not_take_the_blame(triage, noise):
    output = f"{noise}\n" + "".join(f"applied {name}\n" for name in "abcdef") + "error: the chart is invalid"
    assert triage(failed_with(steps_log(("test", "deploy", output))))["verdict"]["summary"].startswith(
        "the chart is invalid"
    )


def test_a_go_tests_own_words_are_not_a_compile_error(triage):
    junit = s.suite(s.case("TestPool", "pool_test.go:12: not enough nodes came up"))
    assert triage(s.failed_tests({}) | {s.E2E_JUNIT: junit})["verdict"]["category"] == "test"


def test_a_lease_type_with_no_accounts_is_told_from_a_full_pool(triage):
    capacity = s.info("error: Failed to acquire resource, current capacity: 0 free, 0 leased", "ERRO")
    report = triage(failed_with(f"{capacity}\n{s.LEASE_LOG}"))
    assert (report["verdict"]["category"], report["retest"]["advice"]) == ("config", "wait")


def test_a_node_going_down_leads_a_crowd_of_unrelated_errors(triage):
    failures = {f"[sig-apps] {letter}": f"the {letter * 4} broke" for letter in "abcdefghij"}
    node = "[Monitor:node][sig-node] node-lifecycle detects unexpected not ready node"
    report = triage(s.failed_tests(failures | {node: "worker-a went away"}))
    assert report["verdict"]["summary"].startswith("A node went down")
    assert report["failed_tests"][0] == node


OWN = """[[signatures]]
name = "lab-closed"
pattern = 'lab (?P<lab>\\w+) is shut'
category = "infrastructure"
advice = "wait"
explanation = "Lab {lab} is closed for maintenance."
example = "lab b is shut"
"""


def test_a_teams_signature_wins_and_may_match_a_line_that_is_no_error(configure, triage):
    configure(OWN)
    output = "note: lab north is shut\n" + "".join(f"try {n}\n" for n in range(60)) + "error: VcpuLimitExceeded"
    report = triage(failed_with(steps_log(("pre", "deploy", output))))
    assert report["verdict"]["summary"].startswith("Lab north is closed for maintenance.")
    assert quotes(report)[0] == "note: lab north is shut"


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("is shut'", "is (shut'", "not a regular expression"),
        ('"lab b is shut"', '"lab b is open"', "does not match its example"),
        ("is shut'", "is shut|'", "matches every line"),
        ("is shut'", "(\\w+ ?)+shut'", "can hang"),
        ("is shut'", "is shut!{4000000000}'", "no line is long enough"),
        ("{lab}", "{room}", "no such named group"),
        ("name =", "where = []\nname =", "looks nowhere"),
        ('"infrastructure"', '"infra"', "'infra' is not allowed; use one of aborted, build"),
        ("advice =", "advise =", '"advise" is not a setting; write "advice"'),
        ('example = "lab b is shut"', "", '"example" is missing; add it'),
        ("name =", 'noisy = "yes"\nname =', "write it as true or false"),
        ("name =", 'expires = "soon"\nname =', "a date, such as"),
        ("name =", 'bug = "the lab one"\nname =', "write it like OCPBUGS-12345"),
    ],
)
def test_a_wrong_signature_is_refused_with_the_reason(configure, cli, old, new, said):
    configure(OWN.replace(old, new))
    outcome = cli("analyze", "-", "--offline", stdin="error: x")
    assert outcome.status == 2
    assert said in outcome.err
    assert "config.toml is wrong: in signatures[0]" in outcome.err
    assert '("lab-closed")' in outcome.err


@pytest.mark.parametrize(
    ("toml", "said"),
    [
        ("signature = 1", 'in the top level, "signature" is not a setting; write "signatures"'),
        ('[jira]\nprojects = "OCPBUGS"', "in jira.projects, that value does not fit; write it as a list in brackets"),
        ("[jira]\nfollow_days = 0", "in jira.follow_days, that value does not fit; write it as a whole number >= 1"),
        ("[jira.fields]\ncontributors = 5", "write it as text in quotes"),
        ('[[signatures]]\npattern = "\\w+"', "put a pattern in 'single quotes'"),
    ],
)
def test_any_config_error_names_the_file_the_entry_and_the_remedy(configure, cli, toml, said):
    configure(toml)
    outcome = cli("analyze", "-", "--offline", stdin="error: x")
    assert outcome.status == 2
    assert "config.toml" in outcome.err
    assert said in outcome.err


def own(pattern, example, more=""):
    return f"[[signatures]]\nname = 'own'\npattern = '{pattern}'\nexplanation = 'Ours.'\nexample = '{example}'\n{more}"


@pytest.mark.parametrize(("pattern", "is_wide"), [("(?i)error", True), ("fail", True), ("error: disk", False)])
def test_a_wide_pattern_gets_a_warning_and_still_works(configure, analyze, caplog, pattern, is_wide):
    configure(own(pattern, "error: disk failed"))
    assert analyze("-", "--offline", stdin="error: disk failed")["verdict"]["rule"] == "own"
    assert ('signatures[0] ("own")' in caplog.text and "so wide" in caplog.text) == is_wide


@pytest.mark.parametrize("pattern", [r"(\w+\s*:?)+ failed$", r"(?:\w|\w\w|\s|:)+ failed$"])
def test_a_pattern_that_backtracks_without_end_loses_only_the_lines_it_is_stuck_on(configure, triage, caplog, pattern):
    configure(own(pattern, "sync failed", "step = 'deploy'"))
    output = f"sync failed\nerror: {'a' * 1900} failed!"
    assert triage(failed_with(steps_log(("pre", "deploy", output))))["verdict"]["rule"] == "own"
    assert "too slow" in caplog.text


def test_a_log_full_of_such_lines_still_gets_its_verdict(configure, triage):
    configure(own(r"(\w+\s*:?)+ broke$", "sync broke"))
    output = f"{'a' * 200} broke!\n" * 3000 + "error: the chart is invalid"
    verdict = triage(failed_with(steps_log(("pre", "deploy", output))))["verdict"]
    assert verdict["summary"].startswith("the chart is invalid")


def test_lookarounds_and_backreferences_work(configure, analyze):
    configure(own(r"(?<=lab )(\w+) waits for \1(?! again)", "lab b waits for b"))
    rules = [
        analyze("-", "--offline", stdin=f"error: lab {text}")["verdict"]["rule"]
        for text in ("é waits for é", "b waits for c", "b waits for b again")
    ]
    assert rules == ["own", "", ""]


@pytest.mark.parametrize(("expires", "rule"), [("2999-01-01", "lab-closed"), ("'2020-01-01'", "")])
def test_an_expired_signature_is_ignored_with_a_warning(configure, analyze, caplog, expires, rule):
    configure(f"{OWN}expires = {expires}")
    assert analyze("-", "--offline", stdin="error: lab b is shut")["verdict"]["rule"] == rule
    assert ("expired on 2020-01-01" in caplog.text) == (not rule)


def test_a_signatures_bug_is_named_without_a_database(configure, analyze):
    configure(f'{OWN}bug = "LAB-7"')
    assert analyze("-", "--offline", stdin="error: lab b is shut")["context"] == ["Known issue LAB-7."]


def test_the_example_in_the_manual_works(configure, analyze):
    manual = (Path(__file__).parents[2] / "docs/signatures.md").read_text()
    configure(manual.partition("```toml\n")[2].partition("```")[0])
    report = analyze("-", "--offline", stdin="reserve: lab north is closed for maintenance")
    assert report["verdict"]["summary"] == "Lab north is closed, so the job got no hardware."
