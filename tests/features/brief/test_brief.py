import re

import pytest

from bot.features.brief.analysis import rerun_commands
from testbed.slack_requests import CHANNEL
from tests.features.digging import ERROR, MUST_GATHER, STACK, TEST, Thread, busy_run, in_folder
from tests.runs import samples as s

GO_TEST = """--- FAIL: TestSync (0.00s)
    --- FAIL: TestSync/no_routes_(yet) (0.00s)
        sync_test.go:88: got 2 routes, want 0
FAIL
FAIL\tgithub.com/openshift/widget/pkg/router\t0.1s
"""


@pytest.fixture
def link(gcs, github):
    github.add_pull("openshift/widget", 7, patches={"test/e2e/routes.go": "@@ -10 +10 @@\n+dial()"})
    gcs.put_run(s.pull_path(3, -1), s.failed_tests({TEST: ERROR}, number=3))
    source = s.info("Resolved source https://github.com/openshift/widget to main@b0b0b0b0, merging: #7 a1a1a1a1 @a")
    files = busy_run()
    return gcs.put_run(s.pull_path(), files | {"build-log.txt": f"{source}\n{files['build-log.txt']}"})


def sections(text):
    _, *parts = re.split(r"^#+ (.*)\n", text, flags=re.MULTILINE)
    return dict(zip(parts[::2], parts[1::2], strict=True))


def attached(slack):
    return [upload["data"].decode() for upload in slack.uploads.values() if upload["name"].endswith(".md")]


def test_a_runs_brief_stands_on_its_own(cli, link):
    brief = sections(cli("brief", link).out)

    assert "connection refused" in next(iter(brief))
    assert STACK in brief["Failure text"]
    assert (
        f"https://github.com/openshift/widget/blob/{s.SHA}/test/e2e/routes.go#L10"
        in brief["Source lines that it names"]
    )
    assert """openshift-tests run-test '[sig-apps] a widget'"'"'s routes""" in brief["Run it again"]
    assert all(part in brief["What was tested"] for part in (s.SHA, "/widget/pull/7", "main at [`b0b0b0b0`]"))
    assert f"/{MUST_GATHER})" in brief["Files"]
    assert s.pull_path(3, -1) in brief["Who else has it"]
    assert "this PR" in brief["Suspects"]


def test_a_crash_is_whole_however_much_follows_it(cli, tmp_path):
    output = f"panic: assignment to entry in nil map\n\ngoroutine 1 [running]:\n{STACK}\n" + "cleaning up\n" * 100
    run = in_folder(tmp_path, s.failed_with(s.container_log("unit", output)))

    brief = cli("brief", run, "--offline").out
    assert brief.count("routes.go:") >= 39
    assert "panic: assignment" in sections(brief)["End of the output of unit"]


@pytest.mark.parametrize(
    "text",
    [
        GO_TEST,
        s.suite(
            s.case(
                "TestSync/no_routes_(yet)", "sync_test.go:88: got 2", classname="github.com/openshift/widget/pkg/router"
            )
        ),
    ],
)
def test_a_paste_or_a_junit_file(cli, text):
    brief = sections(cli("brief", "-", "--offline", stdin=text).out)

    assert (
        r"go test github.com/openshift/widget/pkg/router -run '^TestSync$/^no_routes_\(yet\)$'" in brief["Run it again"]
    )
    assert "sync_test.go:88" in brief["Source lines that it names"]


def test_a_log_cannot_break_out_of_its_block(cli):
    log = "error: denied ``````\n# Heading @everyone\n/close\npassword=hunter2hunter2\nerror: no such file or directory"
    brief = cli("brief", "-", "--offline", stdin=log).out

    assert "\n```````\nerror: denied" in brief
    assert "\n/close" not in brief
    assert "hunter2" not in brief


@pytest.mark.parametrize(
    ("test", "output", "commands"),
    [
        ("tests/test_a.py::test_b[x y]", "", ["pytest 'tests/test_a.py::test_b[x y]'"]),
        ("//pkg/a:go_default_test", "", ["bazel test //pkg/a:go_default_test"]),
        ("[It] VM [x] boots [slow]", "Ran 3 of 9 Specs", [r"ginkgo '--focus=VM \[x\] boots' ./..."]),
        ("", "make: *** [Makefile:12: verify-deps] Error 1", ["make verify-deps"]),
        ("[Monitor:etcd][sig-etcd] leaders stay", "[FAILED] openshift-tests", []),
        ("a test of no known runner", "", []),
    ],
)
def test_a_command_is_given_only_where_the_run_shows_it(test, output, commands):
    assert list(rerun_commands([test] if test else [], output)) == commands


def test_in_slack_it_is_a_file_in_the_verdicts_thread(bot, slack, link):
    thread = Thread(bot, slack, f"brief {link}")
    assert "connection refused" in thread.root["text"]
    assert thread.posts[-1]["files"][0]["name"].startswith("brief-e2e-aws-on-widget-7-")

    thread.say("write this up for my agent")
    assert [STACK in text for text in attached(slack)] == [True, True]


def test_of_a_pull_request_and_of_a_paste(bot, slack, github, link):
    github.threads["openshift/widget", 7].status("ci/prow/e2e-aws", "failure", link)
    Thread(bot, slack, "widget#7").say("brief")
    Thread(bot, slack, GO_TEST).say("brief")

    of_pull, of_paste = attached(slack)
    assert "## Run: e2e-aws on widget" in of_pull
    assert STACK in of_pull
    assert "go test github.com/openshift/widget/pkg/router" in of_paste


def test_where_it_cannot_be_attached_the_asker_is_told(bot, slack, link):
    slack.errors["files.getUploadURLExternal"] = "missing_scope"
    assert "could not be attached" in Thread(bot, slack, link).say("brief")

    slack.closed[CHANNEL] = "not_in_channel"
    bot.ask(f"brief {link}")
    assert "only where it can post" in [*slack.responses.values()][-1][-1]["text"]
