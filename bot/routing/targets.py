"""What a text names: links, keys, names, and what one feature knows."""

import re
from collections.abc import Callable
from fnmatch import fnmatchcase
from functools import partial
from importlib import import_module

from bot.config.policy import Policy
from bot.config.prow import Prows
from bot.engine.feature import Feature
from bot.features import FEATURE_NAMES
from bot.formats import links
from bot.formats.links import BugLink, PayloadLink
from bot.routing import names


def features() -> list[Feature]:
    return [import_module(f"bot.features.{name}.feature").FEATURE for name in FEATURE_NAMES]


def find_target(text: str, prows: Prows) -> object | None:
    """What a request that is one reference names: a link, a key, a name, or something that one feature knows."""
    own = (feature.parse_target for feature in features() if feature.parse_target)
    parse_job: Callable[[str], object | None] = partial(names.parse_job, prows=prows)
    parsers = [links.parse_target, parse_job, *own, names.find_test]
    text = names.in_full(text, prows)
    return next(filter(None, (parse(text) for parse in parsers)), None)


def references(text: str, policy: Policy) -> list[str]:
    """The links in any text, and then the keys and names in a sentence, each spelled so that `find_target` knows it."""
    found = [url for url in links.find_urls(text) if links.parse_link(url)]
    keys = re.findall(r"\b[A-Z][A-Z0-9]{1,19}-[0-9]{1,9}\b", text)
    found += [key for key in keys if key.rpartition("-")[0] in policy.jira.projects]
    if test := names.find_test(text):
        return [*found, test.name]
    prows = policy.prows
    words = names.in_full(text, prows).split() if names.is_sentence(text) else []
    words = [names.in_full(word, prows) for word in names.listed_words(text)] if is_a_list(text, prows) else words
    for word in (word.strip("`\"'()*.,;:!?") for word in words if "://" not in word):
        # "utf-8" has the shape of a key.
        target = find_target(word, prows)
        if target and (not isinstance(target, BugLink) or target.key.rpartition("-")[0] in policy.jira.projects):
            found.append(word)
    return list(dict.fromkeys(found))


def targets_in(text: str, policy: Policy) -> dict[object, str]:
    """The references by their target, in the order written. A stream adds nothing to one of its payloads."""
    named = references(text, policy)
    in_order = sorted(named, key=lambda name: text.find(name if name in text else name.partition("/")[2]))
    found = {find_target(name, policy.prows): name for name in in_order}
    streams = {PayloadLink(link.stream) for link in found if isinstance(link, PayloadLink) and link.tag}
    return {target: name for target, name in found.items() if target and target not in streams}


def is_a_list(text: str, prows: Prows) -> bool:
    words = names.listed_words(text)
    return bool(words) and all(find_target(word, prows) for word in words)


def is_served_repository(text: str, policy: Policy) -> bool:
    """Whether a word that may also be a mistyped path is a repository: by its link, its organisation or `[index]`."""
    if not (repo := names.parse_bare_repository(text)):
        return False
    prows = policy.prows.prows
    known = [*policy.index.repos, *(name for prow in prows for name in (f"{prow.default_org}/*", *prow.repos))]
    return "github.com/" in text.lower() or any(fnmatchcase(repo, name.lower()) for name in known)
