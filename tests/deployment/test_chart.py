import json
import shutil
import subprocess
from pathlib import Path

import kubernetes_validate
import pytest
import yaml

from benchmarks.rig import PROGRAM, Rig, free_port, is_ready, send, wait_until
from handlers.demo import sample_runs
from testbed.slack_requests import CHANNEL, command

CHART = Path(__file__).parents[2] / "charts/ci-triage"
POSTGRES = {"database": {"existingSecret": "db"}, "web": {"replicas": 2}, "worker": {"replicas": 3}}
EXTRAS = {
    "route": {"enabled": True, "host": "bot.example.com"},
    "ingress": {"enabled": True, "host": "bot.example.com", "className": "nginx", "tlsSecret": "tls"},
    "serviceMonitor": {"enabled": True, "labels": {"team": "ci"}},
    "image": {"pullSecrets": ["pull"]},
    "model": {"url": "https://llm.example.com/v1", "name": "pointer-1", "existingSecret": "llm"},
    "podAnnotations": {"a": "b"},
}
MODES = {"sqlite": {}, "postgres": POSTGRES, "sqlite, everything": EXTRAS, "postgres, everything": POSTGRES | EXTRAS}

pytestmark = pytest.mark.skipif(not shutil.which("helm"), reason="helm is not on PATH, so the chart is not tested")


def helm(*arguments, values):
    return subprocess.run(
        ["helm", *arguments, CHART, "-f", "-"], input=json.dumps(values), capture_output=True, text=True
    )


def rendered(values):
    done = helm("template", "bot", values=values)
    assert done.returncode == 0, done.stderr
    return [manifest for manifest in yaml.safe_load_all(done.stdout) if manifest]


def of_kind(manifests, kind):
    return [manifest for manifest in manifests if manifest["kind"] == kind]


@pytest.mark.parametrize("mode", MODES)
def test_each_mode_lints_and_is_valid_and_restricted(mode):
    assert helm("lint", "--strict", values=MODES[mode]).returncode == 0
    manifests = rendered(MODES[mode])
    for manifest in manifests:
        if manifest["kind"] not in ("Route", "ServiceMonitor"):
            kubernetes_validate.validate(manifest, "1.30", strict=True)

    pods = [deployment["spec"]["template"] for deployment in of_kind(manifests, "Deployment")]
    for pod in pods:
        assert pod["spec"]["securityContext"]["runAsNonRoot"]
        assert "runAsUser" not in pod["spec"]["securityContext"]
        assert pod["spec"]["containers"][0]["securityContext"]["readOnlyRootFilesystem"]
    for service in of_kind(manifests, "Service"):
        assert sum(service["spec"]["selector"].items() <= pod["metadata"]["labels"].items() for pod in pods) == 1


def test_sqlite_is_one_pod_on_a_volume_and_postgres_is_two_deployments():
    single, split = rendered({}), rendered(POSTGRES)

    assert [(d["spec"]["replicas"], d["spec"]["strategy"]["type"]) for d in of_kind(single, "Deployment")] == [
        (1, "Recreate")
    ]
    assert [len(of_kind(manifests, "PersistentVolumeClaim")) for manifests in (single, split)] == [1, 0]
    assert [deployment["spec"]["replicas"] for deployment in of_kind(split, "Deployment")] == [2, 3]


def test_routes_and_the_monitor_point_at_real_ports():
    """No schema is at hand for these two kinds."""
    manifests = rendered(POSTGRES | EXTRAS)
    services = {service["metadata"]["name"]: service for service in of_kind(manifests, "Service")}
    routes, [monitor] = of_kind(manifests, "Route"), of_kind(manifests, "ServiceMonitor")

    assert {route["spec"]["path"] for route in routes} == {"/slack/events", "/jira/webhook"}
    for route in routes:
        target = services[route["spec"]["to"]["name"]]["spec"]
        assert target["selector"]["app.kubernetes.io/component"] == "web"
        assert route["spec"]["port"]["targetPort"] == target["ports"][0]["name"]
    for service in services.values():
        assert monitor["spec"]["selector"]["matchLabels"].items() <= service["metadata"]["labels"].items()
        assert monitor["spec"]["endpoints"][0]["port"] == service["spec"]["ports"][0]["name"]


