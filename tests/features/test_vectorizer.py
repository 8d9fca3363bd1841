import email
import pickle

import numpy as np
import pytest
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
