import html
import json
import re
from urllib.parse import quote as percent_encoded

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.model.evidence import quote
from bot.text.masking import mask
from tests.text.credential_shapes import SHAPES

SECRET = "Zq7hunter2Zq7hunter2Zq7x"


@pytest.mark.parametrize(
    "line",
    [
        "token ghp_{}",
        "SLACK=xoxb-1234-{}",
        "git clone https://ci:{}@github.com/o/r",
        "Authorization: Basic {}",
        "headers: map[Accept:[text/plain] X-Auth-Token:[{}]]",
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
        "password: required",
        "invalid password: must be longer",
        "password authentication failed for user ci",
        "missing secret: openshift-config/pull-secret",
        "secret builder-dockercfg-x7k2p not found",
        "--- PASS: TestToken (0.01s)",
        "PWD=/go/src/app",
        "--token-file=/var/run/token --password-stdin quay.io",
        "HEAD is now at " + "ab12" * 10,
        "uid: 0b0e7c1a-52d1-4f0c-9a57-1c2d3e4f5a6b",
        "ci-op-x7k2p-ab12c-9zq4w-fg5hj-master-0",
        "docker://registry.example.com:5000/ci/image@sha256:" + "ab12" * 16,
        "ssh://git@github.com/o/r and https://example.com:8443/users/a@example.com",
        "unexpected token: EOF",
        "Key:node-role.kubernetes.io/master2",
        "TestReconcileHostedControlPlane/WhenAWS2",
        "pull quay.io/ci/tools:v4.20Rc1@sha256:" + "ab12" * 16,
        "mailto:Jane.Doe2@example.com, user:alice@example.com, Reviewer:jane.doe@example.com",
        "serviceAccount:ci7Prov2x@project.iam.gserviceaccount.com",
        "unit:getty@tty1.service and Id:systemd-fsck2X@dev-sda.service",
        "git@github.com:openshift/origin@release-4.20",
        "go: module:github.com/o/r2@v1.2.3 and npm:left-pad2@1.3.0",
        "12:30:45@node-1 scp core@10.0.0.1:/tmp/a core@10.0.0.2:/tmp",
        "HTTPS_PROXY=user:$PASSWORD@proxy.example:3128",
        "dial target:core@10.0.0.1:22",
        "Pool:Worker2Thread@1a2b3c4d",
        "&lt;password&gt; is required, and secret “pull-secret” was not found",
        "usage: login <user> <password> then press enter",
        " * [new branch]  j0/access_token -> origin/j0/access_token",
        "GEM_PATH=/gems/ruby-2.0.0-p481:/Users/ci/gems/ruby-2.0.0-p481@global",
        "podman run --user 1000:1000 -u builder:builders; pass=120 fail=3",
        "secret:\n  secretName: etcdClient\ntoken:\n  expirationSeconds: 3607",
        "no token for ci-op-x7k2p: context deadline exceeded",
        "owner:<mailto:jane.doe@example.com|jane.doe@example.com>",
        "--- FAIL: TestBreakGlassCredentials/Main2/EnsureNoCrashingPods",
        "pods=[openshift-cloud-credential-operator/pod-identity-webhook-6b69696bf9-fqc77]",
        "volume aws-credentials podName:18385df2-27e5-4194-9aee-203e0a0f955e",
        "cat token | base64 -d",
        "| secret | pull-secret | Opaque |",
        "<td>Password</td><td>The password of the account</td>",
        "failed to get token:\\n\\tcontext deadline exceeded",
    ],
)
def test_ordinary_lines_are_left_alone(line):
    assert mask(line) == line


@pytest.mark.parametrize(("shape", "secret"), SHAPES)
def test_only_the_credential_is_masked(shape, secret):
    masked = shape.replace("@@", "[masked]", 1)

    assert mask(shape.replace("@@", secret, 1)) == masked
    assert mask(masked) == masked


@pytest.mark.parametrize("name", ["credentials.json", "more-credentials.json"])
def test_the_shapes_that_once_leaked(shared, name):
    for case in json.loads((shared / "awkward" / name).read_text()):
        masked = case["line"].replace(case["secret"], "[masked]")
        assert mask(case["line"]) == mask(masked) == masked


@given(
    st.sampled_from(["password", "DB_PASSWD", "apiKey", "x-api-key", "ClientSecret", "refresh_token", "auth"]),
    st.sampled_from(["", '"', "'", '\\"']),
    st.sampled_from(["=", ":", ": ", " = ", " => "]),
    st.sampled_from(["", "İ€ ", "map[", "{a:1 "]),
)
def test_a_name_is_known_in_any_quoting(name, quote, sign, before):
    line = f"{before}{quote}{name}{quote}{sign}{quote}{{}}{quote}, next"

    assert mask(line.replace("{}", SECRET)) == line.replace("{}", "[masked]")


ESCAPINGS = {
    "html": html.escape,
    "html twice": lambda text: html.escape(html.escape(text)),
    "json": json.dumps,
    "go's json": lambda text: json.dumps(text).replace("<", "\\u003c").replace(">", "\\u003e").replace("&", "\\u0026"),
    "url": percent_encoded,
    "word processor": lambda text: text.replace('"', "”").replace("'", "’").replace(" ", "\xa0"),
}


@pytest.mark.parametrize("escape", ESCAPINGS.values(), ids=ESCAPINGS)
def test_every_shape_is_known_however_it_is_escaped(escape):
    unescaped = [(shape, secret) for shape, secret in SHAPES if shape.isascii() and not set(shape) & set("&%\\\x1b")]
    masked = {mask(escape(shape.replace("@@", secret, 1))): secret for shape, secret in unescaped}

    assert [line for line, secret in masked.items() if escape(secret).strip('"')[-5:] in line] == []


PIECES = [
    "password",
    "token",
    "=",
    ":",
    " ",
    "@host",
    "ci",
    '"',
    "<",
    ">",
    "</",
    "\n",
    "\\",
    "%3A",
    "&lt;",
    "“",
    SECRET,
]


@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_masking_only_replaces_stretches_of_the_text(text):
    kept = ".+".join(map(re.escape, mask(text).split("[masked]")))

    assert re.fullmatch(kept, text, re.DOTALL)


@pytest.mark.parametrize("gap", range(4))
def test_escaped_lines_are_read_wherever_they_stand_in_a_log(gap):
    lines = ["a &amp; b", "&lt;password&gt;\n  {0}\n&lt;/password&gt;", "GET /?q=a%20b", "token%3A%20{0}"]
    log = ("\nplain" * gap + "\n").join(lines)

    assert mask(log.format(SECRET)) == log.format("[masked]")


def test_a_long_value_is_masked_to_its_end():
    assert mask(f'token="{SECRET * 100}" and more') == 'token="[masked]" and more'


def test_a_credential_is_masked_before_the_line_is_cut():
    assert "ghp_" not in quote("x" * 285 + f" ghp_{SECRET}", "log").text
