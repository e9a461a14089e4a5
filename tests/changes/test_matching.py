import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.changes.matching import Change, Clue, FailureText, changed_file, match_changes, to_blame
from bot.changes.repos import repo_table
from bot.failures.operators import known_operators
from bot.messages.changes import reasons
from bot.model.failure import Failure

PANIC = "panic: runtime error: index out of range [3] with length 3"
STACK = f"""{PANIC}

goroutine 1 [running]:
runtime.goPanicIndex(...)
\t/usr/lib/golang/src/runtime/panic.go:115 +0x74
github.com/openshift/lamp/vendor/github.com/acme/wick.Trim()
\t/go/src/github.com/openshift/lamp/vendor/github.com/acme/wick/trim.go:9 +0x1
github.com/openshift/lamp/pkg/light.On()
\t/go/src/github.com/openshift/lamp/pkg/light/on.go:40 +0x2d4
main.main()
\t/go/src/github.com/openshift/lamp/cmd/lamp/main.go:12 +0x1

goroutine 7 [select]:
github.com/openshift/lamp/pkg/idle.Wait()
\t/go/src/github.com/openshift/lamp/pkg/idle/wait.go:5 +0x1
"""
GINKGO = "[sig-apps] Lamps should keep the wick trimmed overnight [Suite:openshift/conformance/parallel]"
DEGRADED = "Cluster operator dns Degraded is True with Bad: unknown plugin option forwardBufferSize"
TWO_BEGAN = 'Listing tests for "oc-tests-ext"\nListing tests for "olmv1-tests-ext"'
LISTING = "error: encountered errors while listing tests: invalid character 'W' looking for beginning of value"


def hunk(*lines, at=100, heading=""):
    return "\n".join([f"@@ -{at},1 +{at},1 @@ {heading}", *lines])


def change(repo, patches, number=1, title="Tidy up"):
    files = tuple(changed_file(path, patch) for path, patch in patches.items())
    return Change(f"openshift/{repo}#{number}", title, (), files, True, True)


def failure(error, tests=(), text="", jobs=()):
    return FailureText([Failure(error, tuple(tests))], text, jobs)


def alone(text, one):
    return next(iter(match_changes(text, [one])), None)


