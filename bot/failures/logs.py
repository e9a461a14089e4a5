"""The one cleaning that a paste, a file and a step's log all get."""

import re

_FENCE = re.compile(r"\{(?:code|noformat|quote)(?::[^}\n]{0,60})?\}|^ {0,8}(?:```|~~~)[\w-]{0,20} ?$|```", re.MULTILINE)
_QUOTE_MARKS = re.compile(r"^ {0,8}(?:>(?: |$)){1,5}", re.MULTILINE)
_MONOSPACE = re.compile(r"^( {0,8})(?:\{\{(.*)\}\}|`([^`\n]*)`) *$", re.MULTILINE)
_MACHINE_WRITTEN = re.compile(
    r"^(?:(?:[Ee]rror|fatal|panic):|Error from server|ERROR|FATAL|fail \[|\[FAILED)|\w(?:Error|Exception): "
    r"|\.\w{1,4}:\d+|: line \d+: |core dumped|runtime error|nil pointer|: [a-z][^:]{1,200}: [a-z]|Traceback \(most"
    r"|level=(?:error|fatal) msg=|\b[EF]\d{4} \d\d:\d\d:|\b(?:ERRO|FATA)\[\d",
    re.MULTILINE,
)


def clean_log(text: str) -> str:
    """Without the marks that Jira, Markdown and mail put around a log."""
    if "{" in text or "`" in text or "~~~" in text:
        text = _MONOSPACE.sub(lambda match: match[1] + (match[2] or match[3] or ""), _FENCE.sub("\n", text))
    return _QUOTE_MARKS.sub("", text)


def is_prose(text: str) -> bool:
    """Whether a person wrote all of it."""
    return not _MACHINE_WRITTEN.search(text)
