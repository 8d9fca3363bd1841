import email.policy

import pytest
from support import counts, results, run, sample
from web.serving import Client, letter, record, served

from spamsvm import SpamFilter

HOSTILE = "<a href=x>zorblat</a> at evil.example or http://192.0.2.1 =?utf-8?q?=0ABcc:_x?="


@pytest.fixture
def digest(own_model):
    record(
        own_model,
        letter("spam", 900, HOSTILE),
        letter("ham", 900, "wanted"),
        user="kim@example.org",
    )
    record(own_model, letter("spam", 901, "frumious"), user="sam")
    with served(own_model):
        yield run("digest", own_model, "--user", "kim@example.org").stdout


def test_it_lists_only_what_was_held_back_for_its_user_and_links_to_their_page(own_model, digest):
    mail = email.message_from_bytes(digest, policy=email.policy.default)
    text, page = (mail.get_body([kind]).get_content() for kind in ("plain", "html"))
    assert (mail["To"], mail["Bcc"]) == ("kim@example.org", None) and digest.isascii()
    assert "zorblat" in text and "wanted" not in text and "frumious" not in text
    assert page.count("<a ") == 1 and "evil.example" not in text + page and "http://192" not in text
    (link,) = [word for word in text.split() if word.startswith("http://")]
    assert "zorblat" in Client(link).page and "frumious" not in Client(link).page
    assert run("digest", own_model, "--user", "nobody").stdout == b""
    assert run("digest", own_model, "--since", "2999-01-01").stdout == b""


def test_our_own_digest_is_never_judged_or_learned(own_model, digest):
    SpamFilter(own_model).block("@localhost")
    delivered = (b"Received: by mx.example.org\n" + digest).replace(b"\n", b"\r\n")
    assert [results(own_model, stdin=delivered)[0][key] for key in ("verdict", "cause")] == [
        "ham",
        "digest",
    ]
    SpamFilter(own_model).train(ham=delivered)
    SpamFilter(own_model).learn("spam", delivered)
    assert counts(own_model) == (120, 120)


def test_nobody_can_forge_that(own_model, digest):
    seal, boundary = digest.partition(b"\n")[0], digest.rstrip().rpartition(b"\n")[2]
    forgeries = [
        seal + b"\n" + sample("spam", 902),
        digest.replace(b"zorblat", b"pills"),
        b"Subject: pills\n" + digest,
        digest.replace(boundary, boundary[:-2] + b"\n\npills\n" + boundary),
    ]
    assert "digest" not in {result.cause for result in SpamFilter(own_model).classify(forgeries)}
