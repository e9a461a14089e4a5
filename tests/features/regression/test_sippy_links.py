import json

import msgspec
import pytest

from bot.formats.readiness import Details, Regression, Triage, View, ViewReport
from bot.formats.sippy_links import AnalysisPage, RegressionPage, TriagePage, ViewPage, read_page
from tests.features.regression.forms import ANALYSIS_LINK, LINK, OLD_LINK, SIPPY, TEST, VARIANTS

DETAILS = f"{SIPPY}/component_readiness/test_details?testId=t"


@pytest.mark.parametrize(
    ("url", "page"),
    [
        (f"{SIPPY}/component_readiness/regressions/12?view=x", RegressionPage(12)),
        ("https://sippy.dptools.openshift.org/api/component_readiness/triages/7/matches", TriagePage(7)),
        (ANALYSIS_LINK, AnalysisPage("4.22", TEST)),
        (f"{SIPPY}/component_readiness/main?view=5.0-main&component=null", ViewPage("5.0-main")),
        (
            f"{SIPPY}/component_readiness/env_test?sampleRelease=4.22&component=Etcd&environment=Platform:aws",
            ViewPage("", "4.22", "Etcd", "", (("Platform", "aws"),)),
        ),
        (f"{SIPPY}/component_readiness/test_details", None),
        (f"{SIPPY}/release/4.22", None),
    ],
)
def test_pages(url, page):
    assert read_page(url) == page


def test_an_old_link_asks_what_a_new_one_would():
    old, new = read_page(OLD_LINK), read_page(LINK)
    assert old.variants == new.variants == VARIANTS
    assert old.get("dbGroupBy") == ",".join(sorted(VARIANTS))
    assert old.get("sampleStartTime") == "2026-03-02T00:00:00Z"
    assert not {"platform", "groupBy", "testName"} & dict(old.query).keys()


@pytest.mark.parametrize(
    ("query", "variants"),
    [
        (
            "environment=sdn upgrade-minor heterogeneous metal-ipi standard",
            {"Network": "sdn", "Upgrade": "minor", "Architecture": "multi", "Platform": "metal", "Installer": "ipi"},
        ),
        (
            "variant=fips&excludeVariants=techpreview,single-node",
            {"SecurityMode": "fips", "FeatureSet": "default", "Topology": "ha"},
        ),
        ("variant=techpreview,serial", {"FeatureSet": "techpreview", "Suite": "serial"}),
        ("Platform=gcp&environment=Platform:aws+Network:ovn", {"Platform": "gcp", "Network": "ovn"}),
    ],
)
def test_variants(query, variants):
    assert read_page(f"{DETAILS}&{query}").variants == variants


def test_repeated_keys_stay_and_a_forced_refresh_goes():
    page = read_page(f"{DETAILS}&includeVariant=a:1&includeVariant=a:2&forceRefresh=true&crDataSource=postgres")
    assert page.query == (
        ("dataSource", "postgres"),
        ("includeVariant", "a:1"),
        ("includeVariant", "a:2"),
        ("testId", "t"),
    )


def test_answers_serialised_by_sippy_itself(shared):
    wire = json.loads((shared / "sippy/wire_samples.json").read_text())
    (summary,) = msgspec.convert(wire["component_report"], ViewReport).regressed
    (analysis,) = msgspec.convert(wire["test_details"], Details).analyses
    (regression,) = msgspec.convert(wire["regressions"], list[Regression])
    (triage,) = msgspec.convert(wire["triages"], list[Triage])
    (view,) = msgspec.convert(wire["views"], list[View])
    assert (summary.sample.failures, summary.base.total, summary.sample) == (3, 83, analysis.sample)
    assert [run.id for run in analysis.runs if run.counts.failures] == [run.id for run in regression.failed_runs]
    assert read_page(summary.links["test_details"]).variants == regression.variants == summary.variants
    assert (regression.closed, regression.last_failure) == (None, regression.failed_runs[-1].started)
    assert [view.view_name for view in regression.raw_views] == ["4.16-main"]
    assert (triage.key, triage.resolved, triage.regressions[0].triages) == ("OCPBUGS-99999", None, ())
    assert (view.sample.release, view.rules.pass_rate_new_tests) == ("4.16", 95)
