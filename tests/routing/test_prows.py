"""One bot and several Prows: which one a link or a name picks, and what the config changes."""

import json
import time
from urllib.parse import parse_qs, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.config.prow import BUILT_IN, PUBLIC_BUCKET
from bot.formats.links import IN_S3, PRIVATE, DeadLink, PullLink, first_id_at, parse_link
from bot.routing.targets import find_target
from handlers.demo.standins.slack_requests import CHANNEL, mention
from handlers.demo.transcript import outline_of, words_of

ID = first_id_at(time.time() - 3600)
TEST = "[sig-compute] starts a machine"
FAILED = {
    "finished.json": '{"passed": false, "result": "FAILURE"}',
    "build-log.txt": "make: *** [Makefile:7: functest] Error 1",
    "artifacts/junit.xml": (
        f'<testsuite name="s"><testcase name="{TEST}"><failure>error: disk image is corrupt</failure></testcase>'
        "</testsuite>"
    ),
}
KUBEVIRT = f"pr-logs/pull/kubevirt_kubevirt/12/pull-kubevirt-e2e/{ID}"
ACME = '[[prows]]\nname = "acme"\ndeck_url = "https://prow.acme.example/"\nbuckets = ["acme-ci"]\n'


def buckets_asked(gcs):
    return {call.path.split("/")[4] for call in gcs.calls}


def test_one_bot_triages_runs_of_two_prows(bot, slack, gcs, sippy, outage_link):
    bot.ask(gcs.put_run(KUBEVIRT, FAILED, "kubevirt-prow"))
    of_kubevirt, asked_of_sippy = json.dumps(slack.messages), list(sippy.calls)
    bot.ask(outage_link)

    assert "disk image is corrupt" in of_kubevirt
    assert f"https://prow.ci.kubevirt.io/view/gs/kubevirt-prow/{KUBEVIRT}" in of_kubevirt
    assert f"https://gcsweb.ci.kubevirt.io/gcs/kubevirt-prow/{KUBEVIRT}/artifacts/junit.xml" in of_kubevirt
    assert "openshift" not in of_kubevirt.lower()
    assert outage_link in json.dumps(slack.messages)
    assert (asked_of_sippy, bool(sippy.calls)) == ([], True)


@pytest.mark.parametrize(
    ("bucket", "folder", "pull"),
    [
        (PUBLIC_BUCKET, "12", "openshift/origin"),
        (PUBLIC_BUCKET, "kubevirt_ssp-operator/12", "kubevirt/ssp-operator"),
        ("kubernetes-ci-logs", "12", "kubernetes/kubernetes"),
        ("kubernetes-ci-logs", "test-infra/12", "kubernetes/test-infra"),
        ("kubernetes-ci-logs", "kubernetes-sigs_kind/12", "kubernetes-sigs/kind"),
        ("knative-prow", "knative_my_repo/12", "knative/my_repo"),
        ("kubevirt-prow", "12", None),
    ],
)
def test_a_path_names_its_pr_by_the_layout_of_its_prow(gcs, analyze, bucket, folder, pull):
    run = analyze(gcs.put_run(f"pr-logs/pull/{folder}/e2e/{ID}", FAILED, bucket))["run"]

    assert (run["type"], run["pull"] and "{org}/{repo}".format(**run["pull"])) == ("presubmit", pull)


@pytest.mark.parametrize("above", ["kubernetes-ci-logs/pr-logs/pull/12/e2e", "pr-logs/pull/12/pull-kubernetes-unit"])
def test_a_copy_on_disk_is_placed_by_its_bucket_or_its_job(tmp_path, analyze, above):
    (folder := tmp_path / above / ID).mkdir(parents=True)
    for name in ("finished.json", "build-log.txt"):
        (folder / name).write_text(FAILED[name])

    assert analyze(folder, "--offline")["run"]["pull"]["org"] == "kubernetes"


@pytest.mark.parametrize("prow", BUILT_IN.prows, ids=lambda prow: prow.name)
def test_a_jobs_name_picks_its_prow(gcs, analyze, prow):
    job, bucket = prow.example_job, prow.default_bucket
    link = gcs.put_run(f"logs/{job}/{ID}", FAILED, bucket)

    report = analyze(job)

    assert report["subject"]["url"] == f"{prow.deck_url}/job-history/gs/{bucket}/logs/{job}"
    assert link in json.dumps(report["findings"])
    assert buckets_asked(gcs) == {bucket}


