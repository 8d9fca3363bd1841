import base64
from urllib.parse import quote

import pytest
from support import HTML, message, named_features

from spamsvm.features.links import host_of, links_in
from spamsvm.mail.message import Message

TARGET = "https://shop.example.net/big_sale?id=1"
ESCAPED = quote(TARGET, safe="")
DISGUISE = "disguise: link text names another host"


def names(body, *headers):
    return set(named_features(Message(message(body, *headers)), "views")[1].values())


def of_link(target, shown="open"):
    return names(f'<a href="{target}">{shown}</a>', HTML)


def safe_link(target):
    return f"https://nam02.safelinks.protection.outlook.com/?url={quote(target, safe='')}&data=05"


GATEWAYS = [
    safe_link(TARGET),
    safe_link(f"https://urldefense.com/v3/__{TARGET}__;!!AB$"),
    "https://urldefense.proofpoint.com/v2/url?u=https-3A__shop.example.net_big-5Fsale-3Fid-3D1&d=A",
    f"https://linkprotect.cudasvc.com/url?a={ESCAPED}&c=E",
    f"https://secure-web.cisco.com/1AbC/{ESCAPED}",
]
REDIRECTORS = [
    f"https://www.google.co.uk/url?sa=t&q={ESCAPED}",
    "https://www.google.com/amp/s/shop.example.net/big_sale",
    "https://shop-example-net.cdn.ampproject.org/c/s/shop.example.net/big_sale",
    f"https://r.search.yahoo.com/_ylt=A/RU={ESCAPED}/RK=2",
    safe_link(f"https://l.facebook.com/l.php?u={ESCAPED}"),
]


@pytest.mark.parametrize("link", GATEWAYS)
def test_a_gateway_leaves_no_trace(link):
    assert of_link(link) == of_link(TARGET)


@pytest.mark.parametrize("link", GATEWAYS + REDIRECTORS)
def test_the_target_is_read_and_compared_with_the_text(link):
    assert {"link host: shop.example.net", "link path: sale"} <= names(link) & of_link(link)
    assert DISGUISE not in of_link(link, "shop.example.net") | of_link(link, link)
    assert DISGUISE in of_link(link, "bank.example.org")


@pytest.mark.parametrize(
    "link",
    [
        "https://my--shop-example-net.translate.goog",
        "https://my--shop-example-net.translate.goog/a?_x_tr_sl=auto",
        "https://translate.google.de/translate?u=my-shop.example.net",
    ],
)
def test_the_host_behind_a_translating_proxy_is_read(link):
    assert "link host: my-shop.example.net" in of_link(link)


def test_a_target_in_base64_is_read():
    link = "https://www.bing.com/ck/a?p=1&u=a1" + base64.urlsafe_b64encode(TARGET.encode()).decode()
    assert {"link host: shop.example.net", "link: redirected"} <= of_link(link.rstrip("="))


@pytest.mark.parametrize(
    "link",
    [
        f"https://thief.example.com/?url={ESCAPED}",
        f"https://google.example.com/url?q={ESCAPED}",
        f"https://www.google.com/url?x={ESCAPED}&q=https://thief.example.com",
    ],
)
def test_an_imitation_of_a_wrapper_vouches_for_nothing(link):
    assert {DISGUISE, "link host: example.com"} <= of_link(link, "shop.example.net")


@pytest.mark.parametrize(
    "host",
    [
        "3221225994",
        "0xC000020A",
        "0300.0.02.012",
        "0xc0.0x.2.10",
        "192.522",
        "192.0.522",
        "192.0.2.10.",
        "a@3221225994:80",
        "%31%39%32.0.2.10",
        "１９２。０。２。１０",
        "[::ffff:c000:20a]",
        "[::ffff:192.0.2.10]:80",
    ],
)
def test_a_numeric_host_is_known_in_any_spelling(host):
    assert {"link: numeric host", "link host: 192.0.2.10"} <= of_link(f"http://{host}/a")


@pytest.mark.parametrize(
    "link", ["tel:5550100", "12345", "http://4294967296/", "http://1.example/"]
)
def test_other_numbers_are_no_hosts(link):
    assert "link: numeric host" not in of_link(link)


def test_an_image_map_has_links():
    assert "link host: shop.example.net" in names(f'<map><area href="{TARGET}"></map>', HTML)


def test_links_are_listed_with_where_they_lead():
    page = message(f'<a href="{safe_link(TARGET)}">Big\nsale</a>', HTML)
    assert links_in(Message(page)) == [("Big sale", TARGET, "shop.example.net")]
    assert links_in(Message(message(f"See {TARGET}."))) == [(TARGET, TARGET, "shop.example.net")]


BASE = '<base href="https://thief.example/a/b?c/d">'


@pytest.mark.parametrize(
    ("markup", "host"),
    [
        ('<a href="www.thief.example/x">x</a>', "www.thief.example"),
        ('<a href="https:thief.example">x</a>', "thief.example"),
        ('<a href="HTTPS:///thief.example">x</a>', "thief.example"),
        ('<a href="&#1;ht\ntps:\\\\thief.example\\@bank.example">x</a>', "thief.example"),
        ('<a href="https://bank.example@%74hief%2Eexample:8/">x</a>', "thief.example"),
        ('<a href="//thief.example">x</a>', "thief.example"),
        ('<a href="http://3221225994/">x</a>', "192.0.2.10"),
        (f'{BASE}<a href="login">x</a>', "thief.example"),
        (f'<a href="/login">x</a>{BASE}<base href="https://bank.example">', "thief.example"),
        (f'{BASE}<a href="www.bank.example">x</a>', "thief.example"),
        (f'{BASE}<a href="https:bank.example">x</a>', "thief.example"),
        (f'{BASE}<a href="http:other.example">x</a>', "other.example"),
        (f'{BASE}<a href="//other.example">x</a>', "other.example"),
        ('<base href="https://thief.example"><a href=".bank.example">x</a>', "thief.example"),
        (f'{BASE}<form action="post"><input></form>', "thief.example"),
        ('<form><button formaction="https://thief.example">x</button></form>', "thief.example"),
    ],
)
def test_the_features_and_the_page_follow_a_link_as_a_browser_does(markup, host):
    mail = Message(message(markup, HTML))
    assert [link.host for link in links_in(mail)] == [host]
    assert f"link host: {host}" in named_features(mail, "views")[1].values()


@pytest.mark.parametrize(
    ("link", "host"),
    [
        ("https://%D0%B0pple.example", "xn--pple-43d.example"),
        ("https://\uff42ank\u3002exam\xadple", "bank.example"),
        *((link, "") for link in ("mailto:a@b.example", "javascript:a.b", "/a.html", "#a.b", "")),
    ],
)
def test_a_host_is_shown_as_the_dns_has_it(link, host):
    assert host_of(link) == host
