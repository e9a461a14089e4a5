import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.features.pull.answer import triage_pull, triage_retest
from bot.features.pull.parsers.prow_commands import RERUNS, commands_in
from bot.features.pull.retest_check import check_retest
from bot.features.run.answer import triage_run
from bot.formats.links import parse_link
from bot.formats.rerun_commands import is_rerun
from bot.model.report import Report, fit_to_share
from bot.model.run import Pull, RetestOffer
from bot.render.outline import detail, headline
from bot.runs.locate import locate_run

HOSTILE = ["x\n/lgtm", "x\r\n/close", "x\r/hold", "x\u2028/approve", "x\n   /jira refresh", "/hold x", "all", "x -->"]


def run_answer(link, sources):
    return list(triage_run(locate_run(link, sources), sources))[-1]


def test_a_run_and_a_pr_offer_their_command_and_runs(pull, fail, triage, make_sources):
    first, second = parse_link(fail("e2e-aws")), parse_link(fail("e2e-gcp"))
    fail("extra", required=False)
    head = Pull("acme", "widgets", 7, pull.sha)
    stored = msgspec.json.decode(msgspec.json.encode(fit_to_share(triage())), type=Report)
    assert stored.offer == RetestOffer(head, "/retest-required", (first.id, second.id))
    assert run_answer(first, make_sources()).offer == RetestOffer(head, "/test e2e-aws", (first.id,))


@pytest.mark.parametrize("advice", ["fix", "wait", "override"])
def test_other_advice_offers_no_button(fail, triage, make_sources, advice):
    link = parse_link(fail("e2e", advice))
    assert triage().offer is None
    assert run_answer(link, make_sources()).offer is None


@pytest.mark.parametrize(
    ("change", "why"),
    [
        (lambda pull, fail: None, None),
        (lambda pull, fail: fail("extra", "fix", required=False), None),
        (lambda pull, fail: fail("extra", "fix", required=False, listed=False), None),
        (lambda pull, fail: setattr(pull, "merged", True), "has merged"),
        (lambda pull, fail: setattr(pull, "state", "closed"), "been closed"),
        (lambda pull, fail: setattr(pull, "sha", "c3" * 20), "newer commit"),
        (lambda pull, fail: setattr(pull, "mergeable", False), "merge conflict"),
        (lambda pull, fail: pull.status("ci/prow/a", "pending"), "1 of those 2 jobs has been rerun"),
        (lambda pull, fail: fail("a"), "1 of those 2 jobs has been rerun"),
        (lambda pull, fail: fail("unit", "fix"), "unit has failed since"),
        (lambda pull, fail: fail("unit", "fix", listed=False), "unit has failed since"),
    ],
)
def test_a_click_checks_the_pr_as_it_is_now(pull, fail, make_sources, change, why):
    fail("a")
    fail("b")
    sources = make_sources()
    *_, report = triage_pull(parse_link(pull.url), sources)
    change(pull, fail)
    refusal = check_retest(*msgspec.structs.astuple(report.offer), sources)
    assert why in refusal if why else refusal is None


@pytest.mark.parametrize("name", HOSTILE)
@pytest.mark.parametrize("advice", ["retest", "override"])
def test_hostile_names_reach_no_command_and_start_no_line(pull, fail, triage, name, advice):
    pull.title, pull.labels = name, ["do-not-merge/hold"]
    pull.comment("stranger", f"/hold because {name}")
    pull.tide(f"Not mergeable. Needs {name} label.")
    fail("plain", advice)
    fail("other", "wait")
    fail(name, advice, context=name)
    pull.check_run(f"{name} ", "failure")
    for report in (triage(), triage(triage_retest)):
        for offered in (report.retest.command, *(suggestion.action for suggestion in report.suggestions)):
            (command,) = commands_in(offered)
            assert offered.isprintable()
            assert command.name in ("test", "override", "hold-cancel")
            # A run whose own command is unusable gets the one that its job's name implies.
            assert command.name != "test" or set(command.test_names) <= {"plain", "job-2"}
        for line in (line for paragraph in (headline(report), *detail(report)) for line in paragraph):
            marker = {"text": "", "bullet": "- ", "quote": "> "}[line.kind]
            assert not commands_in(marker + "".join(span.text for span in line.spans))


@pytest.mark.usefixtures("token")
@pytest.mark.parametrize("marker", HOSTILE)
def test_a_hostile_marker_fires_nothing_more(pull, make_sources, marker):
    make_sources().github.post_command("acme", "widgets", 7, "/retest", marker)
    body = pull.comments[0]["body"]
    assert [command.name for command in commands_in(body)] == ["retest"]
    assert (body.count("\n"), body.count("-->")) == (2, 1)


@given(st.sampled_from(["/test ", "/retest"]), st.lists(st.sampled_from([*HOSTILE, "e2e", " ", ",", "\n"]), max_size=3))
def test_whatever_may_be_posted_is_exactly_one_rerun(verb, rest):
    text = verb + "".join(rest)
    fired = commands_in(text)
    assert not is_rerun(text) or (len(fired) == 1 and fired[0].name in RERUNS and "all" not in fired[0].test_names)


@pytest.mark.parametrize(("command", "with_run"), [("/lgtm", True), ("/test all", True), ("/test a", False)])
def test_only_a_rerun_of_known_runs_passes_the_check(pull, fail, make_sources, command, with_run):
    run = parse_link(fail("a"))
    refusal = check_retest(Pull("acme", "widgets", 7, pull.sha), command, [run.id] * with_run, make_sources())
    assert refusal == "That is not a rerun that the bot offered."


@pytest.mark.parametrize(("optional", "refused"), [("retest", True), ("fix", False)])
def test_a_later_optional_failure_stops_only_a_blanket_retest(fail, triage, make_sources, optional, refused):
    fail("a")
    fail("b", optional, required=False)
    offer = triage(triage_retest).offer
    fail("late", "fix", required=False)
    refusal = check_retest(offer.pull, offer.command, offer.run_ids, make_sources())
    assert (offer.command, bool(refusal)) == ("/retest" if refused else "/test a", refused)


def test_no_button_stands_for_a_job_without_a_run(pull, fail, triage):
    fail("a")
    fail("b")
    pull.status("ci/prow/b", "error", None, "Pod scheduling timeout.")
    report = triage()
    assert (report.retest.command, report.offer) == ("/retest-required", None)


def test_no_button_stands_beside_another_next_step(pull, fail, triage):
    fail("a")
    pull.labels.append("needs-ok-to-test")
    report = triage()
    assert (report.retest.command, report.offer) == (None, None)
