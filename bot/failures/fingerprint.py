"""An error line without what differs between two runs of the same failure."""

import re

LONGEST_LINE = 2000
LONGEST_FINGERPRINT = 300
SHARED_WORDS = 0.8

# Kubernetes draws generated names from these characters, so that they never spell a word.
_GENERATED = "[bcdfghjklmnpqrstvwxz2456789]"
_VARIABLE = re.compile(
    rf"""
      \b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\ {{1,2}}\d{{1,2}}\b
    | \b\d{{4}}-\d\d-\d\d[t\ ]\d\d:\d\d:[\d.]{{2,12}}z?
    | \bci-(?:op|ln)-[\w-]+
    | \bip(?:-\d{{1,3}}){{4}}[\w.-]*
    | \b[0-9a-f]{{8}}(?:-[0-9a-f]{{4}}){{3}}-[0-9a-f]{{12}}\b
    | (?<![\w:])(?:[0-9a-f]{{0,4}}:){{2,7}}[0-9a-f]{{1,4}}\b
    | \b(?:us|eu|ap|ca|sa)-(?:north|south|east|west|central){{1,2}}-?\d(?:-?[a-f])?\b
    | \b(?:east|west|central|north|south){{1,2}}us\d?\b
    | (?<=/tmp/tmp\.)\w+
    | (?<=-)(?!https\b){_GENERATED}{{5,10}}\b
    | (?P<status>\b(?:http|status|code|returned|error)[\ :='"]{{1,3}}[45]\d\d\b)
    | \b(?:[a-z]*+\d[a-z0-9]*+)(?:\.\d[a-z0-9µ]*+)*+
    """,
    re.VERBOSE,
)
_RUNS_OF_MARKS = re.compile(r"#(?:[\s,.:/+-]{0,3}#)+")
_PLAIN_WORD = re.compile(r"(?:(?<![\w#./-])|(?<=operator/))\w[\w-]*+(?![#/]|\.\w)")
_WORD = re.compile(r"[a-z]{3,}|\d{3}")


def fingerprint(text: str) -> str:
    """Ids, addresses, times and counts become `#`. An HTTP status stays, since it tells one fault from another."""
    line = " ".join(text[:LONGEST_LINE].lower().split())
    line = _VARIABLE.sub(lambda match: match["status"] or "#", line)
    return _RUNS_OF_MARKS.sub("#", line)[:LONGEST_FINGERPRINT]


def says_the_same(first: str, second: str) -> bool:
    """Whether two fingerprints differ only a little, in paths, hosts or added words.

    One plain word in place of another, such as the name of an operator, makes a different error.
    """
    if first == second:
        return True
    ours, theirs = set(_WORD.findall(first)), set(_WORD.findall(second))
    if len(ours & theirs) <= SHARED_WORDS * len(ours | theirs):
        return False
    ours, theirs = set(_PLAIN_WORD.findall(first)), set(_PLAIN_WORD.findall(second))
    return ours <= theirs or theirs <= ours
