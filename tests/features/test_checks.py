import pytest
from support import named_features

from spamsvm.features.checks import checking_server, proof_of, trust_in
from spamsvm.features.extraction import vector
from spamsvm.features.names import site_of
from spamsvm.mail.message import Message

HOP = "Received: from a by b"


def mail(*lines):
    fields = (line if ": " in line else f"Authentication-Results: {line}" for line in lines)
    return Message("\n".join([*fields, "From: a@example.net", "", "hello"]).encode())


def proof(message, server, sites=()):
    return proof_of(trust_in(server, sites), message.header, "example.net")


def results(message, **options):
    names = named_features(message, "views", **options)[1].values()
    return {name.split(": ")[1] for name in names if name.startswith("authentication: ")}


@pytest.mark.parametrize(
    ("lines", "server"),
    [
        ([], None),
        (["spf=pass; dmarc=pass"], ""),
        (["DMARC.Example.co.uk; dmarc=pass", "mx.example.net; none"], "example.co.uk"),
        (["mx.example.org/4B2C1; none"], "example.org"),
        (["mx; none"], "mx"),
    ],
)
def test_the_checking_server_is_known_by_its_site(lines, server):
    assert checking_server(mail(*lines).header) == server


def test_a_site_is_in_lower_case():
    assert site_of("WWW.Example.ORG.") == "example.org"


@pytest.mark.parametrize(
    ("lines", "found"),
    [
        (["a.example.org; spf=fail", "b.example.org; dkim=none"], "spf=fail dkim=none"),
        (["a.example.org; spf=fail", "b.example.org; spf=pass"], "spf=fail"),
        (["a.example.org; spf=fail", HOP, "b.example.org; dkim=pass"], "spf=fail"),
        (["a.example.org; spf=fail", "a.example.net; dkim=pass"], "spf=fail"),
        (["mx; dkim=dkim_pass; dkim=perm_fail"], "dkim=pass dkim=permfail"),
    ],
)
def test_a_providers_other_hosts_fill_gaps(lines, found):
    assert results(mail(*lines)) == set(found.split())


@pytest.mark.parametrize(
    ("lines", "servers", "dmarc"),
    [
        (["mx.example.org; dmarc=pass"], None, "pass"),
        (["mx.example.org; dmarc=pass"], [], None),
        (["mx.example.org; dmarc=none"], None, None),
        (["relay; dmarc=pass", "mx.example.org; dmarc=fail"], ["example.org"], "fail"),
        (["dmarc=pass"], [""], "pass"),
        (["dmarc=pass"], ["example.org"], None),
        (["relay; none", "dmarc=pass"], [""], None),
    ],
)
def test_only_trusted_servers_are_believed(lines, servers, dmarc):
    message = mail(*lines)
    if servers is not None:
        assert proof(message, None, servers) == dmarc
    assert results(message, trusted_servers=servers) - {"dmarc=none"} == (
        {f"dmarc={dmarc}"} if dmarc else set()
    )


def test_a_named_server_beats_the_learned_ones():
    assert (
        proof(mail("a.example.org; dmarc=pass", "mx; dmarc=fail"), "mx", ["example.org"]) == "fail"
    )


def test_a_pass_in_received_spf_needs_a_trusted_receiver():
    message = mail("Received-SPF: pass (mx.example.org: yes)")
    assert results(message, trusted_servers=["example.org"]) == {"spf=pass"}
    assert not results(message, trusted_servers=[])
    assert not results(mail("Received-SPF: pass"), trusted_servers=[""])


def test_without_the_route_it_makes_no_difference_who_received_it():
    routed = mail("Return-Path: <a@example.net>", "mx; spf=pass", HOP, "To: kim@example.org")
    assert vector(routed, "views") != vector(mail(), "views")
    assert vector(routed, "views", reads_route=False) == vector(mail(), "views", reads_route=False)


MX = "mx.example.org"


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ([f"{MX}/4F2A; dmarc=pass"], "pass"),
        (["mx2.example.org; dmarc=pass"], "pass"),
        (["mx.example.com; dmarc=pass"], None),
        (["renamed.example.com; dmarc=fail"], "fail"),
        ([f"{MX}; dmarc=pass header.from=example.com"], "unaligned"),
        # A lower field, which the sender may have written
        (["mx2.example.org; dmarc=fail", HOP, f"{MX}; dmarc=pass"], "fail"),
        (["renamed.example.com; dmarc=fail", HOP, f"{MX}; dmarc=pass"], "fail"),
        ([f"{MX}; spf=fail; dkim=none", f"{MX}; dkim=pass; dmarc=pass"], "fail"),
        ([f"{MX}; dmarc=pass", HOP, f"{MX}; dmarc=fail"], "pass"),
        (["virus.example.org; none", HOP, f"{MX}; dmarc=pass"], "pass"),
        # With no DMARC record
        ([f"{MX}; spf=pass smtp.mailfrom=b@bounce.example.net; dmarc=none"], "pass"),
        ([f"{MX}; spf=softfail; dkim=pass header.i=@example.net"], "pass"),
        (
            [f"{MX}; spf=pass smtp.mailfrom=example.com; dkim=pass header.d=example.com"],
            "unaligned",
        ),
        ([f"{MX}; spf=softfail smtp.mailfrom=example.net; dkim=none; dmarc=none"], "fail"),
        ([f"{MX}; dkim=fail header.d=example.net"], "fail"),
        # The envelope sender is the sender's text
        ([f"{MX}; spf=none (no a(@b.example) smtp.mailfrom=a(@b.example; dmarc=fail"], "fail"),
        ([f"{MX}; spf=none smtp.mailfrom=a(@b.example; dmarc=pass (p=none)"], "pass"),
        ([f"{MX}; spf=fail (of a);dmarc=pass(@b.example) smtp.mailfrom=b; dmarc=fail"], "fail"),
        ([f"{MX}; spf=fail (of a);dkim=pass;(@b.example) smtp.mailfrom=b"], "fail"),
        ([f"{MX}; spf=none smtp.mailfrom=a;dmarc=pass;@b.example; dmarc=none"], None),
        ([f'{MX}; spf=none smtp.mailfrom="a (" @b.example; dmarc=fail'], "fail"),
        ([f"{MX}; arc=pass (i=1 dmarc=fail); dmarc=pass"], "pass"),
        # A property before its method
        ([f"{MX}; header.from=example.net dmarc=fail"], "fail"),
        ([f"{MX} smtp.mailfrom=example.net; header.d=example.net dkim=pass"], "pass"),
    ],
)
def test_the_proof_under_a_named_server(lines, expected):
    assert proof(mail(*lines), MX) == expected


@pytest.mark.parametrize("learned", ["", "microsoft.com"])
@pytest.mark.parametrize("form", ["dmarc={}", "mx.microsoft.com 1; dmarc={}"])
@pytest.mark.parametrize("result", ["pass", "fail"])
def test_microsofts_servers_are_one_with_or_without_a_name(learned, form, result):
    assert proof(mail(form.format(result)), None, [learned]) == result
