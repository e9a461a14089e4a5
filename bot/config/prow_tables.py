"""The `[prow]` and `[[prows]]` tables, and the installations that they make of the built-in ones."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from msgspec.structs import asdict, replace

from bot.config.prow import BUILT_IN, OPENSHIFT, BugTracker, PathStrategy, Prow, Prows
from bot.config.section import Section

_ADDRESS = (r"https?://[\w.-]+(?::\d+)?(?:/[\w./~%-]*)?", "an address, such as https://prow.example.com")
_BUCKET = (r"[a-z0-9][a-z0-9._-]{0,221}", "a bucket's bare name, such as kubevirt-prow")
_REPO = (r"[\w.-]+/[\w.-]+", "org/repo")
_FORMS = {
    "name": (r"[\w.-]+", "one word, such as kubevirt"),
    **dict.fromkeys(("deck_url", "browser_url", "archive_url", "ci_search_url"), _ADDRESS),
    **dict.fromkeys(("default_bucket", "buckets", "aliases", "private_buckets"), _BUCKET),
    **dict.fromkeys(("default_repo", "repos"), _REPO),
    "default_org": (r"[\w.-]+", "an organisation's bare name"),
    "jobs": (r"(?=.*\w)[\w.*?!\[\]-]+", "a glob with part of a job's name, such as pull-acme-*"),
}
_MAY_BE_EMPTY = ("archive_url", "ci_search_url", "default_repo", "default_org")


class ProwTable(Section, frozen=True):
    """`[prow]`: changes the default installation. None is unset."""

    default_bucket: str | None = None
    buckets: tuple[str, ...] | None = None
    aliases: dict[str, str] | None = None
    private_buckets: tuple[str, ...] | None = None
    deck_url: str | None = None
    browser_url: str | None = None
    archive_url: str | None = None
    default_repo: str | None = None


class ProwEntry(ProwTable, frozen=True, kw_only=True):
    """One of `[[prows]]`: changes the installation with its name, or adds one."""

    name: str
    default: bool = False
    path_strategy: PathStrategy | None = None
    default_org: str | None = None
    repos: tuple[str, ...] | None = None
    jobs: tuple[str, ...] | None = None
    sippy: bool | None = None
    release_controller: bool | None = None
    ci_search_url: str | None = None
    bugs: BugTracker | None = None

    @property
    def key(self) -> str:
        return self.name.lower()

    @property
    def own_buckets(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, (self.default_bucket, *(self.buckets or ())))))


def installations(table: ProwTable, entries: Sequence[ProwEntry]) -> Prows:
    """The built-in installations after `[prow]`, and then after each entry. One with no bucket is not served."""
    served = {prow.name: prow for prow in _after_table(table)}
    for entry in entries:
        base = served.get(entry.key) or _built_in(entry.key) or Prow(entry.key, "", ())
        served = {name: _without(prow, entry.own_buckets) for name, prow in served.items()}
        served[entry.key] = _after_entry(base, entry)
    home, named = next(iter(served)), [entry.key for entry in entries]
    order = [*(entry.key for entry in entries if entry.default), home, *named, *served]
    # A bucket stays private when its installation is not served.
    private = tuple(bucket for prow in served.values() if not prow.buckets for bucket in prow.private_buckets)
    prows = (served[name] for name in dict.fromkeys(order) if served[name].buckets)
    return Prows(tuple(replace(prow, private_buckets=prow.private_buckets + private) for prow in prows))


def mistakes_in(table: ProwTable, entries: Sequence[ProwEntry]) -> Iterator[str]:
    """What is wrong with the entries, each with its place and its remedy."""
    for number, entry in enumerate(entries):
        for mistake in (*_wrong_forms(entry), *_clashes(entry, entries[:number]), *_gaps(entry)):
            yield f'in prows[{number}] ("{entry.name}"), {mistake}'
    if entries and not installations(table, entries).prows:
        yield "in prows, no installation is left with a bucket; give one of them buckets"


def _after_table(table: ProwTable) -> list[Prow]:
    """The installations that `[prow]` leaves, the default first.

    A table that names any bucket says which may be read, and adds no others. Bugs from all of them go to `[jira]`.
    """
    first = table.default_bucket or OPENSHIFT.default_bucket
    listed = tuple(dict.fromkeys((first, *(OPENSHIFT.buckets if table.buckets is None else table.buckets))))
    names_buckets = table.default_bucket is not None or table.buckets is not None
    if not names_buckets:
        listed = tuple(bucket for prow in BUILT_IN.prows for bucket in prow.buckets)
    # Buckets of no built-in Prow are taken for one Prow's, laid out as OpenShift's and without its services.
    unknown = replace(OPENSHIFT, name="[prow]", sippy=False, release_controller=False, ci_search_url="")
    owners = {bucket: (BUILT_IN.of_bucket(bucket) or unknown).name for bucket in listed}
    served = []
    for name in dict.fromkeys(owners.values()):
        prow = replace(_built_in(name) or unknown, aliases={}, private_buckets=())
        prow = replace(prow, bugs="jira") if names_buckets else prow
        prow = replace(prow, **_given(table)) if name in (owners[first], unknown.name) else prow
        served.append(replace(prow, buckets=tuple(bucket for bucket in listed if owners[bucket] == name)))
    return [_as_default(served[0], table, OPENSHIFT.name in owners.values()), *served[1:]]


def _as_default(prow: Prow, table: ProwTable, beside_openshift: bool) -> Prow:
    """Whichever installation `[prow]` describes, it answers for OpenShift's short names and closed buckets."""
    own_org = prow.default_repo.partition("/")[0] or prow.default_org
    return replace(
        prow,
        aliases=OPENSHIFT.aliases if table.aliases is None else table.aliases,
        private_buckets=OPENSHIFT.private_buckets if table.private_buckets is None else table.private_buckets,
        jobs=tuple(dict.fromkeys(prow.jobs + OPENSHIFT.jobs)),
        default_org=OPENSHIFT.default_org if beside_openshift else own_org,
        lowest_pulls={},
    )


