"""One call to an OpenAI-compatible endpoint, under the shared retry, deadline and pause policy."""

from collections.abc import Callable

from msgspec import Struct
from prometheus_client import Counter

from bot.clients.http import Http, decode_answer, stored_bytes
from bot.clients.retry import Retry
from bot.config.settings import Settings
from bot.formats.model_exchange import INSTRUCTIONS, SCHEMA, BadAnswer
from bot.formats.streams import MEGABYTE, content

SERVICE = "The model"

TOKENS = Counter("ci_triage_model_tokens", "Tokens that the second reader's endpoint has counted", ["kind"])
READINGS = Counter(
    "ci_triage_model_readings", "Verdicts that went to the second reader, by what came of it", ["outcome"]
)


class _Message(Struct):
    content: str | None = None
    refusal: str | None = None


class _Choice(Struct):
    message: _Message
    finish_reason: str | None = None


class _Usage(Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Completion(Struct):
    choices: list[_Choice]
    usage: _Usage | None = None


class Model:
    def __init__(self, settings: Settings, retry: Retry) -> None:
        self._name, self._policy = settings.model_name, settings.policy.model
        headers = {"Authorization": f"Bearer {settings.model_token}"} if settings.model_token else {}
        self._http = Http(SERVICE, settings.model_url, retry, headers, self._policy.timeout_seconds)

    def ask(self, question: str, spend: Callable[[], None] = lambda: None) -> str:
        """The answer's content. `spend` runs before each attempt, and may raise. Raises Unreadable or BadAnswer."""
        request = {
            "temperature": 0,
            self._policy.max_tokens_field: self._policy.max_tokens,
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "pick", "strict": True, "schema": SCHEMA},
            },
            **self._policy.request,
            "model": self._name,
            "messages": [{"role": "system", "content": INSTRUCTIONS}, {"role": "user", "content": question}],
        }

        def attempt() -> bytes:
            spend()
            with self._http.send("POST", "/chat/completions", json=request) as response:
                self._http.check(response)
                return b"".join(content(stored_bytes(response), MEGABYTE))

        completion = decode_answer(SERVICE, self._http.retry.call(SERVICE, attempt), _Completion)
        usage = completion.usage or _Usage()
        TOKENS.labels("prompt").inc(max(0, usage.prompt_tokens or 0))
        TOKENS.labels("completion").inc(max(0, usage.completion_tokens or 0))
        choice = next(iter(completion.choices), _Choice(_Message()))
        if choice.finish_reason == "length":
            raise BadAnswer("cut")
        if choice.finish_reason != "stop" or choice.message.refusal or not choice.message.content:
            raise BadAnswer("refused")
        return choice.message.content
