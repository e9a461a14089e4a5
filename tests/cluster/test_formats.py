"""The same intervals give the same findings, however they are written, repeated, laid out or stored."""

import gzip
import json

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.intervals import SICK_NODE, failed_test_names, write_intervals
from bot.cluster.analysis.symptoms import selection
from bot.cluster.parsers.interval_json import SMALL_FILE, read_intervals
from bot.cluster.parsers.intervals import interval_lines, split_tags
from bot.cluster.parsers.origin import PASTED
from bot.features.intervals.pasted import analyze_cluster_text
from bot.formats.clock import Clock
from bot.formats.json_items import Items
from tests.cluster import samples
from tests.cluster.samples import FORMS, JSON_FORMS, NODE, OTHER_NODE, START, TEST, data_of, item, written

moments, lengths = st.integers(0, 600), st.integers(0, 200)
nodes = st.sampled_from([NODE, OTHER_NODE])
backends = st.sampled_from(["kube-api-new-connections", "ci-cluster-network-liveness-new-connections"])
single = st.one_of(
    st.builds(samples.ran, st.sampled_from([TEST, 'a "quoted" name', "b/c d"]), moments, lengths),
    st.builds(samples.ran, st.sampled_from(["p", "q", "r", "s"]), moments, lengths, st.just("Passed")),
    st.builds(samples.not_ready, moments, st.none() | lengths, nodes),
    st.builds(samples.updating, moments, lengths, nodes),
    st.builds(samples.down, backends, moments, st.none() | lengths),
    st.builds(samples.operator, st.just("dns"), moments, lengths, status=st.sampled_from(["True", "False"])),
    st.builds(samples.etcd_slow, moments),
    st.builds(samples.alert, st.just("TargetDown"), moments, lengths),
    st.builds(
        samples.pod_step, moments, st.just("ContainerExit"), namespace=st.just("openshift-dns"), code=st.just("1")
    ),
)
runs = st.builds(
    lambda some, at: list({repr(one): one for one in (*some, *samples.lease_taken(at))}.values()),
    st.lists(single, min_size=1, max_size=20),
    moments,
)
INCIDENT = [*samples.passing(20), samples.ran(TEST, 300), samples.not_ready(290, 100), *samples.lease_taken(50)]


def conclusions(report):
    """Without the quotes, which are in the form that was given, and without the duplicate count."""
    report = msgspec.to_builtins(report)
    findings = [f for f in report["findings"] if f["rule"] != "duplicate-intervals"]
    return [(f["rule"], f["data"], f["details"]) for f in findings], report["failed_tests"]


def as_text(happenings, form):
    """The one-line form has no year, so a date is put beside it."""
    return analyze_cluster_text(written(happenings, form) + (f"\n{samples.stamp(0)}" if form == "lines" else ""))


@given(runs, st.sampled_from(FORMS[1:]))
def test_the_form_changes_no_finding(happenings, form):
    expected, report = as_text(happenings, "current"), as_text(happenings, form)
    assert conclusions(report) == conclusions(expected)
    assert [f.summary for f in report.findings] == [f.summary for f in expected.findings]
    assert (report.verdict.summary, report.timeline) == (expected.verdict.summary, expected.timeline)


@given(runs, st.sampled_from(FORMS), st.data())
def test_repeats_change_only_the_duplicate_count(happenings, form, data):
    repeats = data.draw(st.lists(st.sampled_from(happenings), min_size=1, max_size=10))
    once, again = as_text(happenings, form), as_text(happenings + repeats, form)
    assert conclusions(again) == conclusions(once)
    counts = [finding.data for finding in again.findings if finding.rule == "duplicate-intervals"]
    assert counts == [{"total": len(happenings) + len(repeats), "distinct": len(happenings)}]


tricky = st.text('{}[],:"\\ aé', max_size=8)
values = st.recursive(tricky, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(tricky, inner, max_size=3))


