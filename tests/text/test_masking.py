import json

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
    ],
)
def test_ordinary_lines_are_left_alone(line):
    assert mask(line) == line


@pytest.mark.parametrize(("shape", "secret"), SHAPES)
def test_only_the_credential_is_masked(shape, secret):
    masked = shape.replace("@@", "[masked]", 1)

    assert mask(shape.replace("@@", secret, 1)) == masked
    assert mask(masked) == masked


def test_the_shapes_that_once_leaked(shared):
    for case in json.loads((shared / "awkward/credentials.json").read_text()):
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


def test_a_long_value_is_masked_to_its_end():
    assert mask(f'token="{SECRET * 100}" and more') == 'token="[masked]" and more'


def test_a_credential_is_masked_before_the_line_is_cut():
    assert "ghp_" not in quote("x" * 285 + f" ghp_{SECRET}", "log").text
