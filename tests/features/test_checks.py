import pytest
from support import named_features

from spamsvm.features.checks import checking_server, dmarc_result, site_of
from spamsvm.features.extraction import vector
from spamsvm.mail.message import Message

HOP = "Received: from a by b"


def mail(*lines):
    fields = (line if ": " in line else f"Authentication-Results: {line}" for line in lines)
    return Message("\n".join([*fields, "From: a@example.net", "", "hello"]).encode())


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
    assert dmarc_result(message.header, None, servers) == dmarc
    assert results(message, trusted_servers=servers) - {"dmarc=none"} == (
        {f"dmarc={dmarc}"} if dmarc else set()
    )


def test_a_named_server_beats_the_learned_ones():
    header = mail("a.example.org; dmarc=pass", "mx; dmarc=fail").header
    assert dmarc_result(header, "mx", ["example.org"]) == "fail"


def test_a_pass_in_received_spf_needs_a_trusted_receiver():
    message = mail("Received-SPF: pass (mx.example.org: yes)")
    assert results(message, trusted_servers=["example.org"]) == {"spf=pass"}
    assert not results(message, trusted_servers=[])
    assert not results(mail("Received-SPF: pass"), trusted_servers=[""])


def test_without_the_route_it_makes_no_difference_who_received_it():
    routed = mail("Return-Path: <a@example.net>", "mx; spf=pass", HOP, "To: kim@example.org")
    assert vector(routed, "views") != vector(mail(), "views")
    assert vector(routed, "views", reads_route=False) == vector(mail(), "views", reads_route=False)
