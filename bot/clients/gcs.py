"""Prow's buckets, read anonymously through the GCS JSON API."""

import re
from collections.abc import Callable, Iterator
from itertools import chain
from typing import TypeVar
from urllib.parse import quote

import requests
from msgspec import Struct

from bot.clients.artifacts import FILE_LIMIT, TAIL_SCAN_LIMIT, File, RunFiles
from bot.clients.http import Http, Malformed, RangeRefused, stored_bytes
from bot.clients.retry import Retry, Transient
from bot.config.prow import Prow, Prows
from bot.formats.globs import glob_pattern, sendable
from bot.formats.links import PRIVATE, RunLink, parse_link
from bot.formats.streams import MEGABYTE, content, last_bytes, too_large
from bot.model.errors import Denied, Missing, Unreadable
from bot.text.cleaning import decode

T = TypeVar("T")
# Told the object's name, the bytes received so far and the total, if known.
Progress = Callable[[str, int, int | None], None]

MOST_PAGES = 100


class _ListedObject(Struct):
    name: str
    size: str = "0"


class _ListingPage(Struct, rename="camel"):
    items: tuple[_ListedObject, ...] = ()
    prefixes: tuple[str, ...] = ()
    next_page_token: str = ""


class Gcs:
    def __init__(self, base_url: str, prows: Prows, retry: Retry, progress: Progress | None = None) -> None:
        self.prows = prows
        self._http = Http("The artifact bucket", base_url, retry)
        self._progress = progress

    def readable(self, bucket: str = "") -> str:
        """The bucket to read for a link that names this one, or none."""
        bucket = self.prows.aliases.get(bucket, bucket) or self.prows.default.default_bucket
        if self.prows.is_private(bucket):
            raise Denied(PRIVATE)
        if not any(bucket in prow.buckets for prow in self.prows.prows):
            raise Denied(
                f"The bucket {bucket} is not one the bot may read; in the config file, add its Prow to [[prows]], "
                "or the bucket to prow.buckets."
            )
        return bucket

    def bucket_of(self, job: str, bucket: str = "", deck: str = "") -> str:
        """The bucket to read for a job. With no clue in its link or its name, it is the first that has the job."""
        if bucket:
            return self.readable(bucket)
        if prow := self.prows.of_deck(deck) or self.prows.of_job(job):
            return self.readable(prow.default_bucket)
        buckets = [prow.default_bucket for prow in self.prows.prows]
        return self.readable(next((each for each in buckets if len(buckets) == 1 or self._has_job(each, job)), ""))

    def run(self, bucket: str, path: str) -> "BucketRun":
        """The run at a known path, with no check that it exists."""
        return BucketRun(self, self.readable(bucket), path)

    def locate(self, link: RunLink) -> "BucketRun":
        """The run that a link names. Raises with a sentence for the user if it is not there."""
        run = self.run(self.bucket_of(link.job, link.bucket, link.deck), link.path or f"logs/{link.job}/{link.id}")
        try:
            if self._exists(run.bucket, run.path):
                return run
            if not link.path and (pointed := self._pointed_at(run.bucket, link)):
                return pointed
        except Denied as error:
            raise Denied(f"The bucket {run.bucket} is closed to the bot; paste the failing lines instead.") from error
        if link.bucket in self.prows.aliases and run.prow.archive_url:
            raise Missing(
                "That run is archived, so it needs a login or has expired; paste the failing lines from "
                f"{run.prow.archive_url}/{run.prow.archive_bucket or link.bucket}/{run.path}/ if you can open it."
            )
        if link.deck and not self.prows.of_deck(link.deck):
            raise Denied("That link is to a Prow that the bot does not serve; add it to [[prows]] in the config file.")
        raise Missing(f"Run {link.id} of {link.job} has expired or has not started yet; check the link.")

    def files(self, bucket: str, prefix: str, glob: str = "", start: str = "", end: str = "") -> list[File]:
        """Objects below a prefix, by their full names. `glob`, `start` and `end` are relative to the prefix."""
        pattern, below = glob_pattern(glob or "**"), len(prefix.rstrip("/")) + 1

        def listed(sent: str) -> list[File]:
            pages = self._pages(bucket, prefix, {"matchGlob": sent, "startOffset": start, "endOffset": end})
            items = (item for page in pages for item in page.items)
            return [File(item.name, int(item.size)) for item in items if pattern.fullmatch(item.name[below:])]

        try:
            return listed(sendable(glob))
        except Malformed:
            if not glob:
                raise
            return listed("")

    def folders(self, bucket: str, prefix: str, start: str = "", end: str = "") -> list[str]:
        """The names of the folders directly below a prefix."""
        pages = self._pages(bucket, prefix, {"startOffset": start, "endOffset": end}, delimiter="/")
        return [name.rstrip("/").rpartition("/")[2] for page in pages for name in page.prefixes]

    def scan(self, bucket: str, name: str, parse: Callable[[Iterator[bytes]], T], limit: int) -> T:
        def read(response: requests.Response) -> T:
            if (_length(response) or 0) > limit:
                raise too_large(limit)
            return parse(content(self._received(bucket, name, response), limit))

        return self._download(bucket, name, read)

    def tail(self, bucket: str, name: str, size: int, limit: int) -> bytes:
        def read(response: requests.Response) -> bytes | None:
            if response.status_code != 206 and _length(response) is None:
                return None  # GCS is inflating it, and only the stored bytes can be checked against the listing
            chunks = self._received(bucket, name, response)
            if response.status_code != 206 or response.headers.get("Content-Range", "").startswith("bytes 0-"):
                return last_bytes(content(chunks, limit), size)
            end = last_bytes(chunks, size)
            # A slice of a gzip file cannot be inflated, and is told from text by its bytes.
            return None if decode(end[:4096]).count("\ufffd") > len(end[:4096]) / 10 else end

        try:
            end = self._download(bucket, name, read, {"Range": f"bytes=-{size + 1}", "Accept-Encoding": "identity"})
        except RangeRefused:  # the file is empty
            return b""
        return self.scan(bucket, name, lambda chunks: last_bytes(chunks, size), limit) if end is None else end

    def _download(
        self, bucket: str, name: str, read: Callable[[requests.Response], T], headers: dict[str, str] | None = None
    ) -> T:
        path = f"/storage/v1/b/{self.readable(bucket)}/o/{quote(name, safe='')}"
        try:
            return self._http.fetch(path, read, may_pause=False, params={"alt": "media"}, headers=headers)
        except Missing as error:
            raise Missing("there is no such file") from error

    def _received(self, bucket: str, name: str, response: requests.Response) -> Iterator[bytes]:
        done = 0
        for chunk in stored_bytes(response):
            done += len(chunk)
            if self._progress:
                self._progress(name, done, _length(response))
            yield chunk
        # Without a length, a connection that drops looks like the end of the file.
        if _length(response) is None and done < self._expected_size(bucket, name, response):
            raise Transient("the download ended early")

    def _expected_size(self, bucket: str, name: str, response: requests.Response) -> int:
        if part := re.match(r"bytes (\d+)-(\d+)/", response.headers.get("Content-Range", "")):
            return int(part[2]) - int(part[1]) + 1
        folder, _, base = name.rpartition("/")
        return dict(self.files(bucket, folder, start=base, end=f"{base}!")).get(name, 0)

    def _pages(self, bucket: str, prefix: str, relative: dict[str, str], **params: str) -> Iterator[_ListingPage]:
        prefix = prefix.rstrip("/") + "/"  # or PR 374 would also match PR 3740
        params |= {"prefix": prefix, "fields": "items(name,size),prefixes,nextPageToken"}
        params |= {key: prefix + value for key, value in relative.items() if value}
        for _ in range(MOST_PAGES):
            page = self._http.get(f"/storage/v1/b/{self.readable(bucket)}/o", _ListingPage, params)
            yield page
            if not page.next_page_token:
                return
            params["pageToken"] = page.next_page_token
        raise Unreadable(f"its listing is longer than {MOST_PAGES} pages")

    def _has_job(self, bucket: str, job: str) -> bool:
        try:
            return any(self._exists(bucket, f"{folder}/{job}") for folder in ("logs", "pr-logs/directory"))
        except (Missing, Denied):
            return False

    def _exists(self, bucket: str, folder: str) -> bool:
        pages = self._pages(bucket, folder, {}, delimiter="/", maxResults="1")
        return any(any(chain(page.items, page.prefixes)) for page in pages)

    def _pointed_at(self, bucket: str, link: RunLink) -> "BucketRun | None":
        try:
            pointer = self.scan(bucket, f"pr-logs/directory/{link.job}/{link.id}.txt", b"".join, MEGABYTE)
        except Missing:
            return None
        target = parse_link(decode(pointer).strip())
        return self.locate(target) if isinstance(target, RunLink) and target.path else None