def test_a_job_that_no_prow_claims_is_looked_for_in_each(gcs, cli):
    gcs.put_run(f"pr-logs/pull/kubernetes-sigs_x/12/pull-x-test/{ID}", FAILED, "kubernetes-ci-logs")

    assert json.loads(cli("history", "pull-x-test", "--json").out)["failed_runs"] == 1
    assert f"{PUBLIC_BUCKET} has no runs of pull-y-test" in cli("history", "pull-y-test").err


def test_a_link_with_no_bucket_is_placed_by_its_deck(gcs, analyze):
    link = gcs.put_run(f"logs/pull-kubernetes-e2e/{ID}", FAILED, "kubevirt-prow")

    assert analyze(f"https://prow.ci.kubevirt.io/log?job=pull-kubernetes-e2e&id={ID}")["subject"]["url"] == link


def test_a_watch_finds_the_prow_of_its_job(bot, slack, gcs):
    link = gcs.put_run(f"logs/nightly_serving_main_periodic/{ID}", FAILED, "knative-prow")

    bot.ask("watch nightly_serving_main_periodic")

    assert link in json.dumps(slack.messages)


@pytest.mark.parametrize(
    ("config", "text", "org"),
    [
        ("", "kubevirt#123", "kubevirt"),
        ("", "KubeVirt#123", "kubevirt"),
        ("", "serving#123", "knative"),
        ("", "kind#123", "kubernetes-sigs"),
        ("", "kubernetes#131000", "kubernetes"),
        ("", "kubernetes#2400", "openshift"),
        ("", "installer#123", "openshift"),
        ('[[prows]]\nname = "kubernetes"\ndefault = true', "kubectl#123", "kubernetes"),
        ('[[prows]]\nname = "kubernetes"\ndefault = true', "kubernetes#123", "kubernetes"),
        ('[prow]\ndefault_bucket = "kubernetes-ci-logs"', "installer#123", "openshift"),
        ('[prow]\ndefault_bucket = "kubernetes-ci-logs"', "kubernetes#123", "kubernetes"),
        (f'{ACME}repos = ["acme/rocket"]', "rocket#123", "acme"),
        (f'{ACME}default = true\ndefault_repo = "acme/rocket"', "anvil#123", "acme"),
    ],
)
def test_whose_a_short_pr_is(configure, make_sources, config, text, org):
    configure(config)
    repo, number = text.split("#")

    assert find_target(text, make_sources().policy.prows) == PullLink(org, repo, int(number))


@pytest.mark.parametrize("word", ["ci-kubernetes-", "ci-kubernetes-e2e.yaml", "pull-request", "run_the_main", "ci-cd"])
def test_other_words_are_not_jobs(word):
    assert find_target(word, BUILT_IN) is None


def test_an_added_prow_in_slack(configure, bot, slack, gcs, sippy, github):
    configure(f'{ACME}jobs = ["acme-*"]\ndefault_repo = "acme/rocket"')
    gcs.put_run(path := f"pr-logs/pull/12/acme-e2e/{ID}", FAILED, "acme-ci")
    github.add_pull("acme/rocket", 12)

    for text in (f"gs://acme-ci/{path}", "how is acme-e2e doing these days?", "retest rocket#12"):
        bot.ask(text)

    said = json.dumps(slack.messages)
    assert "acme-e2e on rocket#12" in "\n".join(map(words_of, slack.messages))
    assert f"https://prow.acme.example/view/gs/acme-ci/{path}" in said
    assert f"https://storage.googleapis.com/acme-ci/{path}/artifacts/junit.xml" in said
    assert "https://prow.acme.example/job-history/gs/acme-ci/pr-logs/directory/acme-e2e" in said
    assert "github.com/acme/rocket/pull/12" in said
    assert sippy.calls == []


