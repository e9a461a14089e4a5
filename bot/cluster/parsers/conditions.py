"""ClusterVersion and ClusterOperator objects, as JSON or YAML, and what the CVO says about deletions."""

import re
import textwrap
from collections.abc import Iterator
from itertools import islice
from typing import Any

import msgspec
from msgspec import Struct

from bot.cluster.parsers.origin import QuoteOrigin
from bot.formats.clock import ISO_STAMP, iso_time
from bot.formats.json_items import embedded_objects
from bot.formats.nesting import too_deep
from bot.formats.streams import MEGABYTE
from bot.model.errors import Unreadable

STATE_LIMIT = 5 * MEGABYTE
DELETION_NEEDLES = (b"Delete of ",)

_DEEPEST_YAML = 100
_YAML_START = re.compile(r"^[ \t]*(?:- )?(?:apiVersion|kind|items|metadata|status):", re.MULTILINE)
_YAML_LINE = re.compile(r"\s|$|- |---|#|\w+:(?: |$)")
_KIND = re.compile(r"""kind"?: ?["']?Cluster(?:Version|Operator)""")
# YAML folds a long message, and may then be quoted in a string.
_SPACE = r"(?:\s|\\n|\\)++"
_RESOURCE = rf"""([A-Za-z][\w.]{{0,80}}){_SPACE}["']{{1,2}}([\w.:/@-]{{1,500}})\\{{0,3}}["']{{1,2}}"""
_DELETIONS = re.compile(_SPACE.join(["resource", "deletions", "are", "in", "progress;", r"resources=\s*"]))
_NEXT_RESOURCE = re.compile(rf"(?:,\s*)?{_RESOURCE}")
_CVO_LINE = re.compile(rf"Delete of {_RESOURCE} (completed|has already been requested)")
_SINCE = re.compile(rf"({ISO_STAMP})\s+Upgradeable\w*=False")
# As the operators of static pods say it, and as the machine-config operator does.
_ABOUT_MASTERS = re.compile(r"master nodes not ready|pool master\b")
_NOT_READY = re.compile(
    r'node "?([\w.-]{1,253})"? (?:not ready(?: since (\S+ \S+) \+0000 UTC)?|is reporting NotReady)'
    r'(?: because \w+ \((.{1,2000}?)\)(?=, node "|$))?'
)


class NodeNotReady(Struct, frozen=True):
    """A node that an operator says is not ready. `words` are the kubelet's reason, or else the whole line."""

    name: str
    since: float | None
    words: str


class Condition(Struct, frozen=True, rename="camel"):
    type: str = ""
    status: str = ""
    reason: str = ""
    message: str = ""
    last_transition_time: str | None = None

    @property
    def since(self) -> float | None:
        return iso_time(self.last_transition_time)


class Update(Struct, frozen=True, rename="camel"):
    state: str = ""
    version: str = ""
    completion_time: str | None = None


class _ObjectStatus(Struct):
    conditions: tuple[Condition, ...] | None = None
    history: tuple[Update, ...] | None = None


class _ObjectMetadata(Struct):
    name: str = ""


class _ApiObject(Struct):
    status: _ObjectStatus
    kind: str = ""
    metadata: _ObjectMetadata | None = None


class ClusterObject(Struct, frozen=True):
    """The ClusterVersion, whose `history` is newest first, or one ClusterOperator."""

    name: str
    is_version: bool
    conditions: tuple[Condition, ...]
    history: tuple[Update, ...]
    origin: QuoteOrigin


class Deletion(Struct, frozen=True):
    """The condition that lists the objects which the cluster-version operator is waiting to see gone."""

    resources: tuple[str, ...]
    line: str
    origin: QuoteOrigin
    since: float | None = None


def components(text: str, origin: QuoteOrigin, kind: str = "") -> list[ClusterObject]:
    """The ClusterVersion and ClusterOperators in a text.

    `kind` is what the file is known to hold. Raises Unreadable for such objects in broken JSON or YAML.
    """
    if not kind and ("conditions" not in text or not (_KIND.search(text) or "clusterID" in text)):
        return []
    if len(text) > STATE_LIMIT:
        raise Unreadable(f"it is larger than the {STATE_LIMIT // MEGABYTE} MB limit for cluster state")
    as_json = not _YAML_START.search(text)
    documents = [value for value, _, _ in embedded_objects(text)] if as_json else _yaml_documents(text)
    found = [component for document in documents for component in _components(document, origin, kind)]
    if as_json and None in documents[:1] and not found:
        raise Unreadable("its JSON is cut short or damaged; fetch it again")
    return found


