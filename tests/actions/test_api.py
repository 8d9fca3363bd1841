import email

import pytest
from support import as_mbox, listed, results, run, sample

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


def test_a_user_has_a_filter_of_their_own(own_model):
    site, raw = spamsvm.SpamFilter(own_model), sample("spam", 900)
    site.learn("ham", raw, user="Kim")
    site.block("@example.net", user="kim")
    assert [site.classify(raw, user=it)[0].verdict for it in ("KIM", "jo", None)] == [
        "ham",
        "spam",
        "spam",
    ]
    assert (
        site.frame(raw, user="kim")["verdict"][0]
        == site.explain(raw, user="kim")["verdict"]
        == "ham"
    )
    assert (len(site.rules(user="kim")), len(site.samples(user="kim")), site.rules()) == (1, 1, [])
    assert site.undo(user="kim").command == "senders"
    site.forget(raw, user="kim", yes=True)
    assert site.classify(raw, user="kim")[0].verdict == "spam"


def test_stamp_and_history_do_what_the_commands_do(own_model):
    site, raw = spamsvm.SpamFilter(own_model), b"X-Spam-Flag: NO\n" + sample("spam", 900)
    assert site.history().empty and "warnings" in site.history()
    for headers in ("all", "own"):
        assert (
            site.stamp(raw, headers=headers)
            == run("filter", own_model, "--headers", headers, stdin=raw).stdout
        )
    site.stamp(raw, user="kim", history=True)
    (printed,), (row,) = listed("history", own_model), site.history(user="kim").to_dict("records")
    assert row | {"time": 0} == printed | {"time": 0} and site.history(verdict="ham").empty
