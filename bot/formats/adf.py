"""Atlassian Document Format, flattened to the wiki-like text that the other parsers read."""

from typing import Any

DEEPEST = 50

_WRAPPERS = {
    "codeBlock": "{{code}}{}{{code}}\n\n",
    "blockquote": "{{quote}}\n{}{{quote}}\n\n",
    "paragraph": "{}\n\n",
    "heading": "h3. {}\n",
}


def plain_text(value: object) -> str:
    """A rich-text field as text, whether it arrived as wiki markup, as ADF or as null."""
    return value if isinstance(value, str) else _flattened(value, DEEPEST).strip()


def _flattened(node: object, depth: int) -> str:
    if not isinstance(node, dict) or not depth:
        return ""
    kind, attrs = str(node.get("type")), _table(node.get("attrs"))
    parts = [_flattened(child, depth - 1) for child in _items(node.get("content"))]
    inner = "".join(parts)
    match kind:
        case "text":
            return _linked(str(node.get("text", "")), _items(node.get("marks")))
        case "hardBreak" | "rule":
            return "\n"
        case "inlineCard" | "blockCard" | "embedCard":
            return f" {attrs.get('url', '')} "
        case "listItem":
            return f"* {inner.strip()}\n"
        case "tableRow":
            return f"|{'|'.join(' '.join(cell.split()) for cell in parts)}|\n"
        case "panel" | "expand" | "nestedExpand":
            title = f"*{attrs['title']}*\n" if attrs.get("title") else ""
            return f"{{panel}}\n{title}{inner}{{panel}}\n\n"
    return _WRAPPERS.get(kind, "{}").format(inner or attrs.get("text", ""))


def _linked(text: str, marks: list[Any]) -> str:
    """A link's address is not in its visible text."""
    address = next(filter(None, (_table(_table(mark).get("attrs")).get("href") for mark in marks)), text)
    return text if address == text else f"[{text}|{address}]"


def _table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _items(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
