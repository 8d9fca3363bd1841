"""Pages that show only the word "yes", as scripts/check_rendering.py confirms in Chromium."""

HIDING_STYLES = [
    "font-size:calc(0px)",
    "font-size:calc(10px - 2 * (3px + 2px))",
    "font-size:calc(1em - 15px)",
    "font-size:min(1px, 2em)",
    "font-size:clamp(0px, 1px, 20px)",
    "font-size:1e-2px",
    "font-size:0.01in",
    "font:calc(0px * 1) serif",
    "opacity:calc(1 / 100)",
    "position:absolute;left:calc(-5000px * 2)",
    "--s:0px;font-size:var(--s)",
    "font-size:var(--absent, 0)",
    "--a:var(--b);--b:none;display:var(--a)",
    "--n:0;font-size:calc(var(--n) * 1px)",
    "--c:255,255,255;color:rgb(var(--c))",
    "--s:0px!important;--s:16px;font-size:var(--s)",
    "display:none;display:nonsense",
    "font-size:0;font-size:nonsense",
]
SHOWING_STYLES = [
    "font-size:calc(0px + 1em)",
    "font-size:max(0px, 14px)",
    "font-size:calc(1px+1px)",
    "font-size:var(--absent)",
    "--S:0px;font-size:var(--s)",
    "--s:16px;font-size:var(--s, 0)",
    "--a:var(--b);--b:var(--a);font-size:var(--a)",
    "--n:0;font-size:var(--n)px",
    "width:calc(100% - 20px);overflow:hidden",
    "width:5%;overflow:hidden",
    "display:none!nonsense",
]
# These are tried on the inner paragraph of NESTED, which is the only one that they match.
NESTED = (
    '<div id=a class="b c"><section><p class=n lang=en-GB>no</p></section></div><p class=n>yes</p>'
)
HIDING_SELECTORS = [
    "div p.n",
    "#a .n",
    ".b.c p",
    "div>section > p",
    "html body div * .n",
    ":root > body > div p",
    "p[lang]",
    '[lang|="en"]',
    "[class~=c] p",
    "i, section p",
]
IDLE_SELECTORS = ["div > p", ".b.d p", "section div p", "p p", "p:hover", "p::after", "p, :bogus"]
HOLDING_QUERIES = [
    "all",
    "only screen and (min-width:1px)",
    "(max-width:9999px)",
    "print, (min-width:20em)",
    "not print",
    "(100px < width <= 5000px)",
    "(min-width:1px) and (max-height:9999px)",
    "not ((max-width:1px) or (min-width:9999px))",
    "(color)",
]
FAILING_QUERIES = [
    "(min-width:9999px)",
    "(max-width:1px)",
    "(width >= 500em)",
    "(min-height:9999px)",
    "(min-resolution:20dppx)",
    "print",
    "tv",
    "not screen",
    "screen and (monochrome)",
    "(nonsense:1)",
    "not (nonsense:1)",
]


def styled(sheet, body):
    return f"<style>{sheet}</style>{body}"


PAGES = [
    *(f'<p style="{style}">no</p>yes' for style in HIDING_STYLES),
    *(f'<p style="{style}">yes</p>' for style in SHOWING_STYLES),
    *(styled(selector + "{display:none}", NESTED) for selector in HIDING_SELECTORS),
    *(
        styled(each + "{display:none}", NESTED.replace(">no", ">yes").removesuffix("yes</p>"))
        for each in IDLE_SELECTORS
    ),
    *(styled(f"@media {query}{{p{{display:none}}}}", "<p>no</p>yes") for query in HOLDING_QUERIES),
    *(styled(f"@media {query}{{p{{display:none}}}}", "<p>yes") for query in FAILING_QUERIES),
    *(
        styled(f"p{{display:none}}@media {query}{{p{{display:block}}}}", "<p>no</p>yes")
        for query in FAILING_QUERIES
    ),
    "<style media='(min-width:9999px)'>p{display:none}</style><p>yes",
    "<style media='(max-width:9999px)'>p{display:none}</style><p>no</p>yes",
    styled(
        "@media screen{@media (min-width:9999px){p{display:none}}i{display:none}}", "<p>yes<i>no"
    ),
    styled(":root{--s:0px}.n{font-size:var(--s)}", "<p class=n>no</p>yes"),
    styled(".n{font-size:var(--s)}", "<div style=--s:0px><p class=n>no</div><p class=n>yes"),
    styled("div p{display:none}.n{display:block}", "<div><p class=n>yes<p>no"),
    styled(".a{display:none}.b{display:block}.a{color:red}", "<p class='a b'>yes"),
    styled("table>tbody>tr>.n,table>tr>td{display:none}", "<table><tr><td class=n>no<td>yes"),
    styled('a{content:"}"}p{display:none}', "<p>no</p>yes"),
    styled("@font-face{font-family:a}@import 'a';p{display:none}", "<p>no</p>yes"),
    "<svg><rect style=display:none /><title/><text y=20>yes</text><text y=40 opacity=0>no",
    "<svg><desc>no</desc><text y=20><![CDATA[yes]]></text></svg>",
]
