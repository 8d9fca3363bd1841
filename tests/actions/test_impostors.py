"""Mail that poses as someone whom the user knows, and honest mail that only looks as if it did."""

import io
import shutil
import zipfile
from base64 import encodebytes

import pytest
from support import HTML, PLAIN, message, prose, results, run

from spamsvm import SpamFilter
from spamsvm.decision.decide import decide
from spamsvm.decision.filter import Filter

ELENA = "Elena Marwood <elena@harbourmill-law.example>"
BANK = "Oakwell Bank <news@oakwellbank.example>"
FRIEND = "Tariq Benali <made_up_tariq@gmail.com>"
CHOIR = "List-Id: <choir.lists.example>\nList-Post: <mailto:choir@lists.example>\n"
ELSEWHERE = "<x7@freemail.example>"
UNALIGNED = "none; spf=pass smtp.mailfrom=evil.example"


def mail(sender, seed=900, result="pass", headers="", body=None, kind=PLAIN):
    checks = f"Authentication-Results: mx.example.org; dmarc={result}\n"
    return message(body or prose("ham", seed), checks + headers + kind, seed=seed, sender=sender)


def notice(sender, seed=900, host="oakwellbank.example", result="pass"):
    page = f'<p>{prose("ham", 700)} {seed}</p><a href="https://www.{host}/in">Sign in</a>'
    return mail(sender, seed, result, body=page, kind=HTML)


def attached(name, sender=f"Ray Cole {ELSEWHERE}", content=b"MZ"):
    file = f'Content-Type: application/octet-stream; name="{name}"\n'
    file += f"Content-Transfer-Encoding: base64\n\n{encodebytes(content).decode()}"
    body = f"--b\n{PLAIN}\n{prose('ham', 900)}--b\n{file}--b--\n"
    return mail(sender, body=body, kind="Content-Type: multipart/mixed; boundary=b\n")


def zipped(*names):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name in names:
            archive.writestr(name, "MZ")
    return data.getvalue()


def teach(directory):
    kept = [
        *(mail(ELENA, n) for n in range(200, 204)),
        *(notice(BANK, n) for n in range(210, 216)),
        *(mail(FRIEND, n) for n in range(220, 223)),
        *(mail("Customer Service <help@webhost.example>", n) for n in range(230, 233)),
        *(mail("Ines Duval <ines@oldpost.example>", n, "fail") for n in range(240, 243)),
        mail(FRIEND, 250, "fail", CHOIR),
        *(
            mail(f"{name} Stone <bot@forge.example>", 260 + len(name))
            for name in ("Al", "Bea", "Cleo")
        ),
        *(
            mail(f"John Doe <john@site{n}x.example>", 270 + n + 10 * k)
            for n in range(4)
            for k in (0, 1)
        ),
    ]
    sent = message("hello\n", sender="Kim Larsen <kim@larsens.example>")
    sent = sent.replace(b"bo@example.org", b"Noor Haddad <noor@clinic.example>")
    SpamFilter(directory).train(ham=kept, sent=[sent], authserv_id="mx.example.org")
    return directory


@pytest.fixture(scope="module", params=["with spam", "with good mail alone"])
def known(request, model, tmp_path_factory):
    directory = tmp_path_factory.mktemp("known") / "model"
    return teach(shutil.copytree(model, directory) if request.param == "with spam" else directory)


def outcome(directory, raw, user=""):
    decision = decide(Filter(str(directory)).for_user(user), raw)
    return " ".join([decision.verdict, *(warning.name for warning in decision.warnings)])


