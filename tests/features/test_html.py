import pytest
from features.pages import PAGES

from spamsvm.features import _native


def seen(html):
    return " ".join(_native.visible_text(html.encode()).decode().split())


HIDING_STYLES = [
    "display:none",
    "DISPLAY : None !important; display: block",
    "dis\\70 lay:/* x */none",
    "display&#58;none",
    "visibility:hidden",
    "opacity:0",
    "opacity:.01",
    "font-size:0",
    "font-size:1px",
    "font-size:0.05em",
    "font:0/0 a",
    "color:#fff",
    "color:#FEFEFE",
    "color:transparent",
    "color:rgba(0,0,0,0)",
    "color:hsl(0,0%,100%)",
    "color:navy;background:#000080",
    "max-height:0;overflow:hidden",
    "width:0;overflow:hidden",
    "position:absolute;left:-9999px",
    "text-indent:-999em",
    "transform:scale(0)",
]


@pytest.mark.parametrize("style", HIDING_STYLES)
def test_a_style_hides_text(style):
    assert seen(f'<div style="{style}">no <b>no</b></div>yes') == "yes"


@pytest.mark.parametrize(
    "html",
    [
        "<div hidden>no</div>yes",
        "<font color=white>no</font> yes",
        "<body bgcolor=black>no <font color=white>yes",
        "<style>.a, #b { display: none }</style><p class='x A'>no<p id=b>no<p>yes",
        "<p class=a>no</p>yes<style><!-- p.a { display: none } --></style>",
        "<style>@media screen { i { font-size: 0 } }</style><i>no</i>yes",
        "<style>p { display: none !important }</style><p style=display:block>no</p>yes",
        "<title>no</title><script>no('<p>')</script><template>no</template>yes",
        "<!--[if mso]><p>no</p><![endif]-->yes",
        "<div hidden><div>no</div>no</div>yes",
        "<div style=display:none><p style=display:block>no</div>yes",
        "<div>" * 5000 + "<p hidden>no</p>yes",
    ],
    ids=lambda html: html[-50:],
)
def test_other_ways_to_hide_text(html):
    assert seen(html) == "yes"


@pytest.mark.parametrize(
    "html",
    [
        "<div style=font-size:0><p style=font-size:14px>yes",
        "<style>.cell p { font-size: 1rem }</style><div class=cell style=font-size:0><p>yes",
        "<div style=visibility:hidden><p style=visibility:visible>yes",
        "<table bgcolor=#123><tr><td style=color:#fff>yes",
        "<div style=\"background:url('a;b.png');color:#fff\">yes",
        "<div style=color:#fff><a href=x>yes</a>",
        "<p style=height:0>yes",
        "<p style=left:-9999px>yes",
        "<p style='display:none;display:block'>yes",
        "<p style=\"font-family:'a;display:none;'\">yes",
        "<style>@media (max-width: 400px) { p { display: none } }</style><p>yes",
        "<style media=print>p { display: none }</style><p>yes",
        "<style>.absent p { display: none }</style><p>yes",
        "<style>p { display: none } .on { display: block }</style><p class=on>yes",
        "<!-- <style>p { display: none }</style> --><p>yes",
        "<p hidden>no<p>yes",
        "<ul><li hidden>no<li>yes",
        "<table><tr><td hidden>no<td>yes",
        "<table hidden>yes<tr><td>no",
        "<td hidden>yes",
        "<img hidden><br hidden>yes",
        "<style>yes",
        "<!-->yes",
        "<a title='>' href=x>yes",
        "<div hidden>" + "<b>" * 5000 + "</div>yes",
    ],
    ids=lambda html: html[-50:],
)
def test_what_is_shown_is_kept(html):
    assert seen(html) == "yes"


@pytest.mark.parametrize(
    "word",
    [
        "pi<!-- x -->lls",
        "pi<b></b>l<made-up>ls",
        "pi<span style=display:none>xx</span>lls",
        "pi<span style=font-size:0>xx</span>lls",
        "pi<div hidden>xx</div>lls",
        "&#112;&#x69&#0000108;ls",
    ],
)
def test_markup_does_not_break_a_word(word):
    assert seen(word) == "pills"


@pytest.mark.parametrize("html", PAGES)
def test_a_page_reads_as_a_browser_shows_it(html):
    assert seen(html) == "yes"


def test_what_only_a_phone_shows_is_read():
    assert (
        seen("<style>p{display:none}@media (max-width:480px){p{display:block}}</style><p>yes")
        == "yes"
    )


def test_a_sheet_that_takes_too_much_work_hides_nothing_more():
    sheet = "".join(f".a{number} p{{display:none}}" for number in range(10_000))
    hidden = "<div class=a1><p>%s</p></div>"
    assert seen(f"<style>{sheet}</style>{hidden % 'no'}{'<p>' * 1000}{hidden % 'yes'}") == "yes"


def test_variables_that_multiply_end():
    doubling = "".join(
        f"--a{n}:var(--a{n + 1}) var(--a{n + 1}) var(--a{n + 1});" for n in range(60)
    )
    assert seen(f"<p style='{doubling}font-size:var(--a0)'>yes") == "yes"


def test_blocks_part_words():
    assert seen("a<p>b</p>c<br>d<table><td>e<td>f</table>g") == "a b c d e f g"


def test_references_are_read_as_in_a_browser():
    html = "&eacute; &amp &copy2026 &zilch; &#128; &#0; &#xD800; &#99999999999; 1 < 2 &"
    assert seen(html) == "é & ©2026 &zilch; € \ufffd \ufffd \ufffd 1 < 2 &"
