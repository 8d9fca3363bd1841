"""Who gets in, and what each of a site's users can reach."""

import ssl
import subprocess
import urllib.request

import pytest
from imap.servers import make_certificate
from recipes.systems import RECIPES, free_port, is_open
from server.harness import wait_until
from support import counts, listed, require_program, run
from web.serving import Client, letter, link_for, record, served

from spamsvm.web.app import make_app

KIM, SAM = "kim@example.org", "sam@example.org"


@pytest.fixture
def site(own_model):
    """Sam's entries are 1 and 2, and Kim's is 3. All are near-copies."""
    record(
        own_model,
        *(letter("spam", 900, f"quindle {n}", "pest@example.net") for n in (1, 2)),
        user=SAM,
    )
    record(own_model, letter("spam", 900, "zorblat"), user=KIM)
    run("senders block", own_model, "--user", SAM, "quindle@example.net")
    with served(own_model) as link:
        yield link


def routes(method):
    rules = make_app(None, "").url_map.iter_rules()
    return [rule for rule in rules if method in rule.methods and rule.endpoint != "static"]


def path_of(rule, number=1):
    return rule.build({"number": number} if rule.arguments else {})[1][1:]


def test_the_secret_becomes_a_cookie_and_without_it_nothing_is_shown(site):
    owner = Client(site)
    assert (
        owner.status == 200
        and "key" not in owner.url
        and "quindle" in owner.page + owner.ask("history")[1]
    )
    assert owner.headers["Content-Security-Policy"].startswith("default-src 'none'")
    (cookie,) = owner.cookies.cookiejar
    assert cookie.has_nonstandard_attr("HttpOnly") and cookie.get_nonstandard_attr("SameSite")
    assert owner.ask("", Host="elsewhere.example")[0] == 400
    for link in (owner.base, site[:-3] + "AAA", owner.base + "?key=%ff"):
        stranger = Client(link)
        assert (
            {stranger.ask(path_of(rule))[0] for rule in routes("GET")} == {stranger.status} == {403}
        )
        assert {stranger.ask(path_of(rule), {})[0] for rule in routes("POST")} == {403}


def test_only_a_post_with_its_token_changes_anything(own_model, site):
    owner, form = Client(site), {"correct": "ham 1", "rule": "allow", "sender": "a@example.net"}
    for rule in routes("POST"):
        assert (
            owner.ask(path_of(rule), form)[0]
            == owner.ask(path_of(rule), form | {"token": "é"})[0]
            == 403
        )
    assert owner.ask("correct?correct=ham+1")[0] == 405
    assert counts(own_model) == (120, 120) and listed("senders list", own_model) == []
    owner.post("correct", back="//elsewhere.example/", **form)
    assert counts(own_model) == (121, 120) and owner.url == owner.base


def test_a_link_expires_and_all_can_be_revoked(own_model, site):
    brief = link_for(own_model, "--user", KIM, "--days", "0.000001")
    wait_until(lambda: Client(brief).status == 403)
    kim = Client(link_for(own_model, "--user", KIM))
    new = link_for(own_model, "--revoke-links")
    assert (kim.status, kim.ask("")[0], Client(site).status, Client(new).status) == (
        200,
        403,
        403,
        200,
    )


def test_no_route_gives_a_user_anothers_mail(own_model, site):
    def others():
        sams = (
            listed(command, own_model, "--user", SAM) for command in ("samples", "senders list")
        )
        return (
            *sams,
            listed("senders list", own_model),
            listed("info", own_model)[0]["settings"],
            counts(own_model),
        )

    kim, before = Client(link_for(own_model, "--user", KIM)), others()
    assert "zorblat" in kim.page and "like this" not in kim.page
    query = f"?user={SAM}&campaign=1&text=&before=9"
    for rule in routes("GET"):
        for number in (1, 2):
            status, page = kim.ask(path_of(rule, number) + query)
            assert status == (404 if rule.arguments else 403 if "accounts" in rule.rule else 200)
            assert "quindle" not in page and "pest@" not in page
    hostile = {"user": SAM, "chosen": [1, 2], "sender": "quindle@example.net", "rule": "remove"}
    hostile |= {"row-3": "1 2", "ham_loss": 0.02, "id": "x", "answer": "yes"}
    for rule in (it for it in routes("POST") if it.endpoint != "auth.sign_out"):
        for number, correct in enumerate(("ham", "ham 1", "ham 2"), 1):
            kim.post(path_of(rule), **hostile, correct=correct, change=number)
    assert listed("samples", own_model, "--user", KIM) == []
    kim.post("correct", correct="ham 3", **{"row-3": "1 2 3"})
    assert [row["subject"] for row in listed("samples", own_model, "--user", KIM)] == ["zorblat"]
    assert others() == before


@pytest.mark.parametrize(
    "query",
    ["?days=-1&skip=" + "9" * 30, "history?text=%00[%5E]%27%ff+é*&before=x", "message/" + "9" * 30],
)
def test_odd_addresses_break_nothing(site, query):
    assert Client(site).ask(urllib.request.quote(query, safe="?&=%/+"))[0] in (200, 404)


NGINX = """
daemon off; master_process off; pid {root}/pid; error_log {root}/log; events {{}}
http {{
    access_log {root}/log;
    client_body_temp_path {root}; proxy_temp_path {root}; fastcgi_temp_path {root};
    uwsgi_temp_path {root}; scgi_temp_path {root};
    server {{
        listen 127.0.0.1:{port} ssl;
        ssl_certificate {root}/certificate.pem; ssl_certificate_key {root}/key.pem;
        {recipe}
    }}
}}
"""


def test_the_recipe_behind_nginx(own_model, tmp_path):
    nginx, inner, outer = require_program("nginx"), free_port(), free_port()
    make_certificate(tmp_path)
    recipe = (RECIPES / "nginx.conf").read_text().replace("8783", str(inner))
    (tmp_path / "conf").write_text(NGINX.format(root=tmp_path, port=outer, recipe=recipe))
    config = (RECIPES / "config.toml").read_text().replace("mail.example.org", f"127.0.0.1:{outer}")
    (tmp_path / "config.toml").write_text(config)
    record(own_model, letter("spam", 900, "zorblat"), user=KIM)
    trusting = ssl.create_default_context(cafile=tmp_path / "certificate.pem")
    with (
        served(own_model, "--config", tmp_path / "config.toml", port=inner),
        subprocess.Popen([nginx, "-c", tmp_path / "conf", "-e", "stderr"]) as proxy,
    ):
        try:
            wait_until(lambda: is_open(outer))
            link = link_for(own_model, "--user", KIM)
            kim = Client(link, urllib.request.HTTPSHandler(context=trusting))
            assert (
                kim.url == f"https://127.0.0.1:{outer}/spam/"
                and 'href="/spam/message/1"' in kim.page
            )
            assert kim.ask("static/style.css")[0] == 200
            assert "Marked 1 message" in kim.post("correct", correct="ham 1", back="/history")[1]
            assert kim.url.endswith("/spam/history") and all(
                it.secure for it in kim.cookies.cookiejar
            )
        finally:
            proxy.terminate()
    assert link.partition("=")[2] not in (tmp_path / "log").read_text()
