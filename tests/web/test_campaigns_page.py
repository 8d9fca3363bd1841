"""The administrator sees what many users have junked, and no user does."""

import re

from support import run
from web.serving import Client, letter, served

from spamsvm.actions.campaigns import campaigns
from spamsvm.actions.learn import learn
from spamsvm.mail.mailboxes.found import Found


def test_only_the_administrator_sees_a_campaign_and_takes_it_back(own_model):
    for user in ("ada", "bo", "cy"):
        raw = letter("ham", 900, f"<b>quindle</b> {user}", "desk@example.net")
        learn(str(own_model), "spam", [Found(raw, "test")], user=user)
    with served(own_model) as link:
        owner = Client(link)
        page = owner.ask("health")[1]
        assert "Spam for everyone" in page and "&lt;b&gt;quindle" in page and "3 users" in page
        (number,) = re.findall(r'name="campaign" value="(\d+)"', page)

        kim = Client(run("web", own_model, "--link", "--user", "kim").stdout.decode().strip())
        assert "quindle" not in kim.ask("health")[1]
        assert kim.post("campaigns", campaign=number)[0] == 403
        assert "no campaign 0" in owner.post("campaigns", campaign="x")[1]
        assert [it.standing for it in campaigns(str(own_model))] == ["stopped"]

        page = owner.post("campaigns", campaign=number, back="/health")[1]
    assert "Taken back" in page and "Spam for everyone" not in page
    assert not (own_model / "campaigns.bin").exists()
