"""Which steps failed, from ci-operator's log and from junit_operator.xml. Either may be cut or missing."""

import re
from collections.abc import Iterable, Iterator, Sequence

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from bot.formats.junit import Case, JUnit

BUILD_LOG = "build-log.txt"
OPERATOR_JUNIT = "artifacts/junit_operator.xml"
MOST_LINES = 50_000

# In the order in which they happen. "job" is the whole of a job that ci-operator does not run.
PHASES = ("clone", "config", "setup", "build", "release", "lease", "pre", "test", "job", "post", "cleanup")

_REASONS = {
    "config": "loading_args loading_config validating_config defaulting_config building_graph config_resolver "
    "config_resolver_literal",
    "setup": "initializing_namespace creating_service_account creating_roles binding_roles gsm_client serving_rpms "
    "resolving_inputs tagging_input_image resolving_release reading_release importing_release resolving_cli_override",
    "lease": "acquiring_lease acquiring_ip_pool_lease acquiring_cluster_claim",
    "clone": "cloning_source",
    "build": "building_project_image building_cache_image building_image_from_source building_bundle_source "
    "building_index_generator generating_index injecting_rpms",
    "release": "assembling_release creating_release invalid_release creating_release_images creating_stable_images "
    "tagging_output_image promoting_images executing_post",
    "cleanup": "releasing_lease releasing_ip_pool_lease releasing_cluster_claim",
}
_PHASE_OF_REASON = {reason: phase for phase, reasons in _REASONS.items() for reason in reasons.split()}
# Tried on "<step name>: <error>", since with several failed steps the reason lines do not say which is whose.
_PHASE_OF_ERROR = {
    "lease": re.compile(r"failed to acquire (?:\w+ ){0,3}lease|cluster claim"),
    "cleanup": re.compile(r"failed to release (?:\w+ ){0,3}lease"),
    "clone": re.compile(r"^src(?:-\w+64\w*)?: |^Clone the correct source"),
    "build": re.compile(r"the build \S+ failed|error occurred handling build|^Build |^Store build results"),
    "release": re.compile(
        r"^\[output|^Create the release|^Tag the image|^Promote|promotion pod|\"release-(?:latest|initial)\""
    ),
    "setup": re.compile(r"^\[(?:input|release)|^Find (?:the|all of the) input|^Import the release"),
}

_LEASE = "the lease server"
_OWN_PREFIX = re.compile(r"(?:INFO|WARN|ERRO|FATA)\[\d{4}-\d\d-\d\dT[\d:]{8}Z\] ?")
_EVENT = re.compile(
    r"Running step (?P<started>\S+)\.$"
    r"|Executing test (?P<container>\S+)$"
    r"|Step (?!phase )(?P<ended>\S+) (?P<result>failed|succeeded) after "
    r"|Step phase (?P<phase_ended>pre|test|post) (?:failed|succeeded) after "
    r"|Running multi-stage (?:phase (?P<phase>pre|test|post)|test (?P<test>\S+))$"
    r"|Logs for container \S+ in pod (?P<echoed>\S+):"
    r"|Build (?P<built>\S+) failed, printing logs:"
    r"|(?:Pod|Step) (?P<excused>\S+) is running in best-effort mode"
    r"|Reporting job state '(?P<state>\w+)'(?: with reason '(?P<reason>[\w:]+)')?"
    r"|(?P<summary>Some steps failed:)"
    r"|(?P<interrupt>Process interrupted with signal|Received signal\.\s+signal=interrupt)"
    r"|Ran for \d|Releasing leases? (?:for test (?P<leased>\S+))?|Signalling observer "
)
_SUMMARY_ITEM = re.compile(r"^ *\* (?=\S)|^(?=(?:error: )?could not run steps: )", re.MULTILINE)
_GRAPH_STEP = re.compile(r"(?:error: )?could not run steps: step (\S+) failed: ")
_FAILED_PHASE = re.compile(r'"([\w.-]{1,253})" (pre|test|post) steps failed')
_PHASE_OR_POD = re.compile(
    rf'{_FAILED_PHASE.pattern}|"([\w.-]{{1,253}})" pod "([\w.-]+)" |(?=failed to create or restart ([\w.-]+) pod)'
)
_REGISTRY_LINKS = re.compile(
    r"^Link to step on .{0,99}/reference/([\w.-]+)\nLink to job .{0,400}?&test=([\w.-]+)(.*)", re.MULTILINE
)
_CONTAINER_EXIT = re.compile(r"Container \S+ exited with code \d+, reason (?!Error\b)\w+")
# Newer versions of ci-operator name only the step.
_STEP_CASE = re.compile(r"Run multi-stage (?:test (\S+) - (\S+) container (\S+)|step (\S+))")
_PHASE_CASE = re.compile(r"Run multi-stage test (pre|test|post) phase")
_JOB_TIMEOUT = re.compile(r"Process did not finish before \S+ timeout")
_NAMED_IN_CASE = re.compile(r"^(?:Run test|Build image|Build the|Find the input image) (\S+)")
_CANCELLED = re.compile(r"could not watch pod: context canceled|^execution cancelled")
_FAILED_BUILD = re.compile(r"the build (\S+) failed")
_FAILED_POD = re.compile(r"the pod [\w-]+/(\S+) failed")