EDIT = hunk("-a", "+b")
STRONG = {
    "the program's innermost frame": (
        failure(PANIC, text=STACK),
        change("lamp", {"pkg/light/on.go": EDIT}),
        "the crash's stack passes through pkg/light/on.go:40, in a file that it changed",
    ),
    "an outer frame on a new line": (
        failure(PANIC, text=STACK),
        change("lamp", {"cmd/lamp/main.go": hunk(" a", "-b", "+c", at=11)}),
        "the crash's stack passes through cmd/lamp/main.go:12, in a file that it changed",
    ),
    "a compile error": (
        failure("pkg/light/on.go:40:2: undefined: glow"),
        change("lamp", {"pkg/light/on.go": EDIT}),
        "the error is at pkg/light/on.go:40, in a file that it changed",
    ),
    "a new Ginkgo test": (
        failure("timed out", [GINKGO]),
        change(
            "origin", {"test/extended/l.go": hunk('+g.It("should keep the wick trimmed overnight [Slow]", func() {')}
        ),
        "it added the failed test, [sig-apps] Lamps should keep the wick trimmed overnight",
    ),
    "a new monitor test": (
        failure("", ["[Monitor:lamps][sig-apps] lamps in ns/shed must never flicker twice"]),
        change(
            "origin",
            {"pkg/monitortests/l.go": hunk('+testName := fmt.Sprintf("lamps in %s must never flicker twice")')},
        ),
        "it added the failed test, [sig-apps] lamps in ns/shed must never flicker twice",
    ),
    "a new Go test": (
        failure("expected 1, got 2", ["TestSync"]),
        change("lamp", {"pkg/a_test.go": hunk("+func TestSync(t *testing.T) {")}),
        "it added the failed test, TestSync",
    ),
    "a missing file that it named": (
        failure("open /etc/lamp/lamp-wick-sizes.yaml: no such file or directory"),
        change("installer", {"pkg/a.go": hunk('+read("/etc/lamp/lamp-wick-sizes.yaml")')}),
        "it added lamp-wick-sizes.yaml, the file that the error names",
    ),
    "a missing name that it removed": (
        failure('configmaps "lamp-wick-sizes" not found'),
        change("lamp", {"manifests/cm.yaml": hunk("-  name: lamp-wick-sizes", "+  name: sizes")}),
        "it removed lamp-wick-sizes, which the error names, from cm.yaml",
    ),
    "the operator and a name": (
        failure(DEGRADED),
        change("cluster-dns-operator", {"pkg/corefile.go": hunk("+  forwardBufferSize 512")}),
        "its repository builds the dns operator, which the failure names",
    ),
    "the operator and its new message": (
        failure("Cluster operator dns Degraded is True with Bad: upstream 3 is outside the permitted subnets"),
        change(
            "cluster-dns-operator", {"a.go": hunk('+fmt.Errorf("upstream %d is outside the permitted subnets", n)')}
        ),
        'it added the message "is outside the permitted subnets", which is in the error',
    ),
    "the binary that did not finish": (
        failure(
            LISTING,
            text=f'{TWO_BEGAN}\nListed 3 tests for "oc-tests-ext"',
        ),
        change("operator-framework-operator-controller", {"openshift/tests-extension/main.go": EDIT}),
        "its repository builds olmv1-tests-ext, the one test binary that never finished listing, "
        "and it changed that binary's openshift/tests-extension/main.go",
    ),
}
WEAK = {
    "the repository alone": (failure(DEGRADED), change("cluster-dns-operator", {"a.go": EDIT}), Clue.OPERATOR),
    "an operand": (failure(DEGRADED), change("coredns", {"a.go": EDIT}), Clue.OPERAND),
    "a name alone": (failure(DEGRADED), change("lamp", {"a.go": hunk("+forwardBufferSize")}), Clue.NAME_ADDED),
    "a name that only moved": (
        failure(DEGRADED),
        change("cluster-dns-operator", {"a.go": hunk("-forwardBufferSize 1", "+forwardBufferSize 2")}),
        Clue.OPERATOR,
    ),
    "a name in a unit test": (
        failure(DEGRADED),
        change("cluster-dns-operator", {"a.go": EDIT, "a_test.go": hunk("+forwardBufferSize")}),
        Clue.OPERATOR,
    ),
    "an outer frame": (failure(PANIC, text=STACK), change("lamp", {"cmd/lamp/main.go": EDIT}), Clue.CALLER),
    "a vendored frame": (
        failure(PANIC, text=STACK),
        change("lamp", {"vendor/github.com/acme/wick/trim.go": ""}),
        Clue.CRASH,
    ),
    "a frame in a sweeping change": (
        failure(PANIC, text=STACK),
        change("lamp", {"pkg/light/on.go": EDIT} | {f"pkg/{n}.go": EDIT for n in range(60)}),
        Clue.CALLER,
    ),
    "a line in a shared helper": (
        failure("fail [github.com/openshift/origin/test/extended/util/client.go:100]: timed out"),
        change("origin", {"test/extended/util/client.go": EDIT}),
        Clue.FAILING_LINE,
    ),
    "an edited test": (
        failure("expected 1, got 2", ["TestSync"]),
        change("lamp", {"a_test.go": hunk("-a", "+b", heading="func TestSync(t *testing.T) {")}),
        Clue.TEST_EDITED,
    ),
    "a new test in a mass failure": (
        failure("", ["TestSync", *(f"TestOther{n}" for n in range(20))]),
        change("lamp", {"a_test.go": hunk("+func TestSync(t *testing.T) {")}),
        Clue.TEST_ADDED,
    ),
    "a feature gate": (
        failure("", ["[OCPFeatureGate:Lamps] should glow"]),
        change("api", {"payload-manifests/featuregates/Default.yaml": hunk('-"name": "Lamps"', '+"name": "Lamps"')}),
        Clue.GATE_SET,
    ),
    "a title": (failure("the wick trimmer hung"), change("a", {}, title="Add wick trimmers"), Clue.TITLE_WORDS),
}
UNRELATED = {
    "common words": (
        failure("failed to create the cluster: context deadline exceeded"),
        change("lamp", {"a.go": hunk('+errors.New("context deadline exceeded")')}, title="Create the cluster"),
    ),
    "the same path in another repository": (failure(PANIC, text=STACK), change("torch", {"pkg/light/on.go": EDIT})),
    "another program's copy of a library": (
        failure(PANIC, text=STACK),
        change("torch", {"vendor/github.com/acme/wick/trim.go": ""}),
    ),
    "a goroutine that did not crash": (failure(PANIC, text=STACK), change("lamp", {"pkg/idle/wait.go": EDIT})),
    "a crash that is not the error": (failure("timed out", text=STACK), change("lamp", {"pkg/light/on.go": EDIT})),
    "the operator's own tests": (failure(DEGRADED), change("cluster-dns-operator", {"test/e2e/a_test.go": EDIT})),
    "a call to the failed check": (
        failure("", ["TestCreate/EnsureWickTrimmed"]),
        change("lamp", {"test/b_test.go": hunk("+// EnsureWickTrimmed is slow", "+EnsureWickTrimmed(t)")}),
    ),
    "a title that many tests have": (
        failure("", ["[sig-apps] Lamps with a very long wick, when lit at night, should not return an error"]),
        change("origin", {"test/extended/b.go": hunk('+g.It("should not return an error", func() {')}),
    ),
    "another platform": (
        failure("Cluster operator machine-api is not available", jobs=["e2e-aws-ovn"]),
        change("machine-api-provider-gcp", {"a.go": EDIT}),
    ),
    "two unfinished binaries": (
        failure(LISTING, text=TWO_BEGAN),
        change("oc", {"cmd/oc-tests-ext/main.go": EDIT}),
    ),
}


