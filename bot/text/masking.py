"""Hides anything that looks like a credential. CI logs have leaked them."""

import re
from typing import Any

MASK = "[masked]"

_TOKENS = re.compile(
    r"""
      -----BEGIN[ A-Z]{0,30}PRIVATE\ KEY-----(?s:.*?)(?:-----END[ A-Z]{0,30}KEY-----|\Z)
    | \b(?:xox[a-z]|xapp)-[\w-]{8,}
    | \b(?:gh[pousr]_|github_pat_|glpat-|ATATT|GOCSPX-|ya29\.)[\w=.-]{16,}
    | \b(?:AKIA|ASIA)[A-Z0-9]{16}\b
    | \bAIza[\w-]{35}
    | \bsha256~[\w-]{20,}
    | (?<![\w-])eyJ[\w-]{8,}+\.[\w-]{8,}+(?:\.[\w-]*)?
    | (?<![\w+/-])(?:LS0tLS1CRUdJTi|eyJhdXRocyI6|ewogICJhdXRocyI6|ewoJImF1dGhzIjo)[\w+/=]{12,}
    | (?<=hooks\.slack\.com/)[\w/-]+
    """,
    re.VERBOSE,
)
_NOT_MASKED = r"(?!\[masked\])"
# What follows a flag in a command line, or in a list of arguments as Python prints it.
_THEN_ARGUMENT = r"(?:[ =]|['\"], )['\"]?)" + _NOT_MASKED + r"[^\s\"'$-][^\s\"']{3,}"
# Each keeps group 1, the label, and hides what follows it.
_LABELLED = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(://[^\s/:@]{0,100}:)[^\s/@]{1,300}(?=@)",
        r"(\bauthorization\\?[\"']?\s{0,3}[:=]\s{0,3}\\?[\"']?(?:bearer|basic|token)\s+)[\w+/=.~-]+",
        r"(\bbearer\s+)(?=[\w+/=.~-]{0,200}\d)[\w+/=.~-]{12,}",
        r"(\\?\"auth\\?\"\s{0,3}:\s{0,3}\\?\")[\w+/=]{8,}",
        r"([?&](?:sig|x-amz-signature|x-goog-signature)=)[\w%+/=-]+",
        r"(\b(?:login|sshpass|ipmitool)\b[^\n]{0,200}?[\s'\"]-p" + _THEN_ARGUMENT,
        r"(--(?:password|token|client-secret|api-?key|(?:src-|dest-)?creds)" + _THEN_ARGUMENT,
        r"(\bcurl\b[^\n]{0,200}?\s(?:-u|--user)[ =]?[\"']?[^\s:]{1,100}:)" + _NOT_MASKED + r"[^\s\"']+",
        # "NAME=value" and "name": "value" are assignments. "name: value" may be prose, so it must look random.
        r"((?:passw(?:or)?d|_pass|token|secret|(?:api|access|account|secret)[_-]?key)"
        r"(?:=\\?[\"']?|\\?[\"']: ?\\?[\"']|:\\?\"|(?<=password):))"
        + _NOT_MASKED
        + r"(?!true\b|false\b|null\b|[$<])[^\s\"'&\\]{4,}",
        r"(passw(?:or)?d: {1,3}\\?[\"'])" + _NOT_MASKED + r"[^\s\"'\\]{4,}",
        r"((?:passw(?:or)?d|token|secret|(?:api|access)[_-]?key) ?[:=] {1,3}\\?[\"']?)"
        r"(?=[\w+/=!@#%^*-]{0,200}\d)[\w+/=!@#%^*-]{7,}",
    )
]
# Most text holds none of these, and one search is much cheaper than ten substitutions.
_HINT = re.compile(r"@|auth|bearer|sig|login|pass|ipmitool|creds|curl|token|secret|key")


def mask(text: str) -> str:
    text = _TOKENS.sub(MASK, text)
    if _HINT.search(text.lower()):
        for pattern in _LABELLED:
            text = pattern.sub(rf"\1{MASK}", text)
    return text


def mask_all(value: Any) -> Any:
    """Masks every string inside JSON-like data."""
    if isinstance(value, str):
        return mask(value)
    if isinstance(value, dict):
        return {key: mask_all(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [mask_all(item) for item in value]
    return value