@pytest.mark.parametrize(
    ("config", "bucket", "deck"),
    [
        ('[[prows]]\nname = "KubeVirt"\ndeck_url = "https://d.example"', "kubevirt-prow", "d.example"),
        ('[[prows]]\nname = "kubevirt"\ndefault_bucket = "newer"', "newer", "prow.ci.kubevirt.io"),
        ('[[prows]]\nname = "kubevirt"\ndefault_bucket = "newer"', "kubevirt-prow", "prow.ci.kubevirt.io"),
        ('[[prows]]\nname = "kubevirt"\nbuckets = ["newer"]', "kubevirt-prow", None),
        ('[[prows]]\nname = "kubevirt"\nbuckets = []', "kubevirt-prow", None),
        (ACME.replace("acme-ci", "kubevirt-prow"), "kubevirt-prow", "prow.acme.example"),
        ('[prow]\ndeck_url = "https://d.example"', PUBLIC_BUCKET, "d.example"),
        ('[prow]\ndeck_url = "https://d.example"', "knative-prow", "prow.knative.dev"),
        ('[prow]\nbuckets = ["ours"]', "kubevirt-prow", None),
        ('[prow]\nbuckets = ["ours"]', "prow-artifact-archive", None),
        ('[prow]\nbuckets = ["ours"]', "ours", "prow.ci.openshift.org"),
        ('[prow]\nbuckets = ["ours"]\ndeck_url = "https://d.example"', "ours", "d.example"),
        ("[prow]\nbuckets = []", PUBLIC_BUCKET, "prow.ci.openshift.org"),
        ("[prow]\nbuckets = []", "kubernetes-ci-logs", None),
        ('[prow]\nbuckets = ["kubevirt-prow"]', "kubevirt-prow", "prow.ci.kubevirt.io"),
        ('[prow]\nbuckets = []\n[[prows]]\nname = "kubevirt"', "kubevirt-prow", "prow.ci.kubevirt.io"),
        ('[prow]\nbuckets = []\n[[prows]]\nname = "kubevirt"', "knative-prow", None),
        ('[prow]\ndefault_bucket = "kubernetes-ci-logs"', "kubernetes-ci-logs", "prow.k8s.io"),
        ('[prow]\ndefault_bucket = "kubernetes-ci-logs"', "kubernetes-jenkins", None),
        ('[prow]\ndefault_bucket = "ours"\ndeck_url = "https://d.example"', PUBLIC_BUCKET, "prow.ci.openshift.org"),
        ('[prow]\ndefault_bucket = "ours"\nbuckets = ["ours"]', PUBLIC_BUCKET, None),
        ('[prow]\nprivate_buckets = ["kubevirt-prow"]', "kubevirt-prow", None),
    ],
)
def test_which_buckets_a_config_reads_and_whose_deck_it_links(configure, gcs, cli, config, bucket, deck):
    configure(config)

    outcome = cli("analyze", gcs.put_run(f"logs/job/{ID}", FAILED, bucket), "--json")

    if deck:
        assert json.loads(outcome.out)["subject"]["url"] == f"https://{deck}/view/gs/{bucket}/logs/job/{ID}"
    else:
        assert (outcome.status, gcs.calls) == (1, [])


@pytest.mark.parametrize("job", ["periodic-ci-openshift-e2e", "pull-kubevirt-e2e", "periodic-our-e2e"])
def test_a_default_bucket_of_ones_own_still_answers_for_every_job(configure, gcs, cli, job):
    configure('[prow]\ndefault_bucket = "ours"')
    gcs.put_run(f"logs/{job}/{ID}", FAILED, "ours")

    assert (cli("history", job).status, buckets_asked(gcs)) == (0, {"ours"})


@pytest.mark.parametrize(
    "config",
    [
        '[prow]\ndefault_bucket = "kubevirt-prow"\nbuckets = ["origin-ci-private"]',
        '[[prows]]\nname = "openshift"\nbuckets = []\n' + ACME.replace("acme-ci", "origin-ci-private"),
    ],
)
def test_a_private_bucket_stays_private_without_its_prow(configure, gcs, cli, config):
    configure(config)

    assert PRIVATE in cli("analyze", f"gs://origin-ci-private/logs/job/{ID}").err
    assert gcs.calls == []


@pytest.mark.parametrize(
    ("config", "bucket", "is_asked"),
    [
        ("", "prow-artifact-archive", True),
        ("", "kubernetes-ci-logs", False),
        ('[prow]\nbuckets = ["ours"]', "ours", False),
        ('[[prows]]\nname = "openshift"\nsippy = false', PUBLIC_BUCKET, False),
        (f"{ACME}sippy = true", "acme-ci", True),
    ],
)
def test_sippy_is_asked_only_about_a_prow_that_has_one(configure, gcs, sippy, analyze, config, bucket, is_asked):
    configure(config)

    analyze(gcs.put_run(f"logs/periodic-e2e-4.21/{ID}", FAILED, bucket))

    assert bool(sippy.calls) == is_asked