class Step(Struct, frozen=True):
    """A failed step. `error` is what ci-operator says of it; `output` is what the step printed.

    `first` is false when the log was cut and an earlier step may have failed too.
    """

    name: str
    phase: str
    test: str = ""
    error: str = ""
    error_source: str = BUILD_LOG
    output: str = ""
    source: str = BUILD_LOG
    interrupted: bool = False
    first: bool = True

    @property
    def pod(self) -> str:
        return f"{self.test}-{self.name}" if self.test else self.name

    def with_output(self, output: str, source: str) -> "Step":
        """Several files hold the end of the same output, and the longest end is the most use."""
        return replace(self, output=output, source=source) if len(output) >= len(self.output) else self


class StepGraph(Struct, frozen=True):
    """`failed` is in the order of blame. `interruption` is the line that shows the whole job being stopped."""

    failed: tuple[Step, ...] = ()
    passed: frozenset[str] = frozenset()
    state: str = ""
    interruption: str = ""
    running: str = ""

    @property
    def timed_out(self) -> bool:
        return bool(_JOB_TIMEOUT.search(self.interruption))


class _JsonLine(Struct):
    level: str
    msg: str
    time: str


def read_step_graph(log: str, operator: JUnit | None = None) -> StepGraph:
    walk = _Walk()
    for line in _plain_lines(log):
        walk.read(line)
    steps = _failed_steps(walk, operator or JUnit(()))
    failed = [
        replace(step.with_output(walk.output_of(step), BUILD_LOG), interrupted=walk.cut_short(step))
        for pod, step in steps.items()
        if pod not in walk.excused
    ]
    failed.sort(key=lambda step: (step.interrupted, PHASES.index(step.phase)))
    test = next((step.test for step in failed if step.test), walk.test)
    passed = walk.passed | {step.pod for step in _step_cases(operator.having("passed") if operator else (), test)}
    stopped = next((step for step in failed if step.interrupted), Step("", ""))
    running = walk.running.removeprefix(f"{walk.test or stopped.test}-") or stopped.name
    # The end of a long log may no longer hold the signal, only its effect on a step.
    interruption = walk.interruption or stopped.error
    return StepGraph(tuple(failed), frozenset(passed - set(steps)), walk.state, interruption, running)


def step_that_logged(path: str) -> Step | None:
    """The step whose log a file is, if it still lies where ci-operator put it."""
    place = re.search(rf"/artifacts/([\w.-]+)/([\w.-]+)/{BUILD_LOG}(?:\.gz)?$", path)
    return Step(place[2], guessed_phase(place[2]), place[1]) if place else None


def _failed_steps(walk: "_Walk", operator: JUnit) -> dict[str, Step]:
    """By pod. The closing summary and the phases' cases name only steps that failed the job, so they come first."""
    summary, cases = "\n".join(walk.summary), operator.having("failed")
    steps = {step.pod: step for step in _summarised(summary, walk.reasons)}
    for case in cases:
        for step in _pods(case.failure, phase[1], OPERATOR_JUNIT) if (phase := _PHASE_CASE.match(case.name)) else ():
            steps[step.pod] = steps.get(step.pod, step).with_output(step.output, step.source)
    named = [step for step in steps.values() if step.test]
    said = _FAILED_PHASE.search(summary)
    test = named[0].test if named else said[1] if said else walk.test
    recorded = _step_cases(cases, test)
    if not named:
        # Any step that failed will have to do, though it may be a best-effort one.
        found = [*(recorded if said or not steps else ()), *(walk.step(pod, test) for pod in walk.failed)]
        found = [step for step in found or walk.linked_steps() if not is_observer(step.pod)]
        if found and said:
            found[0] = replace(found[0], phase=said[2], first=True)
            steps.pop(test, None)
        for step in found:
            steps.setdefault(step.pod, step)
    for step in recorded:
        if step.pod in steps:
            steps[step.pod] = steps[step.pod].with_output(step.output, step.source)
    return steps or {step.pod: step for step in _graph_cases(cases, walk.reasons)}