def _yaml_documents(text: str) -> list[Any]:
    if not (start := _YAML_START.search(text)):
        return []
    import yaml

    lines = text[start.start() :].split("\n")
    margin = len(lines[0]) - len(lines[0].lstrip())
    end = next(
        (n for n, line in enumerate(lines) if line[:margin].strip() or not _YAML_LINE.match(line[margin:])), None
    )
    body = textwrap.dedent("\n".join(lines[:end]))
    # The base loader leaves every value a string, as the API's own are, and builds no objects.
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    try:
        depth = 0
        for event in yaml.parse(body, loader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            # Either could exhaust the loader, and the API server writes neither.
            if depth > _DEEPEST_YAML or isinstance(event, yaml.AliasEvent):
                raise Unreadable("its YAML has aliases or is nested too deeply; use the output of oc get")
        return list(yaml.load_all(body, loader))
    except yaml.YAMLError as error:
        if "nesting depth" in str(error):  # libyaml's scanner looks ahead, and can meet its own limit first
            raise too_deep("YAML") from error
        raise Unreadable("its YAML is cut short or damaged; fetch it again") from error


def _components(document: Any, origin: QuoteOrigin, kind: str) -> Iterator[ClusterObject]:
    listed = document.get("items", [document]) if isinstance(document, dict) else document
    for entry in listed if isinstance(listed, list) else ():
        try:
            found = msgspec.convert(_without_nulls(entry), _ApiObject)
        except msgspec.ValidationError:
            continue
        if found.status.conditions and found.kind in ("", "ClusterVersion", "ClusterOperator"):
            name = found.metadata.name if found.metadata else ""
            is_version = (found.kind or kind) == "ClusterVersion" or found.status.history is not None
            yield ClusterObject(name, is_version, found.status.conditions, found.status.history or (), origin)


def _without_nulls(value: Any, depth: int = 4) -> Any:
    """The document without its null values.

    Go writes null for what was never set. Nothing deeper than a condition is read.
    """
    if isinstance(value, dict) and depth:
        return {key: _without_nulls(item, depth - 1) for key, item in value.items() if item is not None}
    return [_without_nulls(item, depth - 1) for item in value] if isinstance(value, list) and depth else value


def masters_not_ready(condition: Condition) -> Iterator[NodeNotReady]:
    for line in filter(_ABOUT_MASTERS.search, condition.message.splitlines()):
        for said in islice(_NOT_READY.finditer(line), 10):
            yield NodeNotReady(said[1], iso_time(said[2] and f"{said[2]}Z"), said[3] or line)


def deletions(text: str, origin: QuoteOrigin, since: float | None = None) -> Iterator[Deletion]:
    for phrase in islice(_DELETIONS.finditer(text), 1000):
        resources: list[str] = []
        end = phrase.end()
        while (resource := _NEXT_RESOURCE.match(text, end)) and (not resources or resource[0].startswith(",")):
            resources.append(_named(resource))
            end = resource.end()
        if resources:
            before = text[max(0, phrase.start() - 200) : phrase.start()]
            stamp = _SINCE.search(before)
            opening = before.rfind("Cluster minor")
            line = (before[opening:] if opening >= 0 else "") + text[phrase.start() : end]
            yield Deletion(tuple(resources), line, origin, since or (stamp and iso_time(stamp[1])) or None)


def deletion_progress(text: str) -> Iterator[tuple[str, bool, str]]:
    """From the CVO's log: a resource whose deletion it checked, whether that was done, and the line."""
    for said in _CVO_LINE.finditer(text):
        before = text[max(0, said.start() - 100) : said.start()].rpartition("\n")[2]
        yield _named(said), said[3] == "completed", before + said[0]


def _named(resource: re.Match[str]) -> str:
    return f'{resource[1]} "{resource[2]}"'
