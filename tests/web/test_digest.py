import email.policy
import re

import pytest
from support import counts, listed, message, results, run, sample
from web.serving import Client, letter, link_for, record, served

from spamsvm import SpamFilter
from spamsvm.actions.senders import set_rules
from spamsvm.imap.state.files import state_path
from spamsvm.store import history_queries
from spamsvm.store.history_queries import Selection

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


def text_of(digest):
    mail = email.message_from_bytes(digest, policy=email.policy.default)
    return mail.get_body(["plain"]).get_content()


def link_in(digest):
    return re.search(r"http://\S+", text_of(digest))[0]


@pytest.mark.parametrize(
    ("options", "shown"),
    [
        ([], "plain home work"),
        (["--user", "kim"], "kims"),
        (["--account", "work"], "work"),
        (["--all"], "plain home work kims"),
    ],
)
def test_a_digest_and_its_link_cover_one_person(own_model, options, shown):
    owners = {"plain": {}, "home": {"account": "home"}, "work": {"account": "work"}}
    for seed, (name, owner) in enumerate((owners | {"kims": {"user": "kim"}}).items(), 900):
        record(own_model, letter("spam", seed, f"zq{name}", f"zq{name}@example.net"), **owner)
        set_rules(str(own_model), "block", [f"zq{name}@example.net"], user=owner.get("user", ""))
    (own_model / "imap").mkdir()
    open(state_path(str(own_model), "work"), "w").close()
    with served(own_model):
        mail = run("digest", own_model, "--to", "kim@example.org", *options).stdout
        reader = Client(link_in(mail))
        paths = ("", "history", "senders", "health", *(f"message/{n}" for n in range(1, 5)))
        for text in (text_of(mail), "".join(reader.ask(path)[1] for path in paths)):
            assert set(re.findall("zq(plain|home|work|kims)", text)) == set(shown.split())
        assert reader.ask("accounts/setup")[0] == 403
        if "--account" in options:
            assert (
                "only for the senders" in reader.post("senders", rule="block", typed="a@b.org")[1]
            )


def test_each_user_is_sent_their_own(own_model, digest, tmp_path):
    record(own_model, letter("spam", 902, "odd"), user="a@example.org,b@example.org")
    run("digest", own_model, "--each-user", f"cat > {tmp_path}/sent.$$")
    sent = [path.read_bytes() for path in tmp_path.glob("sent.*")]
    found = {(email.message_from_bytes(it)["To"], "zorblat" in text_of(it)) for it in sent}
    assert found == {("kim@example.org", True), ("sam", False)}


def test_it_stays_true_when_it_is_read_later(own_model):
    warning = ("known_name", "You know Dana at a.example.")
    record(own_model, letter("ham", 900, "a"), verdict="unsure", warnings=[warning])
    mail = run("digest", own_model).stdout
    assert "Delivered, labelled unsure" in text_of(mail) and "You know Dana" in text_of(mail)
    assert b"held back" not in mail and b"Today" not in mail
    assert listed("history", own_model)[0]["warnings"] == ["known_name"]


def test_no_key_is_kept_or_shown(own_model, digest):
    link = link_in(digest)
    false_link = link[:-5] + "AAAAA"
    for raw in (digest, message(f"> {link}\n", seed=1), message(f"{false_link}\n", seed=2)):
        run("filter", own_model, "--history", stdin=raw)
    kept = [bool(it.packed) for it in history_queries.entries(str(own_model), Selection(""))]
    assert kept == [False, False, True]
    SpamFilter(own_model).train(
        ham=[message(f"> {it}\n", seed=it[-9:]) for it in (link, false_link)]
    )
    assert counts(own_model) == (121, 120)
    owner = Client(link_for(own_model))
    assert not any(link[-40:-5] in owner.ask(f"message/{number}")[1] for number in (4, 5, 6))


def test_a_passing_page_does_not_take_the_digests_address(own_model):
    with served(own_model) as first:
        with served(own_model) as second:
            assert second != first == link_for(own_model)
        assert link_for(own_model) == first
    with served(own_model, "--public-url", "https://mail.example.org/spam") as public:
        pass
    with served(own_model) as passing:
        assert passing.startswith("http://127.0.0.1") and link_for(own_model) == public


def test_a_wrong_model_fails(tmp_path):
    assert b"check --model" in run("digest", tmp_path / "typo", status=1).stderr
