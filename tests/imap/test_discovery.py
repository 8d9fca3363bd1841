import dns.resolver
import pytest
from click.testing import CliRunner
from imap.internet import dns_server, web_server
from imap.servers import PASSWORD

from spamsvm.cli.imap import imap
from spamsvm.imap.errors import AccountError
from spamsvm.imap.setup import discovery, providers
from spamsvm.imap.setup.accounts import read_accounts
from spamsvm.imap.setup.discovery import EmailAddress, find_server

OWN = "https://autoconfig.shop.test/mail/config-v1.1.xml"
WELL_KNOWN = "https://shop.test/.well-known/autoconfig/mail/config-v1.1.xml"
RECORDS = [
    "--srv-host=_imaps._tcp.srv.test,second.srv.test,993,20",
    "--srv-host=_imaps._tcp.srv.test,first.srv.test,1993,10",
    "--srv-host=_imaps._tcp.far.test",  # there is no such service
    "--srv-host=_imap._tcp.far.test,imap.elsewhere.test,143",
    "--mx-host=hosted.test,mx1.eu.hoster.test,10",
    "--mx-host=hosted.test,mx.backup.test,20",
    "--mx-host=firm.test,in.big.test,10",
]
BIG = providers.Provider(
    "Big", "imap.big.test", "big.test", "big.test", "It wants an app password."
)


def page(*servers):
    entries = "".join(
        f"<incomingServer type='{kind}'><hostname>{host}</hostname><port>{port}</port>"
        f"<socketType>{encryption}</socketType><username>%EMAILLOCALPART%</username>"
        "</incomingServer>"
        for kind, host, port, encryption in map(str.split, servers)
    )
    provider = f"<emailProvider>{entries}</emailProvider>"
    return f"\n<?xml version='1.0'?><clientConfig>{provider}</clientConfig>"


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("web")
    with dns_server(RECORDS) as port, web_server(folder) as web:
        yield port, web, folder / "certificate.pem"


@pytest.fixture(autouse=True)
def web(servers, monkeypatch):
    dns_port, server, certificate = servers
    resolver = dns.resolver.Resolver(configure=False)
    resolver.nameservers, resolver.port = ["127.0.0.1"], dns_port
    monkeypatch.setattr(dns.resolver, "default_resolver", resolver)
    monkeypatch.setattr(discovery, "ISPDB", "https://ispdb.test/")
    monkeypatch.setattr(providers, "PROVIDERS", (BIG,))
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    for name in ("https_proxy", "http_proxy"):
        monkeypatch.setenv(name, f"http://127.0.0.1:{server.server_port}")
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    server.pages, server.asked = {}, []
    return server


def found(domain):
    finding = find_server(EmailAddress.typed(f"kim@{domain}"))
    return finding and (*finding[:3], finding.is_certain)


@pytest.mark.parametrize(
    "typed", [" kim@Bücher.test ", "Kim <kim@xn--bcher-kva.test>", "mailto:kim@bücher.test."]
)
def test_an_address_as_people_paste_it(typed):
    assert EmailAddress.typed(typed) == ("kim", "xn--bcher-kva.test")


@pytest.mark.parametrize("typed", ["kim", "@shop.test", "kim@shop", "kim@shop.test/x?y", "a@b..c"])
def test_what_is_no_address_is_named(typed):
    with pytest.raises(AccountError, match="no mail address"):
        EmailAddress.typed(typed)


def test_a_known_provider_needs_no_question_to_anyone(web):
    assert found("big.test") == ("imap.big.test", 993, False, True) and web.asked == []


@pytest.mark.parametrize("url", [OWN, WELL_KNOWN, "https://ispdb.test/shop.test"])
def test_autoconfig_prefers_tls_and_hears_only_the_domain(web, url):
    weaker = ["pop3 a.test 995 SSL", "imap b.test 143 plain", "imap c.test 143 STARTTLS"]
    web.pages[url] = page(*weaker, "imap mail.%EMAILDOMAIN% 993 SSL")
    assert found("shop.test") == ("mail.shop.test", 993, False, True)
    assert web.asked[-1] == url and "kim" not in str(web.asked)


@pytest.mark.parametrize(
    "text",
    [
        "http://shop.test/plain.xml",
        "<html>Buy this domain",
        page("imap b.test 143 plain"),
        page("imap a/b.test 993 SSL", "imap a.test 99999 SSL"),
        page("imap a.test 993 SSL").replace("<clientConfig>", "<clientConfig>" + " " * 300_000),
        page("imap &e; 993 SSL").replace("<client", "<!DOCTYPE c [<!ENTITY e 'a.test'>]><client"),
    ],
    ids=["redirect to HTTP", "no XML", "unencrypted", "nonsense", "too long", "entities"],
)
def test_a_bad_answer_is_passed_over(web, text):
    web.pages = {OWN: text, "http://shop.test/plain.xml": page("imap a.test 993 SSL")}
    assert found("shop.test") is None and all(url.startswith("https:") for url in web.asked)


def test_a_page_with_the_wrong_certificate_is_not_read(web):
    web.pages[OWN.replace("shop", "other")] = page("imap a.test 993 SSL")
    assert found("other.test") is None


def test_dns_is_believed_only_within_the_domain(web):
    assert found("srv.test") == ("first.srv.test", 1993, False, True)
    assert found("far.test") == ("imap.elsewhere.test", 143, True, False)
    assert found("firm.test") == ("imap.big.test", 993, False, False)
    web.pages[OWN.replace("shop", "hoster")] = page("imap imap.hoster.test 993 SSL")
    assert found("hosted.test") == ("imap.hoster.test", 993, False, False)


@pytest.mark.parametrize("way", ["found", "asked", "refused"])
def test_from_an_address_to_an_account(new_owner, web, way):
    kim = new_owner().fill()
    kim.config.unlink()
    server, domain = (
        f"127.0.0.1:{kim.server.port}",
        "firm.test" if way == "refused" else "shop.test",
    )
    if way == "found":
        web.pages[OWN] = page(f"imap 127.0.0.1 {kim.server.port} SSL")
    answers = {
        "found": "",
        "asked": f"{server}\n{kim.user}\n",
        "refused": f"n\n{server}\n{kim.user}\n",
    }
    line = [*kim.line("add", f"{kim.user}@{domain}", "--ca-file", kim.server.certificate)][2:]
    line += ["--secret-file", kim.config.with_name("secret")]
    done = CliRunner().invoke(imap, list(map(str, line)), input=f"{answers[way]}{PASSWORD}\n")
    assert done.exit_code == 0, done.output
    assert f"Password for {kim.user} at 127.0.0.1" in done.output
    (account,) = read_accounts(str(kim.config))
    assert account[:4] == (f"{kim.user}@{domain}", "127.0.0.1", kim.user, kim.server.port)
    assert "Learned 40 ham and 40 spam" in kim.sync()


def test_no_login_from_netrc_is_sent_even_after_a_redirect(web, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("default login made-up password made-up\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    web.pages = {OWN: WELL_KNOWN, WELL_KNOWN: page("imap imap.shop.test 993 SSL")}
    assert find_server(EmailAddress("kim", "shop.test")).source == "autoconfig.shop.test"
    assert web.logins == []
