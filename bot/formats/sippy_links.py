"""A link to a page of Sippy, reduced to what its API must be asked. The link's own host is never used."""

import re
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from msgspec import Struct
from msgspec.structs import replace

from bot.formats.clock import iso_time
from bot.formats.links import SippyLink, find_links
from bot.formats.readiness import Rules

Pairs = tuple[tuple[str, str], ...]

MOST_LINKS = 50
VARIANT_KEYS = ("Platform", "Architecture", "Network", "Upgrade", "Suite", "Topology", "FeatureSet", "Installer")
# Variant values that nearly every job has, and that tell a reader nothing.
_ORDINARY = {"amd64", "none", "default", "unknown", "ha", "ipi", "parallel"}

_RULES = {
    "confidence": "confidence",
    "pity": "pity",
    "minFail": "min_failures",
    "passRateNewTests": "pass_rate_new_tests",
    "passRateAllTests": "pass_rate_all_tests",
}
_LEGACY_KEYS = ("platform", "arch", "network", "upgrade", "variant")
_LEGACY_LISTS = ("groupBy", "excludeClouds", "excludeArches", "excludeNetworks", "excludeUpgrades", "excludeVariants")
_LEGACY_VARIANTS: dict[str, dict[str, str]] = {
    "standard": {},
    "serial": {"Suite": "serial"},
    "techpreview": {"FeatureSet": "techpreview"},
    "single-node": {"Topology": "single"},
    "compact": {"Topology": "compact"},
    "microshift": {"Topology": "microshift"},
    "hypershift": {"Topology": "external"},
    "assisted": {"Installer": "assisted"},
    "fips": {"SecurityMode": "fips"},
    "rt": {"Scheduler": "realtime"},
    "realtime": {"Scheduler": "realtime"},
    "proxy": {"NetworkAccess": "proxy"},
}
_PAGE_ONLY = ("environment", "testName", "forceRefresh", "showExplanations")
_TIME = re.compile(r"(\d{4}-\d\d-\d\d)[ T](\d\d:\d\d:\d\d)Z?")
_RECORD = re.compile(r"component_readiness/(regression|triage)s/(\d{1,12})\b", re.ASCII)
_TEST_PAGE = re.compile(r"tests/([\w.-]{1,40})/analysis")


class DetailsPage(Struct, frozen=True):
    """One test in one set of variants. `query` is ready for `/test_details`.

    `translated` marks a link from before May 2024, and `lost` names its variants that have no name today.
    """

    query: Pairs
    test: str = ""
    translated: bool = False
    lost: tuple[str, ...] = ()

    def get(self, name: str) -> str:
        return dict(self.query).get(name, "")

    @property
    def variants(self) -> dict[str, str]:
        return {key: value for key, value in self.query if key[0].isupper()}

    def rules(self, defaults: Rules) -> Rules:
        """The link's settings over a view's or the API's."""
        numbers = {name: int(v) for key, name in _RULES.items() if re.fullmatch("[0-9]{1,2}|100", v := self.get(key))}
        flags = {"ignore_missing": self.get("ignoreMissing"), "flake_as_failure": self.get("flakeAsFailure")}
        return replace(defaults, **numbers, **{name: v.lower() in ("true", "1") for name, v in flags.items() if v})

    def between(self, start: float, end: float | None = None) -> Pairs:
        """The same question about another sample: whole days from `start` to `end`, or to the present."""
        window = {"sampleStartTime": _midnight(start), "sampleEndTime": _midnight(end) if end else "now"}
        return (*(pair for pair in self.query if pair[0] not in window), *window.items())

    def url(self, sippy_url: str) -> str:
        return f"{sippy_url}/sippy-ng/component_readiness/test_details?{urlencode(self.query)}"


class RegressionPage(Struct, frozen=True):
    number: int


class TriagePage(Struct, frozen=True):
    number: int


class AnalysisPage(Struct, frozen=True):
    """One test in all variants of a release."""

    release: str
    test: str

    def url(self, sippy_url: str) -> str:
        return f"{sippy_url}/sippy-ng/tests/{self.release}/analysis?{urlencode({'test': self.test})}"


class ViewPage(Struct, frozen=True):
    """The grid, or a part of it. A link made by hand may have a `release` and no `view`."""

    view: str = ""
    release: str = ""
    component: str = ""
    test_id: str = ""
    variants: Pairs = ()


Page = DetailsPage | RegressionPage | TriagePage | AnalysisPage | ViewPage


