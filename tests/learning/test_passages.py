"""A pitch inside good text, and the banners that a site puts on all mail."""

from statistics import NormalDist

import pytest
from features.test_attachments import attachment, drawn, multipart, pdf
from support import PLAIN, message, prose, run, sample, write_mail

from spamsvm import SpamFilter
from spamsvm.learning.passages import beyond_ham
from spamsvm.model.model import Model
from spamsvm.model.settings import Settings

PITCH, PADDING = prose("spam", 700, 80), prose("ham", 700, 600)
STRANGER = "new@example.net"
BANNER = (
    "Take care: this letter was sent from outside the firm. Open no file and follow no link in it "
    "unless you were expecting them, and ask the help desk whenever you are not sure.\n\n"
)


def quoted(text):
    return "".join(f"> {line}\n" for line in text.splitlines())


def judged(model, body, sender=STRANGER):
    result = SpamFilter(model).classify(message(body, sender=sender))[0]
    return result.verdict, result.cause


@pytest.mark.parametrize(
    "body", [PADDING + PITCH, PITCH + PADDING, PADDING + PITCH + prose("ham", 701, 300)]
)
def test_a_padded_pitch_is_spam_and_is_shown(model, body):
    assert judged(model, body) == ("spam", "passage")
    explained = SpamFilter(model).explain(message(body, sender=STRANGER))
    shown = explained["passage"].split()
    assert sum(word in PITCH.split() for word in shown) > 0.8 * len(shown)
    assert " ".join(shown[:5]) in explained["reasons"][0]


def test_long_good_mail_has_no_such_passage(model):
    assert {judged(model, prose("ham", 800 + n, 900)) for n in range(20)} == {("ham", "model")}


def test_a_quotation_is_a_pitch_only_below_a_few_words(model):
    assert judged(model, prose("ham", 702, 20) + quoted(PITCH))[0] == "spam"
    assert judged(model, prose("ham", 702, 60) + quoted(PITCH))[0] == "ham"


def test_a_friend_who_pastes_spam_gets_through(own_model):
    friend = "jo@example.net"
    SpamFilter(own_model).train([message(prose("ham", 703), seed=703, sender=friend)])
    assert judged(own_model, PADDING + PITCH, sender=friend)[0] == "ham"
    assert judged(own_model, PADDING + PITCH)[0] == "spam"


def test_a_correction_beats_a_passage(own_model):
    SpamFilter(own_model).learn("ham", message(PADDING + PITCH, sender=STRANGER))
    assert judged(own_model, PADDING + PITCH)[0] == "ham"


def test_passages_and_whole_messages_share_the_loss():
    for settings in (Settings(), Settings(ham_loss=0.02)):
        assert 0 < settings.passage_loss <= 0.0005
        whole = settings.message_loss(settings.ham_loss)
        assert whole + settings.passage_loss == pytest.approx(settings.ham_loss)
    assert Settings(kernel="rbf").message_loss(0.001) == 0.001


def test_the_cutoff_allows_for_hard_ham_that_was_never_learned():
    spread = NormalDist(-0.6, 0.35)
    learned = [spread.inv_cdf(rank / 1000) for rank in range(990, 0, -1)]
    assert 1 - spread.cdf(beyond_ham(learned, 0.2, 0.00025)) < 0.001


def test_the_cutoff_stays_above_passages_that_ham_has_reached():
    strengths = [step / 100 for step in range(-150, 150)]
    assert beyond_ham(strengths, 0.4, 0.00025) > max(strengths)


def test_a_learned_banner_does_not_silence_an_attachment(model, tmp_path):
    def bannered(label, seed):
        return sample(label, seed).replace(b"\n\n", b"\n\n" + BANNER.encode(), 1)

    run("train", tmp_path / "model", *write_mail(tmp_path, 40, bannered))
    pitch = attachment("application/pdf", "a.pdf", pdf(drawn(" ".join(PITCH.split()[:12]))))
    mail = [multipart("mixed", (PLAIN, text + "See this."), pitch) for text in ("", BANNER)]
    bare, with_banner = SpamFilter(tmp_path / "model").classify(mail)
    assert with_banner.score == pytest.approx(bare.score, abs=0.01)
    assert bare.score > 0
    assert not Model(model).settings.profile.boilerplate
