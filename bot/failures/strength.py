"""How plainly one line reports an error, whatever tool wrote it."""

import re

from bot.failures.statements import Statement

CRASH, ASSERTION, TOOL_ERROR, STATED_ERROR, FAILURE_WORDS, HINT = 10.0, 9.0, 7.0, 6.0, 4.0, 2.0

SHELL_ERROR = re.compile(
    r"unbound variable|command not found|bad substitution|: line \d+: (?!kill|wait|\s*\d+ )|^env: .{1,99}: No such file"
)
COMPILE_ERROR = re.compile(
    r"^(?:vet: )?[\w./@-]{1,200}\.(?:[a-z]{1,4}:\d+:\d+: |go:\d+: (?:undefined:|cannot find pack))"
    r"|^(?:\S{1,200} (?:- )?error )?TS\d{4}: "
)

_CRASH = re.compile(
    r"^(?:panic|fatal error): |\(core dumped\)|Segmentation fault|Observed a panic|^WARNING: DATA RACE"
    r"|reason OOMKilled"
)
FAILED_ASSERTION = re.compile(
    r"\bfail \[|\[(?:FAILED|PANICKED|TIMEDOUT)\] \w|^E +\w+(?:Error|Exception)\b|^AssertionError\b"
    r"|^\w+\.go:\d+: (?:Error: |.{0,200}\(-\w+,? \+\w+\))"
)
_TOOL_ERROR = re.compile(
    r"^(?:(?:fatal|failed): \[|[\w.]{0,100}[a-z](?:Error|Exception): |curl: \(\d)|An error occurred \("
    r"|^go: (?!downloading|finding|extracting|added|upgraded|downgraded|removed|found|warning|creating|to add)"
)
_STATED_ERROR = re.compile(
    r"^(?:[\w./-]{1,60}:(?:\d+:)? )?\W{0,3}(?i:error|fatal|fail(?:ed|ure)?)(?:[:!\]]| from server| running)"
    r"|\b(?:ERROR|FATAL|FAILED|FAIL)\b(?![_=])|Unexpected error|Timed out after|\bExpected\b.{0,300} to "
    r"|invalid memory address or nil pointer|^(?:ERR|E): |^[✗✖✘❌] ?\S"
    r"|^\w+: .{1,300}: (?:No such file or dir|Permission denied)"
)
# The patterns below are matched against the line in lower case.
_OPENS_WITH_FAILURE = re.compile(r"(?:\w+\.go:\d+: )?(?:failed to|unable to|could not|cannot|timed out)\b")
_FAILURE_WORDS = re.compile(
    r"(?<![\w/.-])(?:fail(?:ed|ure|ing|s)|errors?|unable to|cannot|can't|could ?n[o']t|timed out|deadline exceeded"
    r"|timeout (?:waiting|while|after|reached|at|exceeded|expired)|giving up|aborting|panic|killed"
    r"|race detected)(?![\w/=-])"
)
_CAUSE_WORDS = re.compile(
    r"(?<![\w/.-])(?:not (?:found|ready|available|set|exist|enough|contain|match|supported|allowed|running|healthy)"
    r"|no such|denied|refused|forbidden|unauthorized|exceeded|invalid|missing|degraded|unavailable|unreachable"
    r"|insufficient|no space|out of (?:memory|date|sync)|mismatch|unexpected|undefined|unknown \w+|unhealthy|never"
    r"|evicted|expired|incorrect|inconsistent|did not|does ?n[o']t|no route|reset by peer|bad gateway|i/o timeout"
    r"|wanted|want|but got|too many|closed by|regression|violat\w+|crashloopbackoff|imagepullbackoff"
    r"|broken pipe|change ?point|(?:higher|greater|longer) than|at or above|waiting on)(?![\w/=-])"
)
_HARMLESS = re.compile(
    r"\b(?:0|no|without) (?:errors?|fail)|(?:errors?|failed|failures?)\W{1,3}(?:0|null|nil|none|false)\b"
    r"|\bignor(?:ing|ed)\b|\bsuccessfully\b|\bas ?expected\b|non-?fatal|deprecat|\bskipping\b|\bcontinuing\b"
    r"|degraded(?: is |=)false|not degraded|^\"\w+\": |^(?:passed|started|skipped|step): |^<test|^task \["
    r"|\bas desired\b|unable to read consumer identity"
)
# They say only that something failed, which is known already.
_WRAPPER = re.compile(
    # Prow and ci-operator
    r"(?:error: )?failed to execute wrapped command|error executing test process|process gracefully exited"
    r"|entrypoint received interrupt|process did not exit before|could not kill process|link to (?:step|job)"
    r"|container \S+ exited .* error$|some steps failed:|skipped directory .* when creating secret"
    r"|.{0,200}?the pod \S+ failed after \S+ \([^)]*\): containerfailed"
    # shells and build tools
    r"|g?make(?:\[\d+\])?: (?:\*\*\*|leaving|entering)|exiting with |terraform does not automatically"
    r"|(?:-\w, )?--[\w-]+(?: \w+)?  "  # a line of a usage text
    r"|tar: (?:removing|exiting|error is not)|\S+ +: ok=\d|https?://\S+$"
    r"|error: build error: .{0,600}exit (?:status|code):? \d+$|\[signal sig"
    r"|traceback \(most|during handling of the above|the above exception was"
    # test runners
    r"|ginkgo exit error|--- (?:fail|pass|skip)|=== |(?:fail|pass|ok)(?:\t|!|$)|done \d+ tests|test suite failed"
    r"|failing tests:|blocking test failures:|reporting job state"
    r"|\[failed\] in \[|(?:msg|s|err|message|stderr|body): [\"<]|\w+: (?:\{$|<\*|nil,$)|occurred$|test:\s"
    r"|(?:suite run returned error|error running options|error: error running a test suite|error): "
    r"(?:\d+ (?:blocking )?fail|failed due to a monitortest|failed because an invariant)"
    r"|failed during \w+$|\d+ tests failed during this blip|\d+ unwelcome but acceptable"
    # the aggregator and the installer
    r"|command failed error=\"some tests failed"
    r"|(?:name|testsuitename|summary|passes|failures|skips|- jobrunid|humanurl|gcsartifacturl):"
    r"|cluster initialization failed because|the cluster should be accessible|the 'wait-for install"
    r"|installer exit with code"
)
# A line made of these alone is a wrapper too, whichever tool wrote it.
_EMPTY_WORD = re.compile(
    r"an?|the|with|due|to|of|errors?|fatal|fail(?:ed|ure)?|occurred|run|command|job|script|step|process|build|tests?"
    r"|exit(?:ed|ing)?|terminated|returned|finished|non|zero|code|status|report"
)
_WORD = re.compile(r"[^\W\d]+")
RETRY = re.compile(r"\bretry(?:ing)?\b(?<!not retrying)|\btrying again|\bwill try|\battempt \d")