def _after_entry(base: Prow, entry: ProwEntry) -> Prow:
    buckets = entry.own_buckets + (base.buckets if entry.buckets is None else ())
    given = {key: value.rstrip("/") if key.endswith("_url") else value for key, value in _given(entry).items()}
    if entry.default_repo and not base.default_org:
        given = {"default_org": entry.default_repo.partition("/")[0], "path_strategy": "single"} | given
    return replace(base, **given | {"name": entry.key, "buckets": tuple(dict.fromkeys(buckets))})


def _given(table: ProwTable) -> dict[str, Any]:
    """The keys that are set, and that mean the same in a `Prow`."""
    keys = set(Prow.__struct_fields__) - {"buckets"}
    return {key: value for key, value in asdict(table).items() if value is not None and key in keys}


def _built_in(name: str) -> Prow | None:
    return next((prow for prow in BUILT_IN.prows if prow.name == name), None)


def _without(prow: Prow, buckets: Sequence[str]) -> Prow:
    return replace(prow, buckets=tuple(bucket for bucket in prow.buckets if bucket not in buckets))


def _wrong_forms(entry: ProwEntry) -> Iterator[str]:
    for key, (pattern, form) in _FORMS.items():
        value = getattr(entry, key)
        if value is None or (value == "" and key in _MAY_BE_EMPTY):
            continue
        words = [value] if isinstance(value, str) else [*value, *(value.values() if isinstance(value, dict) else ())]
        for word in words:
            if word.startswith("s3://"):
                yield f"{word!r} is in S3, which is not supported; the bot reads only Google Cloud Storage"
            elif not re.fullmatch(pattern, word, re.ASCII):
                yield f"{word!r} does not fit {key}; write it as {form}"


def _clashes(entry: ProwEntry, earlier: Sequence[ProwEntry]) -> Iterator[str]:
    for other in earlier:
        if other.key == entry.key:
            yield "an earlier entry has that name; merge the two"
        if shared := [bucket for bucket in entry.own_buckets if bucket in other.own_buckets]:
            yield f'the bucket {shared[0]} belongs to "{other.name}" already; list it once'
        if other.default and entry.default:
            yield f'"{other.name}" is the default already; set default in only one'


def _gaps(entry: ProwEntry) -> Iterator[str]:
    base = _built_in(entry.key)
    missing = [key for key, value in (("deck_url", entry.deck_url), ("buckets", entry.own_buckets)) if not value]
    if missing and not base:
        names = ", ".join(prow.name for prow in BUILT_IN.prows)
        yield f"a new installation needs {' and '.join(missing)}; to change a built-in one, name one of {names}"
    if entry.path_strategy in ("single", "legacy") and not (entry.default_repo or (base and base.default_repo)):
        yield f'the path strategy "{entry.path_strategy}" leaves a repository out of paths; name it in default_repo'