def find_pages(text: str) -> list[Page]:
    links = [link for link in find_links(text) if isinstance(link, SippyLink)]
    return list(dict.fromkeys(page for link in links[:MOST_LINKS] if (page := read_page(link.url))))


def read_page(url: str) -> Page | None:
    parts = urlsplit(url)
    path = unquote(parts.path).lower()
    pairs = [(key, value) for key, value in parse_qsl(parts.query) if key and value not in ("null", "undefined")]
    query = dict(pairs)
    if record := _RECORD.search(path):
        return (RegressionPage if record[1] == "regression" else TriagePage)(int(record[2]))
    if (analysis := _TEST_PAGE.search(unquote(parts.path))) and "test" in query:
        return AnalysisPage(analysis[1], query["test"])
    if "component_readiness" not in path:
        return None
    if "test_details" in path:
        return details_page(pairs) if "testId" in query else None
    names = (query.get(name, "") for name in ("view", "sampleRelease", "component", "testId"))
    view, release, component, test_id = names
    return ViewPage(view, release, component, test_id, tuple(_environment(query).items()))


def details_page(pairs: Iterable[tuple[str, str]]) -> DetailsPage:
    """Today's server accepts an old link and silently drops its variants, so they are translated here."""
    pairs = list(pairs)
    query = dict(pairs)
    stated = {key: value for key, value in pairs if key[0].isupper()}
    variants = _environment(query) | stated
    translated = not variants and any(key in query for key in (*_LEGACY_KEYS, "environment"))
    lost: list[str] = []
    grouping = {}
    if translated:
        variants, lost = _translated(query)
        columns = [key for key in variants if key in VARIANT_KEYS[:3]]
        grouping = {"dbGroupBy": ",".join(sorted(variants)), "columnGroupBy": ",".join(sorted(columns))}
    dropped = {*_PAGE_ONLY, *_LEGACY_KEYS, *_LEGACY_LISTS, *stated, *grouping}
    kept = [
        ("dataSource" if key == "crDataSource" else key, _TIME.sub(r"\1T\2Z", value) if key.endswith("Time") else value)
        for key, value in pairs
        if key not in dropped
    ]
    cleaned = sorted({*kept, *variants.items(), *grouping.items()})
    return DetailsPage(tuple(cleaned), query.get("testName", "").strip(), translated, tuple(lost))


def variant_names(variants: Mapping[str, str]) -> str:
    """What sets these variants apart, the way people say it: `aws ovn serial`."""
    keys = [*(key for key in VARIANT_KEYS if key in variants), *sorted(set(variants) - set(VARIANT_KEYS))]
    names = (f"{variants[key]} upgrade" if key == "Upgrade" else variants[key] for key in keys)
    return " ".join(name for name in names if name.removesuffix(" upgrade") not in _ORDINARY)


def read_time(text: str) -> float | None:
    return iso_time(text.upper())


def _midnight(moment: float) -> str:
    return f"{datetime.fromtimestamp(moment, UTC):%Y-%m-%d}T00:00:00Z"


def _environment(query: Mapping[str, str]) -> dict[str, str]:
    words = (word.partition(":") for word in query.get("environment", "").split())
    return {key: value for key, _, value in words if value and key[:1].isupper()}


def _translated(query: Mapping[str, str]) -> tuple[dict[str, str], list[str]]:
    old = dict(
        zip(("network", "upgrade", "arch", "platform", "variant"), query.get("environment", "").split(), strict=False)
    )
    old |= {key: query[key] for key in _LEGACY_KEYS if key in query}
    platform, _, installer = old.get("platform", "").partition("-")
    variants = {
        "Platform": platform,
        "Installer": installer,
        "Architecture": old.get("arch", "").replace("heterogeneous", "multi"),
        "Network": old.get("network", ""),
        "Upgrade": old.get("upgrade", "").replace("no-upgrade", "none").removeprefix("upgrade-"),
    }
    excluded = query.get("excludeVariants", "").split(",")
    if "techpreview" in excluded:
        variants["FeatureSet"] = "default"
    if "single-node" in excluded:
        variants["Topology"] = "ha"
    named = [name for name in old.get("variant", "").split(",") if name]
    for name in named:
        variants |= _LEGACY_VARIANTS.get(name, {})
    return {key: value for key, value in variants.items() if value}, [n for n in named if n not in _LEGACY_VARIANTS]
