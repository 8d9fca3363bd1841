import bz2
import tarfile
import zipfile

import pytest
from mail.generators import gzipped, lay_out, mboxrd, numbered, plain, read, tar, zipped

from spamsvm.mail import limits
from spamsvm.mail.mailboxes import file_names

MAIL = [plain(number) for number in range(3)]
FILES = numbered("%d.eml", MAIL)


@pytest.fixture
def read_file(tmp_path):
    return lambda data: read(lay_out(tmp_path, {"in": data}) / "in")


@pytest.mark.parametrize(
    "pack",
    [
        lambda files: bz2.compress(b"".join(files.values())),
        lambda files: bz2.compress(tar(files)),
        lambda files: gzipped(zipped(files)),
    ],
)
def test_an_archive_that_expands_too_far_is_refused_once(read_file, monkeypatch, pack):
    monkeypatch.setattr(limits, "FREE_EXPANSION", limits.MB)
    _, tally = read_file(pack(numbered("%d.eml", [plain(1) + b"a" * limits.MB] * 4)))
    (failure,) = tally.failures
    assert "/in: expands to more than 200 times its size" in failure


def test_ordinary_mail_earns_its_expansion(read_file, monkeypatch):
    monkeypatch.setattr(limits, "FREE_EXPANSION", 0)
    found, tally = read_file(gzipped(tar({"in": mboxrd(map(plain, range(3000)))})))
    assert (len(found), tally.failures) == (3000, [])


def test_endless_packing_is_refused(read_file):
    data = MAIL[0]
    for _ in range(limits.CONTAINER_DEPTH):
        data = gzipped(data)
    assert len(read_file(data)[0]) == 1
    assert "packed more than" in read_file(gzipped(data))[1].failures[0]


@pytest.mark.parametrize(
    "data",
    [tar(FILES)[:1100], tar(FILES)[:1540], gzipped(tar(FILES))[:-4], zipped(FILES)[:-30]],
    ids=["in an entry", "in a member", "in the checksum", "in the index"],
)
def test_a_cut_archive_is_never_taken_for_whole(read_file, data):
    assert "damaged or cut short" in read_file(data)[1].failures[0]


def tar_entry(data, kind=tarfile.REGTYPE, name="1.eml"):
    entry = tarfile.TarInfo(name)
    entry.type, entry.size = kind, len(data)
    return entry.tobuf(tarfile.USTAR_FORMAT) + data + bytes(-len(data) % 512)


@pytest.mark.parametrize(
    ("headers", "cause"),
    [
        (tar_entry(b"1" * 500_000, tarfile.XHDTYPE), "invalid extended header"),
        (tar_entry(b"0 a=b\n", tarfile.XHDTYPE), "invalid extended header"),
        (tar_entry(b"11 size=-9\n", tarfile.XHDTYPE), "impossible size"),
        (tar_entry(b"a" * 2_000_000, tarfile.GNUTYPE_LONGNAME), "impossible size"),
        (tar_entry(b"a/" * 50_000, tarfile.GNUTYPE_LONGNAME), "too long or too deep"),
        (tar_entry(b"6 a=b\n" * 100_000, tarfile.XHDTYPE), "expands to more"),
        (tar_entry(b"", tarfile.XGLTYPE) * 3000, "expands to more"),
        (tar_entry(b"\x1f\x8b\x08\x08" + b"a" * 1_000_000), "expands to more"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_costly_headers_are_refused(read_file, monkeypatch, headers, cause):
    monkeypatch.setattr(limits, "FREE_EXPANSION", 4 * limits.MB)
    found, tally = read_file(bz2.compress(headers + tar_entry(MAIL[0])))
    assert not found and cause in tally.failures[0]


@pytest.mark.parametrize("form", [tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
def test_long_names_and_extended_headers_are_read(tmp_path, form):
    name = "città/" * 40 + "1.eml"
    lay_out(tmp_path, FILES)
    with tarfile.open(tmp_path / "in", "w", format=form, pax_headers={"comment": "a"}) as archive:
        archive.add(tmp_path / "1.eml", name)
        archive.add(tmp_path / "2.eml", "2.eml")
    found, _ = read(tmp_path / "in")
    assert [each.path for each in found] == [f"{tmp_path}/in/{name}", f"{tmp_path}/in/2.eml"]
    assert [each.raw for each in found] == MAIL[:2]
    assert found[0].modified == int((tmp_path / "1.eml").stat().st_mtime)


def test_an_empty_archive_is_counted(read_file):
    assert read_file(zipped({}))[1].skipped == {file_names.EMPTY: 1}


def test_one_damaged_member_spares_the_others(read_file):
    found, tally = read_file(zipped(FILES, zipfile.ZIP_STORED).replace(b"Text 1", b"Test 1"))
    assert [each.raw for each in found] == [MAIL[0], MAIL[2]]
    assert "/in/2.eml: is damaged" in tally.failures[0]


def test_a_zip_method_with_unbounded_memory_is_refused(read_file):
    found, tally = read_file(zipped(FILES, zipfile.ZIP_BZIP2))
    assert not found and "unzip it first" in tally.failures[0]


def test_links_in_an_archive_are_not_followed(tmp_path):
    (lay_out(tmp_path, FILES) / "link").symlink_to(tmp_path / "1.eml")
    with tarfile.open(tmp_path / "in", "w") as archive:
        archive.add(tmp_path / "link", "link")
    found, tally = read(tmp_path / "in")
    assert (found, tally.skipped) == ([], {file_names.SPECIAL: 1})


@pytest.mark.parametrize("form", [bytes, lambda raw: mboxrd([raw])])
def test_a_message_too_large_to_hold_is_refused(read_file, monkeypatch, form):
    monkeypatch.setattr(limits, "MAILBOX_MESSAGE_BYTES", limits.MB)
    _, tally = read_file(form(plain(1) + b"a" * 2 * limits.MB))
    assert "a message of more than 1 MB" in tally.failures[0]
