"""A form as a Slack modal, and what was entered in one. Every text is sent as plain text, which Slack never parses."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from bot.render.slack import Block
from bot.text.cleaning import printable
from bot.text.wording import clip

MOST_CHOICES = 100
LONGEST_ENTRY = 3_000


class FormField(NamedTuple):
    """A box to type in, or a menu if it has `choices`, which map a value of up to 150 characters to its label."""

    name: str
    label: str
    hint: str = ""
    choices: Mapping[str, str] = {}
    initial: str = ""
    required: bool = False
    multiline: bool = False


class Form(NamedTuple):
    """Slack shows 24 characters of `title` and of `submit`. `intro` stands above the fields."""

    title: str
    submit: str
    fields: tuple[FormField, ...]
    intro: str = ""


def modal(form: Form, callback_id: str, metadata: str) -> Block:
    intro = [{"type": "section", "text": _plain(form.intro, 3_000)}] if form.intro else []
    return {
        "type": "modal",
        "callback_id": callback_id,
        "private_metadata": metadata,
        "title": _plain(form.title, 24),
        "submit": _plain(form.submit, 24),
        "close": _plain("Close", 24),
        "blocks": [*intro, *map(_input, form.fields)],
    }


def entries(view: Mapping[str, Any]) -> dict[str, str]:
    """What a submitted modal holds, by the field's name. A field that was left alone is empty."""
    states = {name: block[name] for name, block in view["state"]["values"].items()}
    return {name: (state.get("selected_option") or state).get("value") or "" for name, state in states.items()}


def _input(field: FormField) -> Block:
    element = _menu(field) if field.choices else _box(field)
    block = {
        "type": "input",
        "block_id": field.name,
        "label": _plain(field.label, 2_000),
        "optional": not field.required,
        "element": {"action_id": field.name, **element},
    }
    return block | ({"hint": _plain(field.hint, 2_000)} if field.hint else {})


def _menu(field: FormField) -> Block:
    options: dict[str, Block] = {
        value: {"text": _plain(label, 75), "value": value} for value, label in field.choices.items()
    }
    listed = list(options.values())[: MOST_CHOICES * MOST_CHOICES]
    menu: Block = {"type": "static_select", "options": listed}
    if len(listed) > MOST_CHOICES:  # Slack takes a hundred choices, or a hundred groups of as many
        groups = [listed[start : start + MOST_CHOICES] for start in range(0, len(listed), MOST_CHOICES)]
        labelled = [{"label": _plain(f"From {group[0]['text']['text']}", 75), "options": group} for group in groups]
        menu = {"type": "static_select", "option_groups": labelled}
    return menu | ({"initial_option": options[field.initial]} if field.initial else {})


def _box(field: FormField) -> Block:
    box: Block = {"type": "plain_text_input", "multiline": field.multiline, "max_length": LONGEST_ENTRY}
    return box | ({"initial_value": field.initial[:LONGEST_ENTRY]} if field.initial else {})


def _plain(text: str, most: int) -> Block:
    return {"type": "plain_text", "text": clip(printable(text), most) or " ", "emoji": False}
