"""Sippy's read API, cached, since the server is slow and shared by everyone."""

import json
import re
from collections.abc import Mapping
from types import GenericAlias
from typing import Any, TypeVar
from urllib.parse import urlencode

from msgspec import Struct, field

from bot.clients.http import Http, Params, decode_answer, read_body
from bot.clients.retry import Retry
from bot.formats.payload_names import tag_order
from bot.formats.readiness import DayResults, Details, PayloadPull, Regression, Triage, View, ViewReport
from bot.model.errors import Missing, Unreadable
from bot.store.memory import Memory
from bot.text.masking import mask, mask_all

T = TypeVar("T")

READINESS = "/component_readiness"
CACHE_SECONDS = 900
# For facts about a finished run or a built payload.
SETTLED_SECONDS = 86_400
# These answers quote tests' output, so they are masked before they are cached.
QUOTING_PATHS = ("/tests/outputs", "/job/run/summary")

_VERSION = re.compile(r"\d+\.\d+")


class _Output(Struct):
    url: str = ""
    output: str = ""


class _RunSummary(Struct):
    url: str | None = None
    outputs: dict[str, str] | None = field(name="testFailures", default=None)


class _RunPayload(Struct):
    payload: str | None = None


class _Tag(Struct):
    release_tag: str


class _ReleaseDates(Struct):
    ga: str | None = None
    development_start: str | None = None


class _ReleaseKind(Struct):
    product: str = ""


class _Releases(Struct):
    releases: tuple[str, ...] | None = None
    dates: dict[str, _ReleaseDates] | None = None
    release_attrs: dict[str, _ReleaseKind] | None = None


def where(**equals: str) -> str:
    """A value for the `filter` parameter that asks for rows with exactly these column values."""
    return _filter("equals", equals)


def _filter(operator: str, values: Mapping[str, str]) -> str:
    items = [{"columnField": column, "operatorValue": operator, "value": value} for column, value in values.items()]
    return json.dumps({"items": items, "linkOperator": "and"})


class Sippy:
    def __init__(self, base_url: str, retry: Retry, memory: Memory) -> None:
        self.base_url = base_url
        self._http = Http("Sippy", base_url, retry, patience=retry.limits.sippy_request_seconds)
        self._memory = memory

    def get(self, path: str, shape: type[T], params: Params = (), cache_seconds: float = CACHE_SECONDS) -> T:
        """`path` is what follows `/api`. An answer that does not fit `shape` is not cached."""
        pairs = list(params.items() if isinstance(params, Mapping) else params)
        key = f"sippy:{self.base_url}{path}?{urlencode(pairs)}"
        if cache_seconds and (body := self._memory.cached(key)) is not None:
            return decode_answer("Sippy", body, shape)
        body = self._http.fetch(f"/api{path}", read_body, params=pairs)
        if path in QUOTING_PATHS:
            body = json.dumps(mask_all(decode_answer("Sippy", body, object))).encode()
        answer = decode_answer("Sippy", body, shape)
        # A test's name may hold a credential. Later queries need the name as it is, so that answer is not kept.
        if cache_seconds and mask(kept := f"{pairs}\n{body.decode(errors='replace')}") == kept:
            self._memory.cache(key, body, cache_seconds)
        return answer

    def views(self) -> list[View]:
        try:
            return self._listed(f"{READINESS}/views", View)
        except Missing as error:
            raise Missing("Sippy has no list of views at that address; check SIPPY_URL.") from error

    def releases(self) -> list[str]:
        """OpenShift's own, the active one first: that longest in development, or else the last to be released."""
        listing = self.get("/releases", _Releases)
        kinds, known = listing.release_attrs or {}, listing.dates or {}
        names = [name for name in listing.releases or () if _VERSION.fullmatch(name)]
        names = [name for name in names if name not in kinds or kinds[name].product == "OCP"]
        dates = {name: known.get(name, _ReleaseDates()) for name in sorted(names, key=tag_order, reverse=True)}
        coming = sorted((n for n in dates if not dates[n].ga), key=lambda name: dates[name].development_start or "~")
        return coming + sorted((n for n in dates if dates[n].ga), key=lambda name: dates[name].ga or "", reverse=True)

    def view_report(self, view: str) -> ViewReport:
        """Asks by name alone: Sippy has that answer ready, and any other parameter makes it start a slow query."""
        return self.get(READINESS, ViewReport, {"view": view})

    def regressions(self, release: str) -> list[Regression]:
        """Closed ones too, from all of the release's views."""
        return self._listed(f"{READINESS}/regressions", Regression, {"release": release})

    def regression(self, number: int) -> Regression:
        return self._numbered("regression", number, Regression)

    def triage(self, number: int) -> Triage:
        return self._numbered("triage", number, Triage)

    def details(self, query: Params, cache_seconds: float = CACHE_SECONDS) -> Details:
        details = self.get(f"{READINESS}/test_details", Details, query, cache_seconds)
        if not details.analyses:
            raise Unreadable("Sippy sent no analysis of the test.")
        return details

    def daily_results(self, release: str, test: str) -> list[DayResults]:
        """The last two weeks, in all variants."""
        shape: Any = dict[str, list[DayResults] | None] | None
        groups = self.get("/tests/analysis/overall", shape, {"release": release, "test": test}) or {}
        return groups.get("overall") or []

    def outputs(self, release: str, test: str) -> dict[str, str]:
        """The output of the test's newest failures and flakes, by the link of their run."""
        return {
            row.url: row.output for row in self._listed("/tests/outputs", _Output, {"release": release, "test": test})
        }

    def failure_outputs(self, run_id: str) -> dict[str, str]:
        """The last 256 bytes of output of each test that failed in a run."""
        return self._run_summary(run_id).outputs or {}

    def run_url(self, run_id: str) -> str:
        return self._run_summary(run_id).url or ""

    def payload(self, run_id: str) -> str:
        """The name of the payload that a run tested, or empty."""
        rows = self._listed("/job/run/payload", _RunPayload, {"prow_job_run_id": run_id}, SETTLED_SECONDS)
        return next((row.payload for row in rows if row.payload), "")

    def payloads(self, release: str, prefix: str) -> list[str]:
        params = {"release": release, "filter": _filter("starts with", {"release_tag": prefix})}
        return [tag.release_tag for tag in self._listed("/releases/tags", _Tag, params)]

    def payload_diff(self, before: str, after: str) -> list[PayloadPull]:
        return self._listed("/payloads/diff", PayloadPull, {"fromPayload": before, "toPayload": after}, SETTLED_SECONDS)

    def _numbered(self, kind: str, number: int, shape: type[T]) -> T:
        try:
            return self.get(f"{READINESS}/{kind}s/{number}", shape)
        except Missing as error:
            raise Missing(f"Sippy has no {kind} {number}; check the link.") from error

    def _run_summary(self, run_id: str) -> _RunSummary:
        return self.get("/job/run/summary", _RunSummary, {"prow_job_run_id": run_id}, SETTLED_SECONDS)

    def _listed(self, path: str, row: type[T], params: Params = (), cache_seconds: float = CACHE_SECONDS) -> list[T]:
        """Sippy sends an empty list as null."""
        shape: Any = GenericAlias(list, row) | None
        return self.get(path, shape, params, cache_seconds) or []