@given(
    st.lists(st.dictionaries(tricky, values, max_size=3), max_size=6),
    st.dictionaries(tricky, st.just({"items": [{"decoy": 1}, {}]}) | values, max_size=2),
    st.booleans(),
    st.sampled_from([None, 1]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.integers(1, 60),
)
def test_streaming_agrees_with_json_for_any_layout(items, others, items_first, indent, encoding, size):
    document = {"items": items, **others} if items_first else {**others, "items": items}
    raw = json.dumps(document, indent=indent, ensure_ascii=False).encode(encoding)
    reader = Items(dict)
    batches = reader.batches(raw[start : start + size] for start in range(0, len(raw), size))
    assert [one for _, batch in batches for one in batch] == items
    assert (reader.closed, reader.skipped) == (True, 0)


def large(form="current"):
    ordered = sorted([*INCIDENT, *samples.filler(7000)], key=lambda one: one.at)
    return [item(one, form) for one in ordered]


LAYOUTS = {
    "compact": lambda items: json.dumps({"items": items}, separators=(",", ":")).encode(),
    "sorted-keys": lambda items: json.dumps({"a": [{}], "items": items, "z": [{}, {}]}, sort_keys=True).encode(),
    "bare-array": lambda items: json.dumps(items).encode(),
    "windows": lambda items: json.dumps({"items": items}, indent="\t").replace("\n", "\r\n").encode("utf-16"),
    "gzip": lambda items: gzip.compress(json.dumps({"items": items}).encode(), 1),
}


@pytest.mark.parametrize(
    ("layout", "form"), [*((name, "current") for name in LAYOUTS), *(("compact", f) for f in JSON_FORMS[1:])]
)
def test_a_large_file_gives_what_its_notable_intervals_do(paste, layout, form):
    raw = LAYOUTS[layout](large(form))
    assert layout == "gzip" or len(raw) > SMALL_FILE
    report = paste(raw)
    assert report["subject"]["kind"] == "file"
    assert report == paste(written(INCIDENT))


def test_a_large_file_keeps_a_nodes_recovery_and_drops_routine_pods():
    back = samples.Happening(400, 0, "Info", {"node": NODE}, {"reason": "Ready"}, "node is ready")
    raw = written([back, samples.pod_step(1, "Ready"), samples.pod_step(2, "Ready", "asked-for"), *samples.filler()])
    log = read_intervals([raw.encode()], PASTED, selection(frozenset(["asked-for"])))
    assert [line.tags.get("pod") for line in log.intervals] == ["asked-for", None]


def test_many_failed_tests_in_a_generated_file(analyze, tmp_path):
    write_intervals(path := tmp_path / "e2e-events.json", 5, failed_tests=200)
    report = analyze(path)
    assert sorted(report["failed_tests"]) == sorted(failed_test_names(200))
    assert SICK_NODE in report["verdict"]["summary"]
    assert len(report["findings"]) <= 5


@pytest.mark.parametrize("filler", [0, 3000])
def test_a_file_that_is_cut_short_gives_what_it_has_and_says_so(paste, filler):
    report = paste(written([*INCIDENT, *samples.filler(filler), samples.etcd_slow(4000)])[:-150])
    assert NODE in report["verdict"]["summary"]
    assert "cut short" in report["unread"][0]["reason"]


def test_damage_in_the_middle_is_never_taken_for_the_end(paste):
    raw = json.dumps({"items": large()}).replace('"other-2000"', '"other-2000', 1)
    assert "damaged" in paste(raw)["unread"][0]["reason"]


def test_a_bad_item_or_byte_loses_nothing_else(paste):
    items = large()
    items[5:5] = [{"locator": 7, "from": "2025-06-11T10:00:00Z"}, {"locator": "a/b", "from": "soon"}, {"level": []}]
    report = paste(json.dumps({"items": items}).encode().replace(b"node is not ready", b"node is \xff not ready"))
    assert NODE in report["verdict"]["summary"]
    assert [unread["reason"] for unread in report["unread"]] == ["3 malformed intervals had to be skipped"]


@pytest.mark.parametrize("text", ['{"items": []}', '{"items":null}\n'])
def test_no_items(paste, text):
    assert "no intervals" in paste(text)["verdict"]["summary"]


@pytest.mark.parametrize("store", [bytes, gzip.compress])
def test_a_file_past_the_limit_is_refused(cli, monkeypatch, store):
    monkeypatch.setattr("bot.cluster.assess.INTERVAL_LIMIT", 1_500_000)
    outcome = cli("analyze", "-", stdin=store(json.dumps({"items": large()}).encode()))
    assert (outcome.status, "larger than the 1.5 MB limit" in outcome.err) == (1, True)


def test_items_as_jq_prints_them_among_prose(paste):
    text = "\n".join(["This is what jq gives:", "```json", *(json.dumps(item(one)) for one in INCIDENT), "```", "Why?"])
    assert data_of(paste(text), "overlap") == data_of(paste(written(INCIDENT)), "overlap") != []


@pytest.mark.parametrize(
    ("text", "tags", "rest"),
    [
        ("ns/a pod/b reason/X a/b is gone", {"namespace": "a", "pod": "b", "reason": "X"}, "a/b is gone"),
        ("node/ new-key//x reason/X", {"node": "", "new-key": "/x", "reason": "X"}, ""),
        ('e2e-test/"a \\"b\\" c" done', {"e2e-test": 'a "b" c'}, "done"),
        ("node/a reason/Scheduled node/a", {"node": "a", "reason": "Scheduled"}, ""),
        ("route/a reason/X route/a is down", {"route": "a", "reason": "X"}, "route/a is down"),
    ],
)
def test_tokens_end_where_the_text_begins(text, tags, rest):
    assert split_tags(text) == (tags, rest)


@pytest.mark.parametrize(
    ("length", "end"), [("", 0), (" - 250ms", 0.25), (" - 7s   ", 7), (" - -9223372036854ms", None)]
)
def test_lengths_in_the_one_line_form(length, end):
    (interval,), _ = interval_lines(f"Jun 11 10:00:00.000{length} W node/a reason/X", Clock(START))
    assert (interval.start, interval.end) == (START, None if end is None else START + end)
