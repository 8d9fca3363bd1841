import email
import email.policy
import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from support import message, prose, sample

from spamsvm import LinearSVM, MailVectorizer
from spamsvm.features.extraction import vector
from spamsvm.features.matrix import Matrix
from spamsvm.mail.message import Message

LABELS = ["ham", "spam"] * 20
MAIL = [sample(label, n) for n, label in enumerate(LABELS)]


def test_rows_have_length_one_even_with_unseen_features():
    rows = MailVectorizer().fit(MAIL, LABELS).transform([MAIL[0], message("quite new words")])
    np.testing.assert_allclose(rows.multiply(rows).sum(axis=1), 1, rtol=1e-5)
    assert rows[0, -1] == 0 < rows[1, -1]


def test_made_up_words_do_not_drown_the_known_ones():
    pipeline = make_pipeline(MailVectorizer(), LinearSVM(C=10)).fit(MAIL, LABELS)
    padding = " ".join(str(n) for n in range(20_000))
    texts = [prose("spam", 900), prose("spam", 900) + padding]
    plain, padded = pipeline.decision_function([message(text) for text in texts])
    assert padded > plain / 2 > 0


def test_the_textbook_gives_one_for_each_keyword():
    rows = MailVectorizer("whitespace").fit_transform([b"\na b b", b"\nb c"])
    assert (rows @ rows.T).toarray().tolist() == [[2, 1], [1, 2]]


def test_a_telling_feature_is_scaled_up():
    def ids(*features):
        return np.array(features, np.uint32).tobytes()

    matrix = Matrix([ids(1, 2), ids(1, 2), ids(1, 3), ids(1, 3), ids(1, 4)])
    signs = np.array([1, 1, -1, -1, 0], np.int8)
    scales, prior = matrix.learn_scaling(signs, "views")
    ratio = np.log(2.25 / 0.25)
    assert list(scales) == pytest.approx([0.3, ratio + 0.3, ratio + 0.3, 1, 1])
    assert np.sign(prior).tolist() == [0, 1, -1, 0, 0]


def test_near_duplicates_are_grouped():
    texts = [prose("spam", 1), prose("spam", 2), prose("spam", 1) + "dear ada"]
    matrix = Matrix(vector(Message(message(text)), "views") for text in texts)
    assert list(matrix.near_duplicate_groups()) == [0, 1, 0]


def test_it_works_in_a_pipeline_and_pickles():
    pipeline = make_pipeline(MailVectorizer(), LinearSVM(C=10))
    assert cross_val_score(pipeline, MAIL, LABELS).min() == 1
    copy = pickle.loads(pickle.dumps(pipeline.fit(MAIL, LABELS)))
    assert (copy.decision_function(MAIL) == pipeline.decision_function(MAIL)).all()


def test_text_and_email_objects_give_the_same_row():
    forms = [MAIL[0], MAIL[0].decode(), email.message_from_bytes(MAIL[0])]
    rows = MailVectorizer().fit(MAIL, LABELS).transform(forms).toarray()
    assert (rows == rows[0]).all()


@pytest.mark.parametrize(("mail", "error"), [(MAIL[0], ValueError), ([5], TypeError)])
def test_what_is_not_a_list_of_messages_is_refused(mail, error):
    with pytest.raises(error, match="message"):
        MailVectorizer().fit(mail)


TEXTS = ["URGENT: you have won a prize", "http://example.org has the minutes", "lunch at noon"]
TABLE = pd.DataFrame({"text": TEXTS, "label": ["spam", "ham", "ham"]}, index=[7, 8, 9])


def names_in(vectorizer, document):
    return set(vectorizer.get_feature_names_out()[vectorizer.transform([document]).indices])


@pytest.mark.parametrize("tokenizer", ["views", "whitespace"])
def test_a_text_is_all_body(tokenizer):
    vectorizer = MailVectorizer(tokenizer, "text").fit([*TEXTS, "", "perché \ud83d sì"])
    assert {"you", "prize"} <= names_in(vectorizer, TEXTS[0])
    assert "minutes" in names_in(vectorizer, TEXTS[1])
    assert "lunch" in names_in(vectorizer, "From: lunch\n\nnothing")


def test_a_text_that_is_read_as_a_message_warns_once():
    with pytest.warns(UserWarning, match="2 of the messages.*number 1.*input='text'") as caught:
        MailVectorizer().fit([MAIL[0], TEXTS[0], TEXTS[0]])
    assert len(caught) == 1


