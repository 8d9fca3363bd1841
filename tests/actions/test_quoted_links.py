"""Mail that quotes a link to the page is never stored, however it is encoded."""

import base64
import quopri
import sqlite3
import subprocess
import zlib
from contextlib import closing

import pytest
from support import SPAMSVM, counts, listed, message, prose, run, sample

from spamsvm import SpamFilter
from spamsvm.model.secrets import signed

ENCODINGS = {"8bit": bytes, "base64": base64.encodebytes, "quoted-printable": quopri.encodestring}
WAYS_IN = {
    "train": lambda model, raw: SpamFilter(model).train([raw]),
    "learn": lambda model, raw: SpamFilter(model).learn("ham", raw),
    "own verdict": lambda model, raw: subprocess.run(
        [f"{SPAMSVM}-bogofilter", "-d", model, "-ue"], input=raw, check=True
    ),
}


def reply(signer, encoding):
    link = f"http://localhost:8025/?key={signed(str(signer), ['kim'])}"
    body = ENCODINGS[encoding](f"{prose('ham', 900)}\n> {link}\n".encode())
    return message(body, f"Content-Transfer-Encoding: {encoding}\n", seed=900)


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("way", WAYS_IN)
def test_a_reply_with_our_link_is_not_stored_and_one_with_anothers_is(
    own_model, tmp_path, encoding, way
):
    WAYS_IN[way](own_model, reply(own_model, encoding))
    assert counts(own_model) == (120, 120)
    WAYS_IN[way](own_model, reply(tmp_path / "another", encoding))
    assert counts(own_model) == (121, 120)


def test_a_link_is_known_wherever_a_mail_program_has_broken_it(own_model):
    link = f"http://localhost:8025/?key={signed(str(own_model), ['kim'])}"
    replies = (f"> {link[:at]} \n> {link[at:]}\n> more\n" for at in range(1, len(link)))
    SpamFilter(own_model).train([message(text) for text in replies])
    assert counts(own_model) == (120, 120)


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_a_reply_that_an_older_history_kept_is_erased(own_model, tmp_path, encoding):
    for seed in (900, 901):
        run("filter", own_model, "--history", stdin=sample("spam", seed))
    with closing(sqlite3.connect(own_model / "history.sqlite")) as history:
        with history:
            history.execute("UPDATE verdicts SET search = NULL")  # as its migration leaves it
            for number, signer in enumerate((own_model, tmp_path / "another"), 1):
                packed = zlib.compress(reply(signer, encoding))
                history.execute("UPDATE details SET zlib = ? WHERE number = ?", (packed, number))
        assert len(listed("history", own_model)) == 2
        assert history.execute("SELECT number FROM details WHERE zlib NOTNULL").fetchall() == [(2,)]
