"""An OpenAI-compatible endpoint that points at the line that it is told to, in llama.cpp's shape of an answer."""

import json
import re
from typing import Any

from handlers.demo.standins.server import Call, HttpAnswer, json_answer
from testbed.faults import Faulty

TOKEN = "model-key"

_NUMBERED = re.compile(r"^(\d+)\| (.*)$", re.MULTILINE)


class ModelStandIn(Faulty):
    """It picks the first line that `cause` matches, or none. `overrides` change that answer, and `wrap` its text."""

    def __init__(self) -> None:
        super().__init__()
        self.cause = "(?!)"
        self.category = "unknown"
        self.overrides: dict[str, Any] = {}
        self.wrap = "{}"
        self.choice: dict[str, Any] = {}

    @property
    def environment(self) -> dict[str, str]:
        return {"MODEL_URL": f"{self.url}/v1", "MODEL_NAME": "pointer-1", "MODEL_TOKEN": TOKEN}

    @property
    def questions(self) -> list[str]:
        return [call.json()["messages"][-1]["content"] for call in self.calls]

    def answer(self, call: Call) -> HttpAnswer:
        if call.headers.get("Authorization") != f"Bearer {TOKEN}":
            return json_answer({"error": {"message": "Invalid API Key", "type": "authentication_error"}}, 401)
        if (call.method, call.path) != ("POST", "/v1/chat/completions"):
            return json_answer({"error": {"message": "File Not Found", "type": "not_found_error"}}, 404)
        question = call.json()["messages"][-1]["content"]
        found = ((int(n), re.search(self.cause, text, re.IGNORECASE)) for n, text in _NUMBERED.findall(question))
        line, quote = next(((n, match[0]) for n, match in found if match), (0, ""))
        pick = {"line": line, "quote": quote, "category": self.category, "sure": True, **self.overrides}
        message = {"role": "assistant", "content": self.wrap.replace("{}", json.dumps(pick))}
        return json_answer(
            {
                "object": "chat.completion",
                "model": call.json()["model"],
                "choices": [{"index": 0, "finish_reason": "stop", "message": message, **self.choice}],
                "usage": {"prompt_tokens": len(question) // 4, "completion_tokens": 20},
            }
        )
