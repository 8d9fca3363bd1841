import pytest
from support import named_features

from spamsvm.features import _native
from spamsvm.mail.message import Message

RESULTS = "Authentication-Results: "


def names(header, prefix, body="", **options):
    named = named_features(Message(f"{header}\n\n{body}".encode()), "views", **options)[1]
    return {name.removeprefix(prefix) for name in named.values() if name.startswith(prefix)}


@pytest.mark.parametrize(
    ("host", "site"),
    [
        ("www.abc.de", "abc.de"),
        ("a.b.shop.co.uk", "shop.co.uk"),
        ("www.one.github.io", "one.github.io"),
        ("a.b.c.ck", "b.c.ck"),
        ("a.www.ck", "www.ck"),
        ("a.b.公司.cn", "b.公司.cn"),
        ("a.b.xn--55qx5d.cn", "b.xn--55qx5d.cn"),
        ("a.b.unlisted", "b.unlisted"),
        ("co.uk", "co.uk"),
        ("192.0.2.1", "192.0.2.1"),
        ("", ""),
    ],
)
def test_a_site_is_a_public_suffix_and_one_label(host, site):
    assert _native.site_of(host.encode()).decode() == site


@pytest.mark.parametrize(
    ("header", "results"),
    [
        (RESULTS + "mx; spf=fail smtp.mailfrom=x.dmarc=pass@example.org", "spf=fail"),
        (RESULTS + 'mx; spf=fail smtp.mailfrom="x\\";dmarc=pass "@example.org', "spf=fail"),
        (RESULTS + "mx; arc=none (a (b) \\); spf=pass ); spf=fail", "arc=none spf=fail"),
        (RESULTS + "mx; spf=fail smtp.helo==?utf-8?q?=3B_dkim=3Dpass_?=", "spf=fail"),
        (RESULTS + "(c) mx 1;\n DKIM/1 (c) = Fail header.d=a", "dkim=fail"),
        (
            f"{RESULTS}mx; spf=fail\n{RESULTS}forged; arc=pass\n{RESULTS}MX; dkim=none",
            "spf=fail dkim=none",
        ),
        (
            f"{RESULTS}spf=fail (x) smtp.mailfrom=a; dkim=none\n{RESULTS}dmarc=pass",
            "spf=fail dkim=none",
        ),
        (RESULTS + "mx; none", ""),
        ("Received-SPF: SoftFail (mx: pass)\nReceived-SPF: pass", "spf=softfail"),
        (f"{RESULTS}mx; spf=fail\nReceived-SPF: pass", "spf=fail"),
    ],
)
def test_only_the_receiving_servers_results_count(header, results):
    assert names(header, "authentication: ") == set(results.split())


def test_a_setting_names_the_trusted_server():
    header = f"{RESULTS}relay; dkim=pass\n{RESULTS}mx.example.org; dkim=fail\n"
    header += "Received-SPF: pass (relay: a)\nReceived-SPF: fail (a) receiver=mx.example.org;"
    assert names(header, "authentication: ", authserv_id="MX.example.org") == {
        "dkim=fail",
        "spf=fail",
    }
    assert not names(header, "authentication: ", authserv_id="other")


@pytest.mark.parametrize(
    ("header", "agreeing"),
    [
        ("From: a@abc.de\nReturn-Path: <b@mail.abc.de>", "return-path"),
        ("From: a@one.github.io\nReturn-Path: <b@two.github.io>", ""),
        ("From: a@example.org (b@example.net)\nReply-To: c@EXAMPLE.org", "reply-to"),
        ("From: <a@(c) example.org> (<b@example.net>)\nReply-To: c@example.net", ""),
        ('From: "Ada <a@example.org>\nReply-To: c@example.org', "reply-to"),
        ("From: a@example.org\nDKIM-Signature: v=1;\n d\n =\n exam\n ple.org ; s=a", "signature"),
        ("From: a@BÜCHER.example\nDKIM-Signature: d=xn--bcher-kva.example", "signature"),
        ("From: a@bücher.example\nReply-To: b@bäcker.example", ""),
    ],
)
def test_addresses_are_compared_by_site(header, agreeing):
    assert names(header, "same site as From: ") == set(agreeing.split())


def test_a_link_to_a_domain_in_utf8_is_the_senders_own():
    assert names("From: a@bücher.example", "same site as From: ", "http://www.bücher.example/") == {
        "links"
    }


@pytest.mark.parametrize(
    ("sender", "is_disguise"),
    [
        ('"ada@example.org." <ada@example.org>', False),
        ("Ada@Example.org via the list <ada@example.org>", False),
        ("ada@example.org (Ada <ada@example.org>)", False),
        ('"ada@example.org" <ada@example.org> (home)', False),
        ("“ada@bücher.example” <ada@xn--bcher-kva.example>", False),
        ('"Shoes@9.99" <ada@example.org>', False),
        ("ada@example.org, bo@example.net", False),
        ('"<help@bank.example>" <ada@example.org>', True),
        ('"help@bank.example ada@example.org" <ada@example.org>', True),
        ("ada@example.org (help@bank.example)", True),
        ("=?utf-8?q?help=40bank.example?= <ada@example.org>", True),
    ],
)
def test_only_anothers_address_in_from_is_a_disguise(sender, is_disguise):
    assert ("another address in From" in names(f"From: {sender}", "disguise: ")) == is_disguise
