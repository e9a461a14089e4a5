"""Sample runs, written in the formats that Prow and ci-operator use."""

import json
from xml.sax.saxutils import escape, quoteattr

from bot.formats.links import first_id_at

JOB = "pull-ci-openshift-widget-main-e2e-aws"
PERIODIC = "periodic-ci-openshift-release-main-nightly-4.20-e2e-aws"
SHA = "a1" * 20
NOON = 1_790_000_000
E2E_JUNIT = "artifacts/e2e-aws/openshift-e2e-test/artifacts/junit/junit_e2e__20260921-120000.xml"
ENTRYPOINT_EXIT = (
    '{"component":"entrypoint","error":"wrapped process failed: exit status 1","level":"error",'
    '"msg":"Error executing test process"}\nerror: failed to execute wrapped command: exit status 1'
)
TIMED_OUT = '{"component":"entrypoint","level":"error","msg":"Process did not finish before 2h0m0s timeout"}'


def run_id(hours=0):
    return first_id_at(NOON + hours * 3600)


def pull_path(number=7, hours=0, job=JOB):
    return f"pr-logs/pull/openshift_widget/{number}/{job}/{run_id(hours)}"


def periodic_path(hours=0, job=PERIODIC):
    return f"logs/{job}/{run_id(hours)}"


def info(message, level="INFO"):
    return f"\x1b[36m{level}\x1b[0m[2026-09-21T12:00:00Z] {message}"


def summary(*errors, reason="executing_graph:step_failed"):
    items = "".join(f"\n  * {error}" for error in errors)
    closing = info(f"Reporting job state 'failed' with reason '{reason}'")
    return "\n".join([info("Ran for 1h2m"), info("Some steps failed:", "ERRO"), info(items, "ERRO"), closing, ""])


def pod_failure(pod, output, reason="Error"):
    return (
        f"failed: could not watch pod: the pod ci-op-x1y2z3/{pod} failed after 9m (failed containers: test): "
        f"ContainerFailed one or more containers exited\n\nContainer test exited with code 1, reason {reason}\n"
        f"---\n{output[-300:]}\n{ENTRYPOINT_EXIT}\n---"
    )


def steps_log(*failures):
    """A multi-stage test's log. Each failure is (phase, step, output)."""
    lines, errors = [info("Running multi-stage test e2e-aws")], []
    for phase, step, output in failures:
        pod = f"e2e-aws-{step}"
        lines += [info(f"Running multi-stage phase {phase}"), info(f"Running step {pod}.")]
        lines += [info(f"Logs for container test in pod {pod}:"), info(output), ENTRYPOINT_EXIT]
        lines += [info(f"Step {pod} failed after 9m."), info(f"Step phase {phase} failed after 9m.")]
        errors.append(f'"e2e-aws" {phase} steps failed: "e2e-aws" pod "{pod}" {pod_failure(pod, output)}')
    error = f"could not run steps: step e2e-aws failed: [{', '.join(errors)}]"
    return "\n".join([*lines, summary(error, reason="executing_graph:utilizing_lease:executing_multi_stage_test")])


def container_log(name, output, reason="Error"):
    error = f'could not run steps: step {name} failed: test "{name}" {pod_failure(name, output, reason)}'
    lines = [info(f"Executing test {name}"), info(f"Logs for container test in pod {name}:"), info(output)]
    return "\n".join([*lines, ENTRYPOINT_EXIT, summary(error, reason="executing_graph:step_failed:running_pod")])


def build_log(image, output, reason="building_project_image"):
    error = (
        f"could not run steps: step {image} failed: error occurred handling build {image}-amd64: the build "
        f"{image}-amd64 failed after 2m with reason DockerBuildFailed: Dockerfile build strategy has failed."
    )
    lines = [info(f"Building {image}"), info(f"Build {image}-amd64 failed, printing logs:"), output]
    lines.append('error: build error: building at STEP "RUN make": while running runtime: exit status 2')
    return "\n".join([*lines, summary(error, reason=f"executing_graph:step_failed:{reason}")])


def graph_log(step, error, reason):
    return summary(f"could not run steps: step {step} failed: {error}", reason=f"executing_graph:{reason}")


LEASE_LOG = graph_log(
    "e2e-aws", 'failed to acquire lease for "aws-quota-slice": resources not found', "acquiring_lease"
)


def case(name, failure=None, output="", **attributes):
    extra = "".join(f" {key}={quoteattr(value)}" for key, value in attributes.items())
    body = "" if failure is None else f"<failure>{escape(failure)}</failure>"
    return f"<testcase name={quoteattr(name)}{extra}>{body}<system-out>{escape(output)}</system-out></testcase>"


def suite(*cases, name="openshift-tests"):
    return f"<testsuite name={quoteattr(name)}>{''.join(cases)}</testsuite>"


def records(state="failure", number=7, sha=SHA, description="", optional=False, kind="presubmit"):
    spec = {"type": kind}
    if kind == "presubmit":
        refs = {"org": "openshift", "repo": "widget", "pulls": [{"number": number, "sha": sha}]}
        spec |= {"refs": refs, "context": "ci/prow/e2e-aws", "rerun_command": "/test e2e-aws"}
    prowjob = {
        "metadata": {"labels": {"prow.k8s.io/is-optional": str(optional).lower()}},
        "spec": spec,
        "status": {"state": state, "description": description},
    }
    finished = {} if state == "pending" else {"finished.json": json.dumps({"result": state.upper(), "revision": sha})}
    return {"prowjob.json": json.dumps(prowjob), **finished}


def failed_tests(failures, **options):
    """A run whose e2e step failed these tests, given as {name: error}."""
    cases = [case(name, f"fail [example.com/e2e/widget.go:41]: {error}") for name, error in failures.items()]
    log = steps_log(("test", "openshift-e2e-test", f"error: {len(cases)} fail, 90 pass, 3 skip (1h2m)"))
    return {**records(**options), "build-log.txt": log, E2E_JUNIT: suite(case("[sig-apps] passes"), *cases)}


def failed_with(log, **options):
    return {**records(**options), "build-log.txt": log}


def quotes(report):
    return [line["text"] for line in report["verdict"]["evidence"]]


def finding(report, rule):
    return next((found for found in report["findings"] if found["rule"] == rule), None)