def _plain_lines(log: str) -> Iterator[str]:
    """ci-operator.log holds the same messages as the build log, one JSON object to a line."""
    for line in log.splitlines()[-MOST_LINES:]:
        if line.lstrip().startswith('{"level":'):
            try:
                entry = msgspec.json.decode(line, type=_JsonLine)
            except (msgspec.DecodeError, RecursionError):
                yield line
            else:
                if entry.level not in ("debug", "trace"):
                    yield from f"{entry.level[:4].upper()}[{entry.time}] {entry.msg}".splitlines()
        else:
            yield line


class _Walk:
    """Follows the log from line to line. A log that was cut may begin inside a step's echoed output."""

    def __init__(self) -> None:
        self.summary: list[str] = []
        self.reasons: list[str] = []
        self.failed: dict[str, str] = {}
        self.passed: set[str] = set()
        self.excused: set[str] = set()
        self.state = self.test = self.running = self.interruption = ""
        self._phase = self._timeout = ""
        self._from_the_start = False
        self._failed_before_interruption: set[str] = set()
        self._outputs: dict[str, list[str]] = {"": []}
        self._into: list[str] | None = self._outputs[""]

    def read(self, line: str) -> None:
        prefix = _OWN_PREFIX.match(line := line.strip())
        text = line[prefix.end() :] if prefix else line
        if prefix and (event := _EVENT.match(text)):
            self._handle(event)
            return
        if self._into is not self.summary:
            if "Process did not finish" in text and (timeout := _JOB_TIMEOUT.search(text)):
                self._timeout = timeout[0]
            # People paste the closing summary without its heading.
            if _GRAPH_STEP.match(text.lstrip(" *")):
                self._into = self.summary
        if self._into is not None:
            self._into.append(text)
        if "current capacity: " in text:
            self._outputs[_LEASE] = [text]

    def step(self, pod: str, test: str) -> Step:
        name = pod.removeprefix(f"{test}-")
        return Step(name, self.failed[pod] or guessed_phase(name), test, first=self._from_the_start)

    def linked_steps(self) -> list[Step]:
        """For a log that begins inside the closing summary, where each step's output is followed by its links."""
        text, steps, start, phase = "\n".join(self._outputs.get("", ())), [], 0, ""
        for links in _REGISTRY_LINKS.finditer(text):
            output = text[start : links.start()].removesuffix("---\n")
            steps.append(Step(links[1], phase or guessed_phase(links[1]), links[2], output=output, first=False))
            start, phase = links.end(), said[2] if (said := _FAILED_PHASE.search(links[3])) else phase
        return steps

    def output_of(self, step: Step) -> str:
        named = _FAILED_BUILD.search(step.error) or _FAILED_POD.search(step.error)
        names = [_LEASE if step.phase == "lease" else named[1] if named else step.pod, step.pod]
        if not step.test and step.phase in ("test", "build"):  # nothing ran after it, so a cut log begins inside it
            names.append("")
        return "\n".join(next((self._outputs[name] for name in names if self._outputs.get(name)), []))

    def cut_short(self, step: Step) -> bool:
        """A step that failed before the part of the log that was read is in neither list."""
        if not self.interruption:
            return bool(_CANCELLED.search(step.error))
        if step.pod in self.failed:
            return step.pod not in self._failed_before_interruption
        return "cancel" in step.error or "received interrupt" in step.output

    def _handle(self, event: re.Match[str]) -> None:
        self._into = None
        if name := event["echoed"] or event["built"]:
            self._into = self._outputs.setdefault(name, [])
        elif event["container"]:  # people and tools leave out the heading of a container's output
            self._into = self._outputs.setdefault(event["container"], [])
        elif event["summary"]:
            self._into = self.summary
        elif event["ended"]:
            self._step_ended(event["ended"], event["result"] == "failed")
        elif event["interrupt"] and not self.interruption:
            self.interruption = self._timeout or event.string
            self._failed_before_interruption = set(self.failed)
        elif event["phase_ended"]:
            self.failed = {pod: phase or event["phase_ended"] for pod, phase in self.failed.items()}
        elif event["state"]:
            self.state = event["state"]
            self.reasons += filter(None, [event["reason"]])
        elif event["excused"]:
            self.excused.add(event["excused"])
        self._phase, self.test = event["phase"] or self._phase, event["test"] or self.test or event["leased"] or ""
        self._from_the_start |= bool(event["test"])
        if not self.interruption:
            self.running = event["started"] or event["container"] or ("" if event["summary"] else self.running)

    def _step_ended(self, pod: str, failed: bool) -> None:
        self._timeout = ""  # it was the step's own limit, not the job's
        if not failed:
            self.passed.add(pod)
            return
        self.failed[pod] = self._phase
        if not self.running and pod not in self._outputs:  # the log begins inside this step's echo
            self._outputs[pod] = self._outputs.pop("", [])