CASES = {
    "unsure known_name": [
        mail(f"Elena Marwood {ELSEWHERE}"),
        mail(f'"MARWOOD, Dr. Elena J." {ELSEWHERE}'),
        mail(f"Elena Marwood (Harbourmill) {ELSEWHERE}"),
        mail(f"Accounts - Elena Marvvood {ELSEWHERE}"),
        mail(f"Elena Sofia Marwood {ELSEWHERE}", headers=CHOIR),
        mail(f"Oakwell Bank Security {ELSEWHERE}"),
        mail("Tariq Benali <made_up_other@gmail.com>"),
        mail(f"Noor Haddad {ELSEWHERE}"),
        mail(f"Kim Larsen {ELSEWHERE}"),
        mail("Elena Marwood <help@webhost.example>"),
        mail(f"OakwellBank {ELSEWHERE}"),
        mail(f"Oak Well Bank {ELSEWHERE}"),
        mail(f'"Bank, Oakwell" {ELSEWHERE}'),
        mail(f"Oakwellbank Resolution Group {ELSEWHERE}"),
        mail(f'"billing@harbourmill-law.example" {ELSEWHERE}'),
        mail(f'"Voicemail for kim@larsens.example" {ELSEWHERE}'),
        mail(f'"kim@larsens.example" {ELSEWHERE}'),
        mail(f'"Elena (elena@harbourmill-law.example)" {ELSEWHERE}'),
    ],
    "spam known_name": [
        mail(f'"elena@harbourmill-law.example" {ELSEWHERE}'),
        mail(f"elena@harbourmill-law.example {ELSEWHERE}"),
        mail(f'"{ELENA}" {ELSEWHERE}'),
        mail(f"Elen\u0430 Marwood {ELSEWHERE}"),
        mail(f"Elena Mar\u200bwood {ELSEWHERE}"),
    ],
    "spam lookalike_domain": [
        mail("a@harbourrnill-law.example"),
        mail("a@mail.0akwellbank.example"),
        mail("a@oakwellb\u0430nk.example"),
        mail("a@oakweIIbank.example"),
    ],
    "unsure lookalike_domain": [
        mail("a@oakwelbank.example"),
        mail("a@oakwellbnak.example"),
        mail("a@harbourmilllaw.example"),
        mail("a@oakwellbank.test"),
        mail("a@secure-oakwellbank.example"),
        mail("a@oakwellbank.example.evil.test"),
    ],
    "spam known_name lookalike_domain": [mail("Elena Marwood <elena@harbormill-law.example>")],
    "unsure known_name lookalike_domain": [mail("Elena Marwood <elena@harbourmill-law.test>")],
    "unsure failed_checks": [
        mail(ELENA, result="fail"),
        mail(ELENA, result="fail", headers="List-Id: <made.up.example>\n"),
        mail("other@oakwellbank.example", result="fail"),
        mail(ELENA, result="fail", headers="List-Post: <mailto:a@b>\nReply-To: a@lists.example\n"),
        mail(ELENA, result=UNALIGNED),
    ],
    "spam failed_checks": [
        mail(ELENA, result="fail", headers=f"Reply-To: {ELSEWHERE}\n"),
        mail(BANK, result="fail", body=prose("ham", 900) + "https://evil.example/\n"),
    ],
    "unsure failed_checks imitation": [notice(BANK, host="evil.example", result=UNALIGNED)],
    "unsure imitation": [notice(ELSEWHERE, host="evil.example")],
    "spam failed_checks imitation": [notice(BANK, host="evil.example", result="fail")],
    "spam dangerous_attachment": [
        attached("contract.PDF.exe "),
        attached("contract\u202efdp.scr"),
        attached("contract         .js", ELENA),
        attached("files.zip", content=zipped("invoice.pdf.lnk")),
    ],
    "unsure dangerous_attachment": [attached("setup.exe", ELENA), attached("run.js")],
    "ham": [
        mail(ELENA),
        mail("Elena Marwood <e.m@mail.harbourmill-law.example>"),
        mail("Omar Reid <omar@harbourmill-law.example>"),
        mail("Tariq Benali <made_up_.tariq+x@googlemail.com>"),
        mail("Noor Haddad <noor@clinic.example>"),
        mail(f"Elena {ELSEWHERE}"),
        mail(f"Customer Service {ELSEWHERE}"),
        mail(f"John Doe {ELSEWHERE}"),
        mail("Elena Marwood <bot@forge.example>"),
        mail('"Elena Marwood via Files" <a@files.example>', headers=f"Reply-To: {ELENA}\n"),
        mail("a@oakwellbank.helpdesk.example"),
        mail("made_up@ymail.com"),
        mail("a@oakwellbank.test", headers=CHOIR),
        mail("Ines Duval <ines@oldpost.example>", result="fail"),
        mail(ELENA, result="fail", headers=CHOIR),
        mail(ELENA, result=UNALIGNED, headers="List-Id: <new.lists.example>\n"),
        mail("made_up_stranger@gmail.com", result="fail"),
        notice(ELSEWHERE),
        notice(BANK, host="survey.example"),
        attached("contract.pdf"),
        attached("example.com"),
        attached("fix.min.js", ELENA),
        attached("project.zip", content=zipped(*(f"{n}.js" for n in range(9)))),
        attached("broken.zip", content=b"PK\x05\x06"),
    ],
}


