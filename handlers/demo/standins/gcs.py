"""The anonymous GCS JSON API: paged listings, globs, ranges and closed buckets."""

import gzip
import re
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import unquote

from bot.config.prow import PUBLIC_BUCKET
from bot.formats.globs import glob_pattern
from handlers.demo.standins.server import Answer, Call, StandIn, json_answer

CLOSED_BUCKETS = ("test-platform-results", "origin-ci-test", "origin-ci-private", "qe-private-deck")


class GcsStandIn(StandIn):
    def __init__(self) -> None:
        super().__init__()
        self.page_size = 1000
        self.objects: dict[str, dict[str, bytes]] = defaultdict(dict)
        self._encoded: set[str] = set()

    def put(self, name: str, body: bytes | str, bucket: str = PUBLIC_BUCKET, gzip_encoded: bool = False) -> None:
        raw = body.encode() if isinstance(body, str) else body
        with self.lock:
            self.objects[bucket][name] = gzip.compress(raw, 1) if gzip_encoded else raw
            if gzip_encoded:
                self._encoded.add(name)

    def put_run(self, path: str, files: Mapping[str, bytes | str] | Path, bucket: str = PUBLIC_BUCKET) -> str:
        """Stores a run, with the pointer that Prow writes for a presubmit, and returns its Prow link."""
        if isinstance(files, Path):
            files = {f.relative_to(files).as_posix(): f.read_bytes() for f in files.rglob("*") if f.is_file()}
        for name, body in files.items():
            self.put(f"{path}/{name}", body, bucket)
        if path.startswith("pr-logs/pull/") and "/batch/" not in path:
            self.put("pr-logs/directory/{}/{}.txt".format(*path.split("/")[-2:]), f"gs://{bucket}/{path}", bucket)
        return f"https://prow.ci.openshift.org/view/gs/{bucket}/{path}"

    @property
    def downloads(self) -> list[str]:
        return [unquote(call.path.partition("/o/")[2]) for call in self.calls if "/o/" in call.path]

    def answer(self, call: Call) -> Answer:
        route = re.fullmatch(r"/storage/v1/b/([^/]+)/o(?:/([^/]+))?", call.path)
        if not route or call.method != "GET":
            return _error(400, "Bad request")
        if route[1] in CLOSED_BUCKETS:
            return _error(401, "Anonymous caller does not have storage.objects.list access")
        objects = self.objects[route[1]]
        if route[2] is None:
            return self._listing(objects, call.query)
        name = unquote(route[2])
        if name not in objects or call.query.get("alt") != "media":
            return _error(404, "No such object")
        return self._download(name, objects[name], call)

    def _download(self, name: str, body: bytes, call: Call) -> Answer:
        if name in self._encoded:
            if "gzip" in call.headers.get("Accept-Encoding", ""):
                return Answer(200, body, {"Content-Encoding": "gzip"})
            return Answer(200, gzip.decompress(body))
        if not (suffix := re.fullmatch(r"bytes=-(\d+)", call.headers.get("Range", ""))):
            return Answer(200, body)
        if not body:
            return _error(416, "The requested range cannot be satisfied")
        start = max(0, len(body) - int(suffix[1]))
        return Answer(206, body[start:], {"Content-Range": f"bytes {start}-{len(body) - 1}/{len(body)}"})

    def _listing(self, objects: dict[str, bytes], query: dict[str, str]) -> Answer:
        prefix, pattern = query.get("prefix", ""), glob_pattern(query.get("matchGlob", "**"))
        entries = set()
        for name in objects:
            in_range = query.get("startOffset", "") <= name < query.get("endOffset", "\uffff")
            if name.startswith(prefix) and in_range and pattern.fullmatch(name):
                cut = name.find("/", len(prefix)) if "delimiter" in query else -1
                entries.add(name if cut < 0 else name[: cut + 1])
        remaining = sorted(entry for entry in entries if entry > query.get("pageToken", ""))
        page = remaining[: self.page_size]
        body = {
            "items": [{"name": name, "size": str(len(objects[name]))} for name in page if name in objects],
            "prefixes": [name for name in page if name not in objects],
            "nextPageToken": page[-1] if len(remaining) > len(page) else None,
        }
        return json_answer({key: value for key, value in body.items() if value and key in query.get("fields", key)})


def _error(status: int, message: str) -> Answer:
    return json_answer({"error": {"code": status, "message": message}}, status)
