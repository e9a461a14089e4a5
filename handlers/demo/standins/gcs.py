"""The anonymous GCS JSON API: paged listings, globs and ranges."""

import re
from collections import defaultdict
from collections.abc import Mapping
from urllib.parse import unquote

from bot.config.prow import BUILT_IN, PUBLIC_BUCKET
from handlers.demo.standins.server import Call, HttpAnswer, StandIn, json_answer

WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


class DemoGcs(StandIn):
    def __init__(self) -> None:
        super().__init__()
        self.page_size = 1000
        self.objects: dict[str, dict[str, bytes]] = defaultdict(dict)

    def put(self, name: str, body: bytes | str, bucket: str = PUBLIC_BUCKET) -> None:
        with self.lock:
            self.objects[bucket][name] = body.encode() if isinstance(body, str) else body

    def put_run(self, path: str, files: Mapping[str, bytes | str], bucket: str = PUBLIC_BUCKET) -> str:
        """Stores a run, with the pointer that Prow writes for a presubmit, and returns its Prow link."""
        for name, body in files.items():
            self.put(f"{path}/{name}", body, bucket)
        if path.startswith("pr-logs/pull/") and "/batch/" not in path:
            self.put("pr-logs/directory/{}/{}.txt".format(*path.split("/")[-2:]), f"gs://{bucket}/{path}", bucket)
        return BUILT_IN.pick(bucket).run_url(f"{bucket}/{path}")

    def answer(self, call: Call) -> HttpAnswer:
        route = re.fullmatch(r"/storage/v1/b/([^/]+)/o(?:/([^/]+))?", call.path)
        if not route or call.method != "GET":
            return gcs_error(400, "Bad request")
        objects = self.objects[route[1]]
        if route[2] is None:
            return self._listing(objects, call.query)
        name = unquote(route[2])
        if name not in objects or call.query.get("alt") != "media":
            return gcs_error(404, "No such object")
        return self._download(name, objects[name], call)

    def _download(self, name: str, body: bytes, call: Call) -> HttpAnswer:
        if not (suffix := re.fullmatch(r"bytes=-(\d+)", call.headers.get("Range", ""))):
            return HttpAnswer(200, body)
        if not body:
            return gcs_error(416, "The requested range cannot be satisfied")
        start = max(0, len(body) - int(suffix[1]))
        return HttpAnswer(206, body[start:], {"Content-Range": f"bytes {start}-{len(body) - 1}/{len(body)}"})

    def _listing(self, objects: dict[str, bytes], query: dict[str, str]) -> HttpAnswer:
        prefix, glob = query.get("prefix", ""), query.get("matchGlob", "**")
        if any("**" in group for group in re.findall(r"\{.*?\}", glob)):
            return gcs_error(400, "Invalid glob: ** is not allowed inside braces")
        pattern = re.compile("|".join(map(_regex, _expanded(glob))))
        entries = set()
        for name in objects:
            in_range = query.get("startOffset", "") <= name < query.get("endOffset", "\uffff")
            if name.startswith(prefix) and in_range and pattern.fullmatch(name):
                cut = name.find("/", len(prefix)) if "delimiter" in query else -1
                entries.add(name if cut < 0 else name[: cut + 1])
        remaining = sorted(entry for entry in entries if entry > query.get("pageToken", ""))
        page = remaining[: min(self.page_size, int(query.get("maxResults", self.page_size)))]
        body = {
            "items": [{"name": name, "size": str(len(objects[name]))} for name in page if name in objects],
            "prefixes": [name for name in page if name not in objects],
            "nextPageToken": page[-1] if len(remaining) > len(page) else None,
        }
        return json_answer({key: value for key, value in body.items() if value and key in query.get("fields", key)})


def _expanded(glob: str) -> list[str]:
    """The globs without braces that a glob stands for. This is on purpose not the bot's own matcher."""
    if not (group := re.search(r"\{([^{}]*)\}", glob)):
        return [glob]
    before, after = glob[: group.start()], glob[group.end() :]
    return [each for option in group[1].split(",") for each in _expanded(before + option + after)]


def _regex(glob: str) -> str:
    return "".join(WILDCARDS.get(part) or re.escape(part) for part in re.split(r"(\*\*/?|[*?])", glob))


def gcs_error(status: int, message: str) -> HttpAnswer:
    return json_answer({"error": {"code": status, "message": message}}, status)