def _summarised(summary: str, reasons: Sequence[str]) -> Iterator[Step]:
    for item in _items(summary):
        graph_step = _GRAPH_STEP.match(item)
        name, message = (graph_step[1], item[graph_step.end() :]) if graph_step else ("", item)
        yield from list(_pods(message, "", BUILD_LOG)) or [_graph_step(name, message, reasons, BUILD_LOG)]


def _items(summary: str) -> list[str]:
    """Echoed output has bullets of its own, so after the first item only ci-operator's own words start another."""
    items: list[str] = []
    for part in _SUMMARY_ITEM.split(summary):
        if _GRAPH_STEP.match(part) or (part.strip() and not items):
            items.append(part.strip())
        elif items:
            items[-1] += f"\n* {part}"
    return items


def _pods(message: str, phase: str, source: str) -> Iterator[Step]:
    marks, test = list(_PHASE_OR_POD.finditer(message)), ""
    for mark, following in zip(marks, [*marks[1:], None], strict=False):
        test, phase, pod = mark[1] or mark[3] or test, mark[2] or phase, mark[4] or mark[5]
        if pod and phase and test:
            error, output = _error_and_output(message[mark.end() : following.start() if following else None])
            yield Step(pod.removeprefix(f"{test}-"), phase, test, error, source, output, source)


def _error_and_output(message: str) -> tuple[str, str]:
    """A container's last output stands between two `---` lines, and a build's follows a blank line."""
    head, fence, rest = message.partition("\n---\n")
    if fence:
        return "\n".join([head.partition("\n")[0], *_CONTAINER_EXIT.findall(head)]), rest.rpartition("\n---")[0] or rest
    head, _, rest = message.partition("\n\n") if _FAILED_BUILD.search(message) else (message, "", "")
    return head.partition("\nLink to step")[0].strip(), rest


def _graph_step(name: str, message: str, reasons: Sequence[str], source: str, title: str = "") -> Step:
    error, output = _error_and_output(message)
    text = f"{title or name}: {error[:1000]}"
    phases = (phase for phase, pattern in _PHASE_OF_ERROR.items() if pattern.search(text))
    by_reason = (_PHASE_OF_REASON[r] for chain in reasons for r in reversed(chain.split(":")) if r in _PHASE_OF_REASON)
    ran = "ContainerFailed" in error or title.startswith("Run test ")
    unexplained = "test" if ran else next(by_reason, "test" if " pod " in error else "setup" if name else "config")
    said = _FAILED_PHASE.match(error)
    return Step(name, said[2] if said else next(phases, unexplained), "", error, source, output, source)


def _step_cases(cases: Iterable[Case], test: str) -> list[Step]:
    steps = []
    for case in cases:
        if match := _STEP_CASE.match(case.name):
            name = match[4] or match[2].removeprefix(f"{match[1]}-")
            output = case.failure if match[3] in ("test", None) else ""
            steps.append(Step(name, guessed_phase(name), match[1] or test, output=output, source=OPERATOR_JUNIT))
    return steps


def _graph_cases(cases: Iterable[Case], reasons: Sequence[str]) -> Iterator[Step]:
    for case in cases:
        if not _STEP_CASE.match(case.name):
            named = _NAMED_IN_CASE.match(case.name)
            yield _graph_step(named[1] if named else "", case.failure, reasons, OPERATOR_JUNIT, case.name)


def is_observer(pod: str) -> bool:
    """Such a pod runs beside the steps, and fails no job."""
    return "-observers-" in f"-{pod}"


def guessed_phase(name: str) -> str:
    if re.search(r"gather|deprovision|teardown|destroy|dump|cleanup", name):
        return "post"
    return "pre" if re.search(r"\b(?:conf|install|provision|setup|create|acquire)\b", name) else "test"