class BucketRun(RunFiles):
    def __init__(self, gcs: Gcs, bucket: str, path: str) -> None:
        self._gcs = gcs
        self.bucket = bucket
        self.path = path

    @property
    def prow(self) -> Prow:
        return self._gcs.prows.pick(self.bucket)

    def find(self, glob: str, under: str = "") -> list[File]:
        folder = f"{self.path}/{under}".rstrip("/")
        files = self._gcs.files(self.bucket, folder, glob)
        return [File(file.path[len(self.path) + 1 :], file.size) for file in files]

    def scan(self, path: str, parse: Callable[[Iterator[bytes]], T], limit: int = FILE_LIMIT) -> T:
        return self._gcs.scan(self.bucket, f"{self.path}/{path}", parse, limit)

    def tail(self, path: str, size: int, limit: int = TAIL_SCAN_LIMIT) -> bytes:
        return self._gcs.tail(self.bucket, f"{self.path}/{path}", size, limit)

    def url(self, path: str = "") -> str:
        stored_at = f"{self.bucket}/{self.path}"
        return self.prow.file_url(stored_at, path) if path else self.prow.run_url(stored_at)


def _length(response: requests.Response) -> int | None:
    length = response.headers.get("Content-Length", "")
    return int(length) if length.isdecimal() else None