@pytest.mark.parametrize("texts", [TABLE.text, TABLE[["text"]], np.c_[TEXTS], iter(TEXTS)])
def test_one_column_in_any_form(texts):
    expected = MailVectorizer(input="text").fit_transform(TEXTS, TABLE.label)
    rows = MailVectorizer(input="text").fit_transform(texts, TABLE[["label"]])
    assert (rows != expected).nnz == 0


@pytest.mark.parametrize(
    ("settings", "texts", "labels", "complaint"),
    [
        ({}, TABLE, None, "one column.*'text', 'label'"),
        ({}, np.c_[TEXTS, TEXTS], None, "one column"),
        ({}, TEXTS, ["ham", "spam"], "2 labels"),
        ({}, ["fine", np.nan], None, "number 1 is nan"),
        ({}, [email.message_from_bytes(MAIL[0])], None, "input='message'"),
        ({"input": "file"}, TEXTS, None, "input must be"),
    ],
)
def test_what_is_no_column_of_texts_is_refused(settings, texts, labels, complaint):
    with pytest.raises((ValueError, TypeError), match=complaint):
        MailVectorizer(**{"input": "text"} | settings).fit(texts, labels)


@pytest.mark.parametrize("policy", [email.policy.compat32, email.policy.default])
@pytest.mark.parametrize("charset", ["", "utf-8", "iso-8859-1", "us-ascii", "unheard-of"])
@pytest.mark.parametrize("nested", [False, True])
def test_email_messages_with_text_beyond_ascii(policy, charset, nested):
    def source(charset):
        body = f"Content-Type: text/plain{charset and '; charset=' + charset}\n\ngrüße søren\n"
        outer = f"Content-Type: multipart/mixed; boundary=b\n\nvorwört\n--b\n{body}--b--\n"
        return "Subject: größe\n" + (outer if nested else body)

    plain = source("utf-8").encode()
    vectorizer = MailVectorizer("whitespace").fit([plain])
    parsed = email.message_from_string(source(charset), policy=policy)
    before = str(parsed.items())
    assert names_in(vectorizer, parsed) == {"größe", "grüße", "søren"}
    assert str(parsed.items()) == before


def test_every_column_has_a_name_of_its_own():
    vectorizer = MailVectorizer().fit(MAIL, LABELS)
    names = pickle.loads(pickle.dumps(vectorizer)).get_feature_names_out()
    assert len(set(names)) == len(names) == vectorizer.transform(MAIL).shape[1]


def test_a_vectorizer_pickled_without_names_still_works():
    vectorizer = MailVectorizer().fit(MAIL, LABELS)
    expected = vectorizer.transform(MAIL)
    del vectorizer.input, vectorizer._packed_names
    assert (vectorizer.transform(MAIL) != expected).nnz == 0
    assert vectorizer.get_feature_names_out()[0].startswith("words #")
    assert clone(vectorizer).input == "message"


def test_it_gives_a_table_when_asked():
    plain = MailVectorizer(input="text")
    expected = plain.fit_transform(TABLE.text).toarray()
    with sklearn.config_context(transform_output="pandas"):
        by_setting = plain.transform(TABLE.text)
    by_call = clone(clone(plain).set_output(transform="pandas")).fit_transform(TABLE[["text"]])
    for table in (by_setting, by_call):
        assert table.index.tolist() == [7, 8, 9] and table["prize"][7] > 0 == table["prize"][8]
        assert np.array_equal(table.sparse.to_coo().toarray(), expected)


@pytest.mark.skipif("sparse_interface" not in sklearn.get_config(), reason="an old scikit-learn")
def test_it_gives_a_sparse_array_when_asked():
    with sklearn.config_context(sparse_interface="sparray"):
        assert isinstance(MailVectorizer().fit_transform(MAIL), sparse.sparray)


@pytest.mark.parametrize("output", ["default", "pandas"])
def test_it_works_on_a_column_of_a_table(output):
    columns = make_column_transformer((MailVectorizer(input="text"), "text"))
    pipeline = make_pipeline(columns, LinearSVM()).set_output(transform=output)
    assert pipeline.fit(TABLE, TABLE.label).score(TABLE, TABLE.label) == 1
    assert "mailvectorizer__prize" in pipeline[0].get_feature_names_out()


def test_scaling_gives_labels_away_only_outside_a_pipeline():
    rng = np.random.default_rng(0)
    texts = [" ".join(f"w{word}x" for word in rng.integers(600, size=40)) for _ in range(200)]
    labels = np.arange(200) % 2
    vectorizer, svm = MailVectorizer(input="text"), LinearSVM()
    leaked = cross_val_score(svm, vectorizer.fit_transform(texts, labels), labels)
    honest = cross_val_score(make_pipeline(vectorizer, svm), texts, labels)
    assert honest.mean() < 0.6 < leaked.mean()
