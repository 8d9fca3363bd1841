import base64
from urllib.parse import quote

import pytest
from support import HTML, message, named_features

from spamsvm.features.links import links_in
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
    assert links_in(Message(page)) == [("Big sale", TARGET)]
    assert links_in(Message(message(f"See {TARGET}."))) == [(TARGET, TARGET)]
