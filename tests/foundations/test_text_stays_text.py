import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.features.digest.parsers.request import DigestRequest, parse_digest_request
from bot.formats.adf import plain_text
from bot.model.evidence import Evidence, Link, quote
from bot.model.report import Finding, Report, Retest, Subject, Verdict, fit_to_share
from bot.render import jira, slack
from bot.render.outline import detail
from bot.text.masking import mask
from testbed.slack_limits import refusal

SECRET = "Zq7hunter2Zq7hunter2Zq7x"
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


@pytest.mark.parametrize(
    "line",
    [
        "token ghp_{}",
        "SLACK=xoxb-1234-{}",
        "git clone https://ci:{}@github.com/o/r",
        "Authorization: Basic {}",
        "curl -H 'authorization: Bearer {}'",
        "+ export AWS_SECRET_ACCESS_KEY={}",
        "aws_secret_access_key = {}",
        "oc login -u kubeadmin -p {} https://api",
        "oc get pods --token={}",
        ".dockerconfigjson: eyJhdXRocyI6{}",
        "failed: {{'user': 'a', 'password': '{}'}}",
        "['az', 'login', '-u', 'app', '-p', '{}']",
        "config {{User:a Password:{} Host:b}}",
        'rest.Config{{BearerToken:"{}"}}',
        "curl -s -u admin:{} https://bmc",
        "sshpass -p {} ssh core@host",
        "ipmitool -U root -P {} power on",
        "skopeo copy --dest-creds ci:{} a b",
        "BMC_PASS={}",
        "password='ab${}'",
        'Login with user: \\"kubeadmin\\", and password: \\"{}\\"',
        '{{"auths":{{"quay.io":{{"auth":"{}"}}}}}}',
        '{{"client_secret": "{}"}}',
        "https://a.blob.core.windows.net/x?sv=1&sig={}",
        "https://hooks.slack.com/services/T0/B0/{}",
        "eyJhbGciOiJSUzI1NiJ9.eyJ{}.c2ln",
        "-----BEGIN RSA PRIVATE KEY-----\n{}",
    ],
)
def test_credentials_are_masked(line):
    masked = mask(line.format(SECRET))

    assert "hunter2" not in masked
    assert mask(masked) == masked


@pytest.mark.parametrize(
    "line",
    [
        'secret "pull-secret" not found',
        "failed to get token: context deadline exceeded",
        "[sig-auth] ServiceAccounts should mount an API token into pods",
        "error: invalid bearer token",
        "+ oc login -p $PASSWORD",
        "mkdir -p /tmp/artifacts",
        "image@sha256:" + "ab12" * 16,
        "automountServiceAccountToken=false",
    ],
)
def test_ordinary_lines_are_left_alone(line):
    assert mask(line) == line


def test_a_credential_is_masked_before_the_line_is_cut():
    assert "ghp_" not in quote("x" * 285 + f" ghp_{SECRET}", "log").text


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


@given(st.recursive(st.none() | st.text(max_size=5), lambda inner: st.lists(inner, max_size=3) | st.dictionaries(
    st.sampled_from(["type", "content", "attrs", "marks", "text", "href"]),
    inner | st.sampled_from(["text", "panel", "codeBlock", "inlineCard"]),
)))  # fmt: skip
def test_any_json_flattens_to_text(document):
    assert isinstance(plain_text(json.loads(json.dumps(document))), str)


def test_adf_keeps_the_addresses_of_links():
    marked = {"type": "text", "text": "report", "marks": [{"type": "link", "attrs": {"href": "https://a/1"}}]}
    card = {"type": "inlineCard", "attrs": {"url": "https://b/2"}}

    assert plain_text({"type": "paragraph", "content": [marked, card]}) == "[report|https://a/1] https://b/2"


@given(st.permutations(["4:05pm", "new_york", "MON-wed,fri", "quiet", 'component="Networking / router"']))
def test_a_subscriptions_options_come_in_any_order(options):
    assert parse_digest_request(f"Subscribe  5.0 {' '.join(options)}") == DigestRequest(
        "subscribe", "5.0", "Networking / router", "16:05", "America/New_York", ("mon", "tue", "wed", "fri"), True
    )