@pytest.mark.parametrize(
    "target",
    ["5.0.0-0.nightly", ID, TEST, "https://sippy.example/sippy-ng/component_readiness"],
    ids=["stream", "run", "test", "page"],
)
def test_a_bot_whose_prows_lack_a_service_says_so_and_asks_none(configure, sippy, releases, cli, target):
    configure('[[prows]]\nname = "openshift"\nbuckets = []')

    outcome = cli("analyze", target)

    assert "no Prow that this bot serves has one" in outcome.err
    assert (outcome.status, sippy.calls, releases.calls) == (1, [], [])


def test_a_prow_table_alone_drops_no_service(configure, sippy, cli):
    configure('[prow]\ndefault_bucket = "ours"\nbuckets = ["ours"]')

    assert "Sippy does not know run" in cli("analyze", ID).err


@pytest.mark.parametrize(
    "text", ["{test} fails in {link}", 'why did "{test}" fail? {link}', "regression ci-kubernetes-e2e-gci-gce"]
)
def test_a_question_about_another_prows_test_or_job_does_not_go_to_sippy(bot, slack, gcs, sippy, text):
    link = gcs.put_run(f"logs/ci-kubernetes-e2e-gci-gce/{ID}", FAILED, "kubernetes-ci-logs")

    bot.ask(text.format(test=TEST, link=link))

    assert "disk image is corrupt" in json.dumps(slack.messages)
    assert sippy.calls == []


def test_a_jira_bug_that_links_another_prows_run(bot, jira, gcs, sippy):
    link = gcs.put_run(KUBEVIRT, FAILED, "kubevirt-prow")

    # KubeVirt's own reports write the second slash.
    bot.hear(jira.add_issue("OCPBUGS-1", f"It fails in {link.replace('/view/', '//view/')}"))

    [comment] = jira.bot_comments("OCPBUGS-1")
    assert "disk image is corrupt" in comment["body"]
    assert link in comment["body"]
    assert sippy.calls == []


@pytest.fixture
def bug_offer(bot, slack, gcs, github):
    """Asks for a bug under a run's verdict, and gives the reply's words and the address of its form."""

    def ask(bucket, path):
        github.add_pull("kubevirt/kubevirt", 12)
        bot.ask(gcs.put_run(path, FAILED, bucket))
        root = slack.posted(CHANNEL)[0]
        bot.send(mention(slack.say(CHANNEL, "<@U0BOT> file a bug", thread_ts=root["ts"])))
        offer = slack.posted(CHANNEL, root)[-1]
        urls = (span.url for line in outline_of(offer) for span in line.spans if "prefilled" in span.text)
        return words_of(offer), urlsplit(next(urls, ""))

    return ask


@pytest.mark.parametrize(
    ("bucket", "path", "repo"),
    [
        ("kubevirt-prow", KUBEVIRT, "kubevirt/kubevirt"),
        ("kubernetes-ci-logs", f"logs/ci-kubernetes-e2e-gci-gce/{ID}", "kubernetes/kubernetes"),
        ("knative-prow", f"logs/nightly_eventing_main_periodic/{ID}", "knative/eventing"),
    ],
    ids=["kubevirt", "kubernetes", "knative"],
)
def test_another_prows_bug_is_offered_as_a_github_issue(bug_offer, jira, sippy, bucket, path, repo):
    said, form = bug_offer(bucket, path)

    fields = {name: value for name, [value] in parse_qs(form.query).items()}
    assert form.netloc + form.path == f"github.com/{repo}/issues/new"
    assert "disk image is corrupt" in fields["title"]
    assert f"```\n{TEST}\n```" in fields["body"]
    assert f"/view/gs/{bucket}/{path})" in fields["body"]
    assert f"open a prefilled issue in {repo}" in said
    assert (sippy.calls, jira.writes) == ([], [])


def test_no_repository_is_guessed_for_an_issue(bug_offer):
    said, form = bug_offer("knative-prow", f"logs/nightly_client_main_periodic/{ID}")

    assert "open an issue in the repository that the job tests" in said
    assert form.netloc == ""


@pytest.mark.parametrize(
    "config", ['[[prows]]\nname = "kubevirt"\nbugs = "jira"', '[prow]\ndefault_bucket = "kubevirt-prow"']
)
def test_a_team_may_file_another_prows_bugs_in_its_jira(configure, bug_offer, jira, sippy, config):
    configure(f'{config}\n[jira]\ncreate_url = "https://jira.example/new"')

    said, form = bug_offer("kubevirt-prow", KUBEVIRT)

    assert form.netloc == "jira.example"
    assert "The bot found no open bug for this. Here is" in said
    assert sippy.calls == []


