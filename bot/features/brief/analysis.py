"""Where in the source a failure is, and the command that runs the failed test again."""

import re
import shlex
from collections.abc import Iterator, Sequence

from bot.features.brief.records import SourcePlace
from bot.formats.tested_code import TestedCode

MOST_PLACES = 6
MOST_COMMANDS = 3
SEARCHED = 40_000

_PLACE = re.compile(
    r"(?<![\w./@+-])([\w./@+-]{1,300}\.(?:go|py|[jt]sx?|java|groovy|rs|rb|sh|c|cc|cpp))"
    r"(?::|\", line |: line )(\d{1,6})\b"
)
_ELSEWHERE = re.compile(
    r"(?:^|/)(?:runtime|testing|reflect|site-packages|node_modules|onsi|stretchr|usr/lib|usr/local/go)/|^/bin/|^/tmp/"
)
# A logger names the line that logged, which is not where anything failed.
_LOGGED_AT = re.compile(r"(?m)^[IWE]\d{4} [\d:.]+ +\d+ \S+\]")
_GO_TEST = re.compile(r"Test\w*(?:/\S+)?")
_GO_PACKAGE = re.compile(r"^\s*(?:FAIL\s+|=== FAIL: )([\w.-]+(?:/[\w.-]+)+)\s", re.MULTILINE)
_MAKE = re.compile(r"^make: \*\*\* \[(?:\S+:\d+: )?([\w./-]+)\] Error", re.MULTILINE)
_GINKGO = re.compile(r"\[It\] |\[(?:FAILED|PANICKED|TIMEDOUT)\]|^Ran \d+ of \d+ Specs", re.MULTILINE)


def source_places(error: str, text: str, tested: TestedCode) -> tuple[SourcePlace, ...]:
    """Those of the error first. The frames of runtimes and test frameworks are left out."""
    text = text if len(text) <= 2 * SEARCHED else f"{text[:SEARCHED]}\n{text[-SEARCHED:]}"
    named = _PLACE.findall(_LOGGED_AT.sub("", f"{error}\n{text}"))
    places = dict.fromkeys((path, int(line)) for path, line in named if not _ELSEWHERE.search(path))
    return tuple(SourcePlace(path, line, _on_github(path, line, tested)) for path, line in list(places)[:MOST_PLACES])


def rerun_commands(tests: Sequence[str], output: str, package: str = "") -> tuple[str, ...]:
    """Only where a name or the step's output shows which runner it was. `package` is the first test's JUnit class."""
    commands = dict.fromkeys(command for test in tests[:MOST_COMMANDS] for command in _of_test(test, output, package))
    if not commands and (target := _MAKE.findall(output)):
        return (shlex.join(["make", target[-1]]),)
    return tuple(commands)


def _of_test(name: str, output: str, package: str) -> Iterator[str]:
    if "[Suite:" in name:
        yield shlex.join(["openshift-tests", "run-test", name])
    elif _GO_TEST.fullmatch(name):
        packages = set(_GO_PACKAGE.findall(output))
        package = package if re.fullmatch(r"\w[\w.-]*(?:/[\w.-]+)+", package) else ""
        where = package or (packages.pop() if len(packages) == 1 else "./...")
        yield shlex.join(["go", "test", where, "-run", "/".join(f"^{_escaped(part)}$" for part in name.split("/"))])
    elif re.match(r"\w[\w./-]*\.py::", name):
        yield shlex.join(["pytest", name])
    elif re.fullmatch(r"//[\w./-]+:[\w.-]+", name):
        yield shlex.join(["bazel", "test", name])
    elif "openshift-tests" not in output and not name.startswith(("[Monitor:", "[Jira:")) and _GINKGO.search(output):
        # Labels follow a spec's name in JUnit, and are no part of what the focus is matched with.
        spec = re.sub(r"(?: \[[^\[\]]*\])+$", "", name.replace("[It] ", ""))
        yield shlex.join(["ginkgo", f"--focus={_escaped(spec)}", "./..."])


def _escaped(text: str) -> str:
    """For Go's regular expressions."""
    return re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", text)


def _on_github(path: str, line: int, tested: TestedCode) -> str | None:
    pull = tested.pull
    repo, sha = (f"{pull.org}/{pull.repo}", pull.sha) if pull else (tested.repo, tested.base_sha)
    if not (repo and sha) or "@" in path:
        return None
    inside = path.partition(f"{repo}/")[2] or (path if re.match(r"(?:\./)?(?:pkg|cmd|test|internal)/", path) else "")
    return f"https://github.com/{repo}/blob/{sha}/{inside.removeprefix('./')}#L{line}" if inside else None
