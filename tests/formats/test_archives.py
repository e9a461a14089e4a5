import io
import random
import tarfile
import zipfile

import pytest

from bot.formats import archives
from bot.formats.archives import is_archive, unpack
from bot.model.errors import Unreadable

FORMS = ["zip", "tar", "tar.gz", "tar.xz", "tar.bz2"]
LIMIT = 1_000_000


def packed(form, files):
    """A value that is not bytes is the target of a link."""
    out = io.BytesIO()
    if form == "zip":
        with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, data in files.items():
                entry = zipfile.ZipInfo(name)
                entry.external_attr = (0o100644 if isinstance(data, bytes) else 0o120777) << 16
                archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
        return out.getvalue()
    with tarfile.open(fileobj=out, mode="w:" + form.partition(".")[2]) as archive:
        for name, data in files.items():
            entry = tarfile.TarInfo(name)
            if isinstance(data, bytes):
                entry.size = len(data)
                archive.addfile(entry, io.BytesIO(data))
            else:
                entry.type, entry.linkname = tarfile.SYMTYPE, data
                archive.addfile(entry)
    return out.getvalue()


@pytest.fixture
def unpacked(tmp_path):
    def run(data, limit=LIMIT):
        (tmp_path / "given").write_bytes(data)
        return unpack(tmp_path / "given", tmp_path / "a" / "out", limit)

    return run


@pytest.mark.parametrize("form", FORMS)
def test_nothing_is_written_outside_the_folder(form, unpacked, tmp_path):
    outward = {"../up": b"x", f"{tmp_path}/absolute": b"x", "..\\back": b"x", "link": str(tmp_path)}
    left_out = unpacked(packed(form, {**outward, "link/through": b"x", "run\\log": b"kept", "__MACOSX/._log": b"x"}))

    assert left_out == list(outward)
    written = {str(file.relative_to(tmp_path)) for file in tmp_path.rglob("*") if file.is_file()}
    assert written == {"given", "a/out/link/through", "a/out/run/log"}
    assert is_archive(tmp_path / "given")


@pytest.mark.parametrize("form", FORMS)
def test_limits_on_size_and_count(form, unpacked, tmp_path, monkeypatch):
    with pytest.raises(Unreadable, match="more than the 1 MB limit"):
        unpacked(packed(form, {"big": bytes(LIMIT + 1)}))
    assert not list((tmp_path / "a" / "out").iterdir())

    monkeypatch.setattr(archives, "MOST_ENTRIES", 10)
    for files in ({str(n): b"" for n in range(11)}, {f"{n}/a/b/c/d/e/f": b"" for n in "xy"}):
        with pytest.raises(Unreadable, match="limit of 10 files"):
            unpacked(packed(form, files))


def test_a_header_cannot_claim_the_memory(unpacked):
    with pytest.raises(Unreadable, match="limit"):
        unpacked(packed("tar.gz", {"n" * 11_000_000: b""}), limit=100 * LIMIT)


def test_a_tar_that_ends_between_two_files_is_not_taken_for_whole(unpacked):
    with pytest.raises(Unreadable, match="cut short"):
        unpacked(packed("tar", {"one": b"x", "two": b"x"})[:1024])


@pytest.mark.parametrize("form", FORMS)
def test_damage_gives_files_or_a_clear_error(form, unpacked):
    whole, chance = packed(form, {"run/build-log.txt": b"error\n" * 50, "run/finished.json": b"{}"}), random.Random(1)
    reasons = set()
    for _ in range(100):
        data = bytearray(whole[: chance.choice([len(whole), chance.randrange(1, len(whole))])])
        data[chance.randrange(len(data))] = chance.randrange(256)
        try:
            unpacked(bytes(data))
        except Unreadable as error:
            reasons.add(str(error))
    assert "the archive is damaged or cut short" in reasons