@pytest.mark.parametrize("expected", CASES)
def test_the_verdict_and_the_warnings(known, expected):
    assert [outcome(known, raw) for raw in CASES[expected]] == [expected] * len(CASES[expected])


def test_a_warning_is_concrete_and_comes_with_no_percentage(known):
    raw = mail("Elena Marwood <elena@harbourrnill-law.example>")
    text = " ".join(run("explain", known, stdin=raw).stdout.decode().split())
    assert "You know Elena Marwood at harbourmill-law.example." in text
    assert "%" not in text and text.count("- but ") <= 1 and "sender is like" not in text
    forged = b"X-SpamSVM-Warning: none\n" + raw
    stamped = run("filter", known, stdin=forged).stdout
    assert b"\nX-SpamSVM-Warning: known_name, lookalike_domain\n" in stamped
    assert stamped.count(b"X-SpamSVM-Warning") == 1
    assert results(known, stdin=raw)[0]["warnings"] == ["known_name", "lookalike_domain"]


def test_the_users_word_settles_it(known, tmp_path):
    own = SpamFilter(directory := shutil.copytree(known, tmp_path / "m"))
    own.learn("ham", mail("Elena Marwood <elena@newfirm.example>"))
    own.allow("x7@freemail.example")
    assert outcome(directory, mail("Elena Marwood <elena@newfirm.example>", 901)) == "ham"
    assert outcome(directory, mail(f"Elena Marwood {ELSEWHERE}")) == "ham"


@pytest.mark.parametrize(
    "changed",
    [
        lambda n: mail(f'"Elena (elena@harbourmill-law.example)" <r{n}@tickets.example>', n),
        lambda n: mail(ELENA, n, UNALIGNED),
    ],
    ids=["a ticket system", "a mailing service"],
)
def test_a_new_way_of_sending_is_asked_about_once(known, tmp_path, changed):
    SpamFilter(directory := shutil.copytree(known, tmp_path / "m")).learn("ham", changed(900))
    assert outcome(directory, changed(901)) == "ham"


def test_a_friends_usual_address_for_replies_is_no_sign(known, tmp_path):
    replies = "Reply-To: made_up_work@gmail.com\n"
    own = SpamFilter(directory := shutil.copytree(known, tmp_path / "m"))
    own.learn("ham", mail(FRIEND, headers=replies))
    assert outcome(directory, mail(FRIEND, 901, "fail", replies)) == "unsure failed_checks"


def test_junking_an_impostor_costs_the_real_sender_nothing(known, tmp_path):
    own = SpamFilter(directory := shutil.copytree(known, tmp_path / "m"))
    own.learn("spam", [notice("a@0akwellbank.example", n, "evil.example") for n in range(20)])
    own.learn("spam", [notice(BANK, n, "evil.example", "fail") for n in range(20, 30)])
    assert outcome(directory, notice(BANK)) == "ham"


def test_one_users_book_tells_another_nothing(known, tmp_path):
    directory = shutil.copytree(known, tmp_path / "m")
    run("learn", directory, "--user", "kim", "ham", stdin=mail("Pia Lund <pia@therapy.example>"))
    posing = mail(f"Pia Lund {ELSEWHERE}", 901)
    assert [outcome(directory, posing, it) for it in ("kim", "sam")] == ["unsure known_name", "ham"]
    of_the_site = mail("Elena Marwood <a@harbourrnill-law.example>")
    warnings = decide(Filter(str(directory)).for_user("sam"), of_the_site).warnings
    assert len(warnings) == 2 and not any("harbourmill" in it.text for it in warnings)


def test_forgetting_someone_takes_them_out_of_the_book(known, tmp_path):
    own = SpamFilter(directory := shutil.copytree(known, tmp_path / "m"))
    own.forget([mail(ELENA, n) for n in range(200, 204)])
    assert outcome(directory, mail(f"Elena Marwood {ELSEWHERE}")) == "ham"
    assert not any(b"harbourmill" in path.read_bytes() for path in directory.glob("*.*"))


def test_a_model_of_good_mail_alone_says_what_it_cannot_do(tmp_path):
    own = SpamFilter(teach(tmp_path))
    assert "cannot yet tell spam" in own.info()["outlook"] and not own.info()["ready"]
    spam = mail(ELSEWHERE, body=prose("spam", 1))
    assert "learned no spam" in own.explain(spam)["reasons"][-1]
    own.learn("spam", spam)
    assert outcome(tmp_path, spam) == "spam"