def is_wrapper(lower: str) -> bool:
    return bool(_WRAPPER.match(lower)) or all(_EMPTY_WORD.fullmatch(word[0]) for word in _WORD.finditer(lower))


def is_harmless(lower: str) -> bool:
    return bool(_HARMLESS.search(lower))


def last_trouble(text: str) -> int:
    """Where the last words that report a failure or name a cause begin, or zero."""
    found = (match.start() for words in (_FAILURE_WORDS, _CAUSE_WORDS) for match in words.finditer(text.lower()))
    return max(found, default=0)


def reports_failure(lower: str) -> bool:
    return bool(_FAILURE_WORDS.search(lower))


def strength_of(line: Statement, lower: str) -> float:
    """Zero for a line that reports no trouble."""
    text = line.text
    if COMPILE_ERROR.match(text):
        return TOOL_ERROR + 1
    if _CRASH.search(text):
        return CRASH
    if FAILED_ASSERTION.search(text) or text.startswith("CONFLICT ("):
        return ASSERTION
    if line.level != "error" and is_harmless(lower):
        return 0
    if _TOOL_ERROR.search(text) or SHELL_ERROR.search(text):
        return TOOL_ERROR
    if line.level == "error" or _STATED_ERROR.search(text):
        return STATED_ERROR
    if reports_failure(lower):
        return FAILURE_WORDS + bool(_OPENS_WITH_FAILURE.match(lower) or ' error="' in lower)
    return HINT if _CAUSE_WORDS.search(lower) else 0


def adjustment(line: Statement, lower: str) -> float:
    """Up for naming a cause; down for a low log level, an attempt that will be repeated, or saying little."""
    return (
        bool(_CAUSE_WORDS.search(lower))
        - {"info": 2.5, "warning": 2}.get(line.level, 0)
        - 2 * bool(RETRY.search(lower))
        - 1.5 * (lower.endswith(":") or len(lower) < 20)
    )