@pytest.mark.parametrize("case", STRONG)
def test_strong_evidence_blames_one_change_alone_and_among_a_hundred(case):
    text, culprit, reason = STRONG[case]
    others = [change(f"repo-{n}", {"pkg/light/on.go2": EDIT}, n) for n in range(99)]
    for changes in ([culprit], [*others, culprit]):
        blamed = to_blame(match_changes(text, changes))
        assert blamed.change == culprit
        assert reason in reasons(blamed)


@pytest.mark.parametrize("case", WEAK)
def test_weak_evidence_makes_a_suspect_and_blames_nobody(case):
    text, suspect, clue = WEAK[case]
    match = alone(text, suspect)
    assert clue in [reason.clue for reason in match.reasons]
    assert not match.is_strong
    assert to_blame([match]) is None
    assert reasons(match)


@pytest.mark.parametrize("case", UNRELATED)
def test_a_change_with_no_real_tie_is_left_out(case):
    assert alone(*UNRELATED[case]) is None


def test_nobody_is_blamed_when_two_changes_have_the_same_evidence():
    matches = match_changes(failure(PANIC, text=STACK), [change("lamp", {"pkg/light/on.go": EDIT}, n) for n in (1, 2)])
    assert [match.is_strong for match in matches] == [True, True]
    assert to_blame(matches) is None


def test_a_huge_change_does_not_win_by_size():
    words = hunk(*(f"+wick trimmer jammed spindle {n}" for n in range(2000)))
    huge = change("big", {f"pkg/{n}.go": words for n in range(5)})
    small = change("small", {"pkg/a.go": hunk("+wickTrimmer.start()")}, title="Start the wick trimmer")
    assert match_changes(failure("wick trimmer jammed on its spindle"), [huge, small])[0].change == small


def test_a_change_known_only_by_its_title_and_images_is_ranked():
    known = Change("openshift/csi-operator#5", "Tidy up", ("aws-ebs-csi-driver-operator",))
    match = alone(failure("pod/aws-ebs-csi-driver-operator-6c9f restarted 9 times"), known)
    assert reasons(match) == ["its repository builds aws-ebs-csi-driver-operator, which the error names"]


def test_every_operator_has_one_repository():
    built = [operator for part in repo_table().components for operator in part.operators]
    assert sorted(built) == sorted(known_operators())


@given(st.lists(st.tuples(st.sampled_from("+- "), st.text("ab@ +-", max_size=5)), max_size=20), st.integers(1, 500))
def test_a_diffs_added_lines_get_their_numbers_in_the_new_file(lines, start):
    file = changed_file("a.go", hunk(*map("".join, lines), at=start))
    new = [mark for mark, _ in lines if mark != "-"]
    assert [file.adds_line(start + n) for n in range(len(new) + 1)] == [*(mark == "+" for mark in new), False]
    assert file.added == "\n".join(text for mark, text in lines if mark == "+")


@given(st.text(), st.text(), st.text())
def test_any_text_can_be_matched(error, test, patch):
    matches = match_changes(failure(error, [test], error), [change("a", {"a.go": patch, "a_test.go": patch}, 1, test)])
    assert all(reasons(match) for match in matches)