@pytest.mark.parametrize(
    ("values", "said"),
    [
        ({"web": {"replicas": 2}}, "replicas"),
        ({"worker": {"replicas": 2}}, "replicas"),
        ({"route": {"enabled": True}}, "host"),
        ({"env": {"SLACK_BOT_TOKEN": "xoxb-1"}}, "SLACK_BOT_TOKEN"),
        ({"replicaCount": 1}, "replicaCount"),
    ],
)
def test_the_values_schema_refuses(values, said):
    done = helm("template", "bot", values=values)

    assert (done.returncode, said in done.stderr) == (1, True)


def start(container, secrets, root, port):
    """The container as rendered, with its mounts under `root` and its address on the loopback."""
    environment = dict(secrets[container["envFrom"][0]["secretRef"]["name"]])
    for variable in container["env"]:
        reference = variable.get("valueFrom", {}).get("secretKeyRef")
        value = secrets[reference["name"]][reference["key"]] if reference else variable["value"]
        for mount in container["volumeMounts"]:
            if mount["name"] != "tmp":
                value = value.replace(mount["mountPath"] + "/", f"{root}/{mount['name']}/")
        environment[variable["name"]] = value
    local = {"0.0.0.0": "127.0.0.1", str(container["ports"][0]["containerPort"]): str(port)}
    return subprocess.Popen([PROGRAM, *(local.get(word, word) for word in container["args"])], env=environment)


def test_the_rendered_arguments_environment_and_config_run_the_program(database_url, tmp_path, request):
    database_secret = database_url if database_url.startswith("postgres") else None
    with Rig() as rig:
        addresses = {name: value for name, value in rig.environment.items() if value.startswith("http")}
        tokens = {name: value for name, value in rig.environment.items() if name.startswith(("SLACK", "JIRA"))}
        secrets = {
            "ci-triage": {k: v for k, v in tokens.items() if k not in addresses},
            "db": {"DATABASE_URL": database_secret},
        }
        config = '[slack]\ncommand = "/why"  # {{ not a template }}\n[index]\njobs = ["periodic-ci-one"]\n'
        values = {"env": addresses, "config": config}
        manifests = rendered(values | (POSTGRES if database_secret else {}))
        (tmp_path / "config").mkdir()
        for name, text in of_kind(manifests, "ConfigMap")[0]["data"].items():
            (tmp_path / "config" / name).write_text(text)

        urls, processes = [], []
        for deployment in of_kind(manifests, "Deployment"):
            [container], port = deployment["spec"]["template"]["spec"]["containers"], free_port()
            assert container["readinessProbe"]["httpGet"]["path"] == "/readyz"
            processes.append(start(container, secrets, tmp_path, port))
            request.addfinalizer(processes[-1].kill)
            urls.append(f"http://127.0.0.1:{port}")
        wait_until(lambda: all(map(is_ready, urls)))
        link = sample_runs.put_run(rig.gcs, 7, 1_780_000_000, sample_runs.no_lease(1_780_000_000))
        send(urls[0], command(rig.slack, link, name="/why"))
        wait_until(lambda: any("failed to acquire lease" in root["text"] for root in rig.slack.posted(CHANNEL)))
        wait_until(lambda: any("periodic-ci-one" in str(call.pairs) for call in rig.gcs.calls))

        for process in processes:
            process.terminate()
        assert [process.wait(60) for process in processes] == [0] * len(processes)
        assert (tmp_path / "data/ci-triage.sqlite").exists() == (not database_secret)


def test_the_second_readers_token_comes_from_a_secret():
    def model_settings(values):
        [deployment] = of_kind(rendered(values), "Deployment")
        settings = deployment["spec"]["template"]["spec"]["containers"][0]["env"]
        return {one["name"]: one.get("value") or one["valueFrom"] for one in settings if "MODEL" in one["name"]}

    assert model_settings({}) == {}
    assert model_settings(EXTRAS) == {
        "MODEL_URL": "https://llm.example.com/v1",
        "MODEL_NAME": "pointer-1",
        "MODEL_TOKEN": {"secretKeyRef": {"name": "llm", "key": "MODEL_TOKEN"}},
    }
    assert "needs model.name" in helm("template", "bot", values={"model": {"url": "http://llm/v1"}}).stderr
