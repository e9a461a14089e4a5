from prometheus_client import REGISTRY

from tests.runs import samples as s

CAUSE = "the mirror sent a stale index"
REASON = f"note from mirror-7: {CAUSE}, connection reset by peer"
LOUD = "error: the widget chart has two values files"
# The ranking leads with the loud line, and is fairly sure of it.
OUTPUT = "\n".join(
    ["fetching the widget chart", REASON, *(f"unpacked part {name}" for name in "abcdefghijklmnop"), LOUD]
)


def put_run(gcs, output=OUTPUT, hours=0, step="deploy", number=7):
    path = s.pull_path(number, hours)
    gcs.put_run(path, s.failed_with(s.steps_log(("test", step, output)), number=number))
    return f"https://prow.ci.openshift.org/view/gs/test-platform-results/{path}"


def readings(outcome):
    return REGISTRY.get_sample_value("ci_triage_model_readings_total", {"outcome": outcome}) or 0
