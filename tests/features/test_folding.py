import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spamsvm.features import _native


def fold(text):
    return _native.fold(text.encode()).decode()


@pytest.mark.parametrize(
    "written",
    [
        "CHEAP  Pills\n",
        "c\u200bh\u200de\u2060a\ufeffp pi\u00adl\U000e0061l\x00s",
        "\u0441h\u0435\u0430\u0440 \u0440\u0456ll\u0455",
        "che\u03b1\u03c1 \u03c1\u03b9lls",
        "\u0421\u041d\u0415\u0410\u0420 pills",
        "ｃｈｅａｐ\u3000ｐｉｌｌｓ",
        "𝐜𝐡𝐞𝐚𝐩 𝓹𝓲𝓵𝓵𝓼",
        "ⓒⓗⓔⓐⓟ 🅿🅸🅻🅻🆂",
        "ᴄʜᴇᴀᴘ ᴘɪʟʟꜱ",
        "çhéàp\u00a0pïłłs",
        "c\u0336h\u0336e\u0336a\u0336p\u0336 pills",
        "\u202esllip paehc\u202c",
    ],
)
def test_disguised_letters_read_as_plain_ones(written):
    assert fold(written) == "cheap pills"


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("Привет, как ваш сор?", "привет, как ваш сор?"),
        ("Пpивeт, вaш зaкaз", "привет, ваш заказ"),  # with Latin p, e and a
        ("Καλημέρα και ο κόσμος", "καλημερα και ο κοσμοσ"),
        ("Скачайте Firefox сегодня", "скачаите firefox сегодня"),
        ("नमस्ते दुनिया", "नमस्ते दुनिया"),
        ("今日はPythonです", "今日はpythonです"),
    ],
)
def test_other_scripts_keep_their_letters(written, read):
    assert fold(written) == read


def test_bytes_of_an_unknown_charset_survive():
    assert _native.fold(b"A \xcf\xf0\xe8\xe2 \xff") == b"a \xcf\xf0\xe8\xe2 \xff"


@settings(derandomize=True, deadline=None)
@given(st.text(st.characters(codec="utf-8", exclude_characters="\u202e")))
def test_text_stays_text_with_single_spaces(text):
    folded = fold(text)
    assert "  " not in folded and folded == folded.strip(" ")
