"""The GCS stand-in, with closed buckets, gzip-encoded objects and faults."""

import gzip
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import unquote

from bot.config.prow import PUBLIC_BUCKET
from handlers.demo.standins.gcs import DemoGcs, gcs_error
from handlers.demo.standins.server import Call, HttpAnswer
from testbed.faults import Faulty

CLOSED_BUCKETS = ("test-platform-results", "origin-ci-test", "origin-ci-private", "qe-private-deck")


class GcsStandIn(Faulty, DemoGcs):
    def __init__(self) -> None:
        super().__init__()
        self._encoded: set[str] = set()

    def put(self, name: str, body: bytes | str, bucket: str = PUBLIC_BUCKET, gzip_encoded: bool = False) -> None:
        with self.lock:
            super().put(name, body, bucket)
            if gzip_encoded:
                self.objects[bucket][name] = gzip.compress(self.objects[bucket][name], 1)
                self._encoded.add(name)

    def put_run(self, path: str, files: Mapping[str, bytes | str] | Path, bucket: str = PUBLIC_BUCKET) -> str:
        """`files` may be a run's folder."""
        if isinstance(files, Path):
            files = {f.relative_to(files).as_posix(): f.read_bytes() for f in files.rglob("*") if f.is_file()}
        return super().put_run(path, files, bucket)

    @property
    def downloads(self) -> list[str]:
        return [unquote(call.path.partition("/o/")[2]) for call in self.calls if "/o/" in call.path]

    def answer(self, call: Call) -> HttpAnswer:
        if call.path.removeprefix("/storage/v1/b/").partition("/")[0] in CLOSED_BUCKETS:
            return gcs_error(401, "Anonymous caller does not have storage.objects.list access")
        return super().answer(call)

    def _download(self, name: str, body: bytes, call: Call) -> HttpAnswer:
        if name in self._encoded:
            if "gzip" in call.headers.get("Accept-Encoding", ""):
                return HttpAnswer(200, body, {"Content-Encoding": "gzip"})
            return HttpAnswer(200, gzip.decompress(body))
        return super()._download(name, body, call)
