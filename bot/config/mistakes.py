"""Turns msgspec's account of a wrong config file into the entry at fault and the remedy."""

import re
from difflib import get_close_matches
from typing import Any

from msgspec import ValidationError, inspect

_PROBLEM = re.compile(r"(.*?)(?: - at (?:`key` in )?`\$(.*)`)?", re.DOTALL)
_STEP = re.compile(r"\.(\w+)|\[(\d+|\.\.\.)\]")
_FORMS = {
    "str": "text in quotes",
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false, without quotes",
    "array": 'a list in brackets, such as ["a"], or as a [[table]] with double brackets',
    "object": "a table",
    "date": "a date, such as 2027-03-31",
}


def explained(error: ValidationError, content: dict[str, Any], shape: type) -> str:
    found = _PROBLEM.fullmatch(str(error))
    assert found
    problem, path = found[1], found[2] or ""
    value, expected, name = _follow(path, content, inspect.type_info(shape))
    entry = path.lstrip(".") + (f' ("{name}")' if name else "") or "the top level"
    return f"in {entry}, {_with_remedy(problem, value, expected)}"


def _follow(path: str, value: Any, expected: Any) -> tuple[Any, Any, str]:
    """What the file has at the path, the type that belongs there, and the name of the entry around it."""
    name = ""
    for key, index in _STEP.findall(path):
        if key and isinstance(expected, inspect.StructType):
            value, expected = value.get(key), next(one.type for one in expected.fields if one.encode_name == key)
        elif index.isdecimal():
            value, expected = value[int(index)], getattr(expected, "item_type", None)
            name = str(value.get("name", "")) if isinstance(value, dict) else name
        else:  # msgspec does not say which key of a table
            value, expected = {}, getattr(expected, "value_type", None)
        expected = expected.types[0] if isinstance(expected, inspect.UnionType) else expected
    return value, expected, name


def _with_remedy(problem: str, value: Any, expected: Any) -> str:
    if (unknown := re.fullmatch("Object contains unknown field `(.*)`", problem)) and hasattr(expected, "fields"):
        keys = [field.encode_name for field in expected.fields]
        close = get_close_matches(unknown[1], keys, n=1)
        return f'"{unknown[1]}" is not a setting; ' + (f'write "{close[0]}"' if close else f"use {', '.join(keys)}")
    if missing := re.fullmatch("Object missing required field `(.*)`", problem):
        return f'"{missing[1]}" is missing; add it'
    if isinstance(expected, inspect.LiteralType):
        return f"{value!r} is not allowed; use one of {', '.join(map(str, expected.values))}"
    if isinstance(expected, inspect.DateType):
        return f"that is not a date; write it as {_FORMS['date']}"
    if (wanted := re.fullmatch(r"Expected `(\w+)[^`]*`(?:, got `.*`|( .+))", problem)) and wanted[1] in _FORMS:
        return f"that value does not fit; write it as {_FORMS[wanted[1]]}{wanted[2] or ''}"
    return problem
