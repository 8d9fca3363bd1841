"""Seeded, made-up mail: well formed, damaged, and in every mailbox form."""

import base64
import bz2
import gzip
import io
import lzma
import quopri
import tarfile
import zipfile

from spamsvm.mail.identity.reduction import identity
from spamsvm.mail.mailboxes import mbox
from spamsvm.mail.mailboxes.found import Tally
from spamsvm.mail.mailboxes.paths import read_paths
from spamsvm.mail.wrapper import unwrapped

ENVELOPE = b"From sam@example.org Thu Jan  1 00:00:00 2026\n"
LINES = ["", "From now on we meet at ten.", ">From the top", "città è", "Note: a", "--", " x", "."]
SPLINTERS = [
    *(b"\n", b"\r\n", b"\r", b"\n\n", b"\0", b" ", b"\t", b":", b";", b'"', b"=", b"\xff", b">"),
    *(b"From ", ENVELOPE, b"\xef\xbb\xbf", b"--b0\n", b"--b0--\n", b"=?utf-8?b?", b"?=", b"*0*="),
    *(b"X-Spam-Flag: YES\n", b"x-spam-flag\t:", b"Content-Length: 3\n", b"Subject: a\n"),
    *(b"Content-Type: message/rfc822\n", b"Content-Transfer-Encoding: base64\n"),
]


def plain(number, fields=b""):
    return fields + b"From: sam@example.org\nSubject: note %d\n\nText %d.\n" % (number, number)


def multipart(kind, *parts, boundary=b"b"):
    body = b"".join(b"--%s\n%s\n" % (boundary, part) for part in parts)
    head = b"Content-Type: multipart/%s; boundary=%s\n\n" % (kind, boundary)
    return head + body + b"--%s--\n" % boundary


def random_message(rng):
    head = f"From: sam@example.org\nMessage-ID: <{rng.random()}@example.org>\nSubject: hi\n there\n"
    return head.encode() + _random_part(rng, 0)


def _random_part(rng, depth):
    text = "".join(
        line + "\n" for line in [*rng.choices(LINES, k=rng.randrange(12)), "Bye"]
    ).encode()
    match rng.randrange(6 if depth < 3 else 4):
        case 0:
            return b"Content-Type: text/plain; charset=utf-8\n\n" + text
        case 1:
            return b"Content-Transfer-Encoding: quoted-printable\n\n" + quopri.encodestring(text)
        case 2:
            return b"Content-Type: text/html\n\n<p>" + text
        case 3:
            content = base64.encodebytes(rng.randbytes(rng.randrange(1, 3000)))
            return b"Content-Type: image/png\nContent-Transfer-Encoding: base64\n\n" + content
        case 4:
            return b"Content-Type: message/rfc822\n\nSubject: x\n" + _random_part(rng, depth + 1)
    parts = [_random_part(rng, depth + 1) for _ in range(rng.randrange(1, 4))]
    return multipart(rng.choice([b"mixed", b"alternative"]), *parts, boundary=b"b%d" % depth)


def splinters(rng):
    """Bytes made of the pieces that parsers trip over."""
    pieces = [*SPLINTERS, rng.randbytes(3), b"word"]
    return b"".join(rng.choices(pieces, k=rng.randrange(20)))


def damaged(rng, data):
    data = bytearray(data)
    for _ in range(rng.randrange(1, 6)):
        at = rng.randrange(len(data) + 1)
        match rng.randrange(8):
            case 0:
                del data[at:]
            case 1 | 2:
                data[at : at + rng.randrange(20)] = rng.choice(SPLINTERS)
            case _:
                data[at : at + 1] = rng.randbytes(1)
    return bytes(data)


def mboxrd(messages):
    return b"".join(mbox.entry(raw, ENVELOPE) for raw in messages)


def mboxo(messages):
    return b"".join(ENVELOPE + raw.replace(b"\nFrom ", b"\n>From ") + b"\n" for raw in messages)


