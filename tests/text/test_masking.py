import pytest

from bot.model.evidence import quote
from bot.text.masking import mask

SECRET = "Zq7hunter2Zq7hunter2Zq7x"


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
