"""Mail that quotes a link to the page is never stored, however it is encoded."""

import base64
import quopri

import pytest
from support import message, prose, sample

from spamsvm import SpamFilter
from spamsvm.model.secrets import signed

ENCODINGS = {"8bit": bytes, "base64": base64.encodebytes, "quoted-printable": quopri.encodestring}


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("way", ["train", "learn"])
def test_a_reply_with_our_link_is_not_stored_and_one_with_anothers_is(tmp_path, encoding, way):
    spam_filter = SpamFilter(tmp_path / "ours")
    spam_filter.train([sample("ham", 0)], [sample("spam", 1)])

    def samples_after_reply(signer):
        link = f"http://localhost:8025/?key={signed(str(tmp_path / signer), ['kim'])}"
        body = ENCODINGS[encoding](f"{prose('ham', 2)}\n> {link}\n".encode())
        reply = message(body, f"Content-Transfer-Encoding: {encoding}\n", seed=2)
        spam_filter.train([reply]) if way == "train" else spam_filter.learn("ham", reply)
        return len(spam_filter.samples())

    assert samples_after_reply("ours") == 2
    assert samples_after_reply("another") == 3