def mboxcl2(messages):
    lengths = (len(raw.partition(b"\n\n")[2]) for raw in messages)
    return b"".join(
        ENVELOPE + b"Content-Length: %d\n%s\n" % pair
        for pair in zip(lengths, messages, strict=True)
    )


def emlx(raw, flags=0):
    properties = b"<plist><dict><key>flags</key><integer>%d</integer></dict></plist>\n" % flags
    return b"%-10d\n%s%s" % (len(raw), raw, properties)


def tar(files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, data in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return packed.getvalue()


def zipped(files, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, method)
    return packed.getvalue()


def gzipped(data):
    return gzip.compress(data, 1, mtime=0)


def numbered(pattern, messages):
    return {pattern % number: raw for number, raw in enumerate(messages, 1)}


def _windows(data, encoding):
    return data.decode().replace("\n", "\r\n").encode(encoding)


FORMS = {
    "files": lambda mail: numbered("%d.eml", mail),
    "files with envelopes": lambda mail: numbered("%d.eml", [ENVELOPE + raw for raw in mail]),
    "files from notepad": lambda mail: numbered("%d.txt", [_windows(m, "utf-8-sig") for m in mail]),
    "files in utf-16": lambda mail: numbered("%d.txt", [_windows(m, "utf-16") for m in mail]),
    "files with cr": lambda mail: numbered("%d", [raw.replace(b"\n", b"\r") for raw in mail]),
    "files with blank lines": lambda mail: numbered("%d", [b"\n" + raw + b"\n\n" for raw in mail]),
    "mboxrd": lambda mail: {"in": mboxrd(mail)},
    "mboxo": lambda mail: {"in": mboxo(mail)},
    "mboxcl2": lambda mail: {"in": mboxcl2(mail)},
    "mbox unquoted": lambda mail: {"in": b"".join(ENVELOPE + raw for raw in mail)},
    "mbox with old envelopes": lambda mail: {"in": mboxo(b">" + ENVELOPE + raw for raw in mail)},
    "mbox of marked files": lambda mail: {"in": mboxo(b"\xef\xbb\xbf" + raw for raw in mail)},
    "mbox from notepad": lambda mail: {"in": _windows(mboxrd(mail), "utf-8-sig")},
    "mbox with cr": lambda mail: {"in": mboxrd(mail).replace(b"\n", b"\r")},
    "mbox converted twice": lambda mail: {"in": mboxrd(mail).replace(b"\n", b"\r\r\n")},
    "mbox in utf-16": lambda mail: {"in": _windows(mboxrd(mail), "utf-16")},
    "mbox in a folder called new": lambda mail: {"new/dovecot": mboxrd(mail)},
    "thunderbird": lambda mail: {"A.sbd/B": mboxo(mail).replace(ENVELOPE, b"From \r\n")},
    "maildir": lambda mail: numbered("cur/%d.host:2,S", mail),
    "compressed maildir": lambda mail: numbered("new/%d.host", map(gzipped, mail)),
    "mh": lambda mail: numbered("%d", mail) | {".mh_sequences": b"to: 1\n"},
    "apple": lambda mail: numbered("In.mbox/Messages/%d.emlx", map(emlx, mail)),
    "gzip": lambda mail: {"in": gzipped(mboxrd(mail))},
    "bzip2": lambda mail: {"in": bz2.compress(mboxrd(mail))},
    "xz": lambda mail: {"in": lzma.compress(mboxrd(mail), preset=0)},
    "tar": lambda mail: {"in": tar(numbered("./mail/cur/%d.host", mail))},
    "tar.gz": lambda mail: {"in": gzipped(tar({"mail/in": mboxrd(mail)}))},
    "zip": lambda mail: {"in": zipped(numbered("%d.eml", mail))},
    "zip in a tar": lambda mail: {"in": tar({"a.zip": zipped({"in": mboxrd(mail)})})},
}


def lay_out(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


def read(*paths, excluding=(), **options):
    tally = Tally()
    found = read_paths(map(str, paths), tally, excluding=map(str, excluding), **options)
    return list(found), tally


def identity_of(raw):
    message = unwrapped(raw)
    return identity(message)
