"""The frame of a page that loads nothing and runs nothing. All text in it is escaped."""

from collections.abc import Iterable, Sequence
from html import escape

from spamsvm.text import printable

_PAGE = """<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>
body {{ font: 16px/1.5 system-ui, sans-serif; color: #222; background: #fff;
       max-width: 68rem; margin: 2rem auto; padding: 0 1rem }}
main {{ display: grid; gap: 0 2rem;
       grid-template-columns: repeat(auto-fit, minmax(min(24rem, 100%), 1fr)) }}
img {{ width: 100% }}
h2 {{ font-size: 1.15rem; margin: 2rem 0 0 }}
p, ul {{ margin: .25rem 0 .75rem; color: #555 }}
p.lead {{ font-size: 1.2rem; color: #222 }}
table {{ border-collapse: collapse; font-variant-numeric: tabular-nums }}
th, td {{ text-align: left; vertical-align: top; padding: .3rem 1.5rem .3rem 0;
         border-bottom: 1px solid #ddd; unicode-bidi: isolate }}
td:nth-child(n+4), article {{ overflow-wrap: anywhere }}
article {{ border-left: .3rem solid #999; padding: .1rem 0 .1rem 1rem; margin: 1.25rem 0 }}
article.spam {{ border-color: #d1571b }}
article.ham {{ border-color: #1f6fb2 }}
article h2 {{ margin: 0 }}
summary {{ cursor: pointer }}
</style>
<h1>{title}</h1>
{body}
</html>
"""


def page(title: str, parts: Iterable[str]) -> str:
    return _PAGE.format(title=text(title), body="\n".join(parts))


def text(value: object) -> str:
    return escape(printable(str(value)))


def table(heading: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def line(tag: str, cells: Sequence[object]) -> str:
        return "<tr>" + "".join(f"<{tag}>{text(cell)}</{tag}>" for cell in cells) + "</tr>\n"

    return f"<table>\n{line('th', heading)}{''.join(line('td', row) for row in rows)}</table>"
