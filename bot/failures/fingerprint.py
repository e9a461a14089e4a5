"""A line without what differs between two runs that print it."""

import re

LONGEST_LINE = 2000
LONGEST_FINGERPRINT = 300

# Kubernetes draws generated names from these characters, so that they never spell a word.
_GENERATED = "[bcdfghjklmnpqrstvwxz2456789]"
_VARIABLE = re.compile(
    rf"""
      \b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\ {{1,2}}\d{{1,2}}\b
    | \b\d{{4}}-\d\d-\d\d[t\ ]\d\d:\d\d:[\d.]{{2,12}}z?
    | \bci-(?:op|ln)-[\w-]+
    | \bx{{6,}}\b
    | \bip(?:-\d{{1,3}}){{4}}[\w.-]*
    | \b[0-9a-f]{{8}}(?:-[0-9a-f]{{4}}){{3}}-[0-9a-f]{{12}}\b
    | (?<![\w:])(?:[0-9a-f]{{0,4}}:){{2,7}}[0-9a-f]{{1,4}}\b
    | \b(?:us|eu|ap|ca|sa)-(?:north|south|east|west|central){{1,2}}-?\d(?:-?[a-f])?\b
    | \b(?:east|west|central|north|south){{1,2}}us\d?\b
    | (?<=/tmp/tmp\.)\w+
    | (?<=-)(?!https\b){_GENERATED}{{5,10}}\b
    | (?P<kept>
          \b(?:http|status|code|returns|returned|error)[\ :='"]{{1,3}}[45]\d\d\b
        | \bexit(?:ed)?(?:\ with)?(?:\ exit)?\ (?:code|status):?\ \d{{1,3}}\b
        | \b[a-z]{{1,12}}[1-9]\d{{0,2}}[a-z]?\b(?!\.\d)
      )
    | \b(?:[a-z]*+\d[a-z0-9]*+)(?:\.\d[a-z0-9µ]*+)*+
    """,
    re.VERBOSE,
)
_RUNS_OF_MARKS = re.compile(r"#(?:[\s,.:/+-]{0,3}#)+")


def fingerprint(text: str) -> str:
    """Ids, addresses, times and counts become `#`. HTTP statuses, exit codes and names such as `ec2` stay."""
    line = " ".join(text[:LONGEST_LINE].lower().split())
    line = _VARIABLE.sub(lambda match: match["kept"] or "#", line)
    return _RUNS_OF_MARKS.sub("#", line)[:LONGEST_FINGERPRINT]