def test_a_link_to_an_unknown_deck_is_not_called_expired(gcs, cli):
    assert "a Prow that the bot does not serve" in cli("analyze", f"https://prow.example/log?job=j&id={ID}").err
    assert "has expired" in cli("analyze", f"https://prow.k8s.io/log?job=j&id={ID}").err


def test_doctor_checks_what_the_served_prows_have(configure, gcs, sippy, releases, cli):
    configure(f'{ACME}[[prows]]\nname = "openshift"\nbuckets = []\n[[prows]]\nname = "kubevirt"')

    assert "acme-ci and kubevirt-prow are readable" in cli("doctor").out
    assert (sippy.calls, releases.calls) == ([], [])


@pytest.mark.parametrize(
    "url",
    [
        "https://prow.istio.io/view/s3/istio-prow/pr-logs/pull/istio_istio/5/unit-tests_istio/2061234567890123456",
        "https://prow.apps.test.metal3.io/job-history/s3/prow-logs/logs/job",
        "https://gcsweb.istio.io/s3/istio-prow/logs/job/2061234567890123456/build-log.txt",
        "s3://istio-prow/logs/job/2061234567890123456",
        "https://istio-prow.s3.us-west-2.amazonaws.com/logs/job/2061234567890123456/build-log.txt",
        "https://s3.amazonaws.com/istio-prow/logs/job/2061234567890123456",
    ],
)
def test_a_run_in_s3_is_not_supported(gcs, cli, url):
    outcome = cli("analyze", url)

    assert (outcome.status, gcs.calls) == (1, [])
    assert IN_S3 in outcome.err


@pytest.mark.parametrize("url", ["s3://backups/logs/app/2024", "s3://b/gcs/x", "https://b.s3.amazonaws.com/a.tgz"])
def test_other_things_in_s3_are_not_runs(url):
    assert parse_link(url) is None


@given(st.lists(st.sampled_from(["logs", "pr-logs", "pull", "view", "gs", "gcs", "s3", "j", "12", "..", "", ID])))
def test_nothing_in_s3_is_read_from_another_store(segments):
    assert isinstance(parse_link("s3://b/" + "/".join(segments)), DeadLink | None)


@pytest.mark.parametrize(
    ("config", "said"),
    [
        ('[[prows]]\nname = "kubvirt"', "needs deck_url and buckets; to change a built-in one, name one of openshift"),
        ('[[prows]]\ndeck_url = "https://d.example"', 'in prows[0], "name" is missing'),
        ('[prows]\nname = "kubevirt"', "[[table]] with double brackets"),
        (f'{ACME}bucket = "b"', 'in prows[0] ("acme"), "bucket" is not a setting; write "buckets"'),
        (f'{ACME}path_strategy = "flat"', "use one of explicit, legacy, single"),
        (f'{ACME}path_strategy = "legacy"', "name it in default_repo"),
        (f'{ACME}default_repo = "rocket"', "write it as org/repo"),
        (f'{ACME}jobs = ["*"]', "a glob with part of a job's name"),
        (f'{ACME}jobs = ["^pull-(a|b)"]', "a glob with part of a job's name"),
        (ACME.replace("https://", ""), "does not fit deck_url; write it as an address"),
        (ACME.replace("acme-ci", "gs://acme-ci"), "a bucket's bare name"),
        (ACME.replace("acme-ci", "s3://acme-ci"), "is in S3, which is not supported"),
        (ACME + ACME, 'in prows[1] ("acme"), an earlier entry has that name'),
        (ACME + ACME.replace('"acme"', '"other"'), 'acme-ci belongs to "acme" already'),
        (f'{ACME}default = true\n[[prows]]\nname = "knative"\ndefault = true', '"acme" is the default already'),
        ('[prow]\nbuckets = []\n[[prows]]\nname = "openshift"\nbuckets = []', "no installation is left"),
        ('[prow]\nbucket = "b"', 'in prow, "bucket" is not a setting; write "buckets"'),
    ],
)
def test_a_wrong_entry_is_named_with_its_remedy(configure, cli, config, said):
    configure(config)

    outcome = cli("analyze", "-", "--offline", stdin="error: it broke")

    assert outcome.status == 2
    assert said in outcome.err
