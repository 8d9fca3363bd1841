import email

import pytest
from support import as_mbox, results, sample

import spamsvm


def test_the_frame_holds_what_the_command_prints(model, tmp_path):
    (tmp_path / "in").write_bytes(as_mbox([sample("ham", 900), sample("spam", 900)]))
    frame = spamsvm.SpamFilter(model).frame(tmp_path / "in")
    assert frame.to_dict("records") == results(model, tmp_path / "in")


def test_a_new_model_is_picked_up(own_model):
    reader, raw = spamsvm.SpamFilter(own_model), sample("spam", 900)
    assert reader.classify(raw)[0].verdict == "spam"
    spamsvm.SpamFilter(own_model).learn("ham", raw)
    assert reader.classify(raw)[0].verdict == "ham"


def test_failures_name_their_cause(own_model, tmp_path):
    spam_filter = spamsvm.SpamFilter(own_model)
    with pytest.raises(spamsvm.SpamSVMError, match="no model"):
        spamsvm.SpamFilter().classify(sample("ham", 1))
    with pytest.raises(spamsvm.SpamSVMError, match="as bytes"):
        spam_filter.classify("Subject: hi\n\ntext")
    with pytest.raises(spamsvm.SpamSVMError, match="no setting kernal"):
        spam_filter.train(kernal="rbf")
    (tmp_path / "a.pst").write_bytes(b"!BDN" + bytes(100))
    with pytest.warns(RuntimeWarning, match="readpst"):
        assert len(spam_filter.classify([tmp_path / "a.pst", sample("ham", 1)])) == 1


def test_an_email_object_may_hold_any_text(model):
    text = sample("spam", 900).decode() + "però\n"
    spam_filter = spamsvm.SpamFilter(model)
    assert spam_filter.classify(email.message_from_string(text)) == spam_filter.classify(
        text.encode()
    )
