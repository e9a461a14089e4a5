"""A sample description, in wiki markup, for each layout of bug that Sippy has written. All values are invented."""

from urllib.parse import quote, urlencode

SIPPY = "https://sippy.dptools.openshift.org/sippy-ng"
TEST = '[sig-network] DNS should resolve "cluster.local" names: UDP, then TCP. [Suite:openshift/conformance/parallel]'
OTHER_TEST = "install should succeed: cluster bootstrap"
TEST_ID = "openshift-tests:5d41402abc4b2a76b9719d911017c592"
COMPONENT = "Networking / DNS"
VARIANTS = {"Architecture": "amd64", "Network": "ovn", "Platform": "gcp", "Suite": "serial", "Upgrade": "none"}
SAMPLE = {"successes": 33, "failures": 6, "flakes": 1}
BASE = {"successes": 1180, "failures": 12, "flakes": 8}

_COMMON = {"component": COMPONENT, "confidence": 95, "pity": 5, "minFail": 3, "testId": TEST_ID, "testName": TEST}
_WINDOWS = {
    "baseRelease": "4.21",
    "baseStartTime": "2026-01-05 00:00:00",
    "baseEndTime": "2026-02-04 23:59:59",
    "sampleRelease": "4.22",
    "sampleStartTime": "2026-03-02 00:00:00",
    "sampleEndTime": "2026-03-09 23:59:59",
}
_OLD_VARIANTS = {"platform": "gcp", "arch": "amd64", "network": "ovn", "upgrade": "no-upgrade", "variant": "serial"}


def _details_link(variants):
    return f"{SIPPY}/component_readiness/test_details?{urlencode(_COMMON | _WINDOWS | variants, quote_via=quote)}"


LINK = _details_link(VARIANTS | {"dbGroupBy": ",".join(VARIANTS)})
OLD_LINK = _details_link(_OLD_VARIANTS | {"groupBy": "cloud,arch,network"})
ANALYSIS_LINK = f"{SIPPY}/tests/4.22/analysis?test={quote(TEST)}"
VIEW_LINK = f"{SIPPY}/component_readiness/main?view=4.22-main"

BLOCKS = """\
Sample (being evaluated) Release: 4.22
Start Time: 2026-03-02T00:00:00Z
End Time: 2026-03-09T23:59:59Z
Success Rate: 85.00%
Successes: 33
Failures: 6
Flakes: 1

Base (historical) Release: 4.21
Start Time: 2026-01-05T00:00:00Z
End Time: 2026-02-04T23:59:59Z
Success Rate: 99.00%
Successes: 1180
Failures: 12
Flakes: 8"""
_FOUND = "Component Readiness has found a potential regression in"
_PROBABILITY = "Probability of significant regression: 100.00%"
_EXPLAINED = """\
Significant regression detected.
Fishers Exact probability of a regression: 100.00%.
Test pass rate dropped from 99.00% to 85.00%."""

FORMS: dict[str, str] = {
    "A": f"The following test is failing:\n\n    {TEST}\n\nAdditional context here:\n\n{ANALYSIS_LINK}",
    "B": f"{_FOUND} {TEST}.\n\n{_PROBABILITY}\n\n{BLOCKS}\n\nView the test details report at {OLD_LINK}",
    "C": f"{_FOUND} the following test:\n\n{{code}}{TEST}{{code}}\n\n{_PROBABILITY}\n\n{BLOCKS}\n\n"
    f"View the test details report at {LINK}",
    "D": f"{_FOUND} the following test:\n\n{{code}}{TEST}{{code}}\n\n{_EXPLAINED}\n\n{BLOCKS}\n\n"
    f"View the test details report at {LINK}",
    "E": f"(_Feel free to update this bug's summary to be more specific._)\n{_FOUND} the following test:\n\n"
    f"{{code:none}}{TEST}{{code}}\n\n{_EXPLAINED}\n\n{BLOCKS}\n\n"
    f"View the [test details report|{LINK}] for additional context.",
    "F": f"The following test is failing more than expected:\n\n{{code:none}}{TEST}{{code}}\n\n"
    f"See the [sippy test details|{ANALYSIS_LINK}] for additional context.",
    "G": f"""\
{{panel:title=AI-Generated Content|borderStyle=dashed}}
A model wrote this description. Check it before acting on it.
{{panel}}

*Filed from:* [Test Regression Details|{LINK}]

h3. Regressed Test

{{code:none}}
{TEST}
{{code}}

h3. Statistics

{{panel:title=Sample (being evaluated)|borderStyle=solid}}
*Release:* 4.22
*Time Period:* 2026-03-02T00:00:00Z to 2026-03-09T23:59:59Z
*Success Rate:* 85.0%
*Successes:* 33
*Failures:* 6
*Flakes:* 1
{{panel}}

{{panel:title=Base (historical)|borderStyle=solid}}
*Release:* 4.21
*Time Period:* 2026-01-05T00:00:00Z to 2026-02-04T23:59:59Z
*Success Rate:* 99.0%
*Successes:* 1,180
*Failures:* 12
*Flakes:* 8
{{panel}}

h3. Patterns

The failures are spread over the week.""",
    "H": f"{_FOUND} the following tests:{{code}}{TEST}{{code}}\n{_EXPLAINED}{{code}}{OTHER_TEST}{{code}}\n"
    "Extreme regression detected.\nFishers Exact probability of a regression: 100.00%.\n"
    "Test pass rate dropped from 98.00% to 71.43%.\n"
    f" h4. Useful Component Readiness Links:\n\n- Click [here|{VIEW_LINK}] for the current state.\n\n"
    " h4. Workflow Requirement:\n\nPlease triage these regressions.",
}
TESTS: dict[str, tuple[str, ...]] = {form: (TEST, OTHER_TEST) if form == "H" else (TEST,) for form in FORMS}
# The forms that state SAMPLE and BASE. The others name tests only.
WITH_COUNTS = "BCDEG"
