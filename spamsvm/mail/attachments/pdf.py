"""The text and the links of a PDF's first pages."""

import io
import logging
import re
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any

import pypdf
from pypdf.filters import decode_stream_data
from pypdf.generic import DecodedStreamObject, NameObject

from spamsvm.mail import limits
from spamsvm.mail.attachments.effort import Effort

# pypdf logs each flaw of a file, and with no handler that would go to a delivery agent's stderr.
logging.getLogger("pypdf").addHandler(logging.NullHandler())

_CONFIGURATION = pypdf.Configuration(
    jbig2dec_binary=None,  # it would start a program
    array_based_stream_maximum_output_length=limits.PDF_STREAM_BYTES,
    ascii85_maximum_output_length=limits.PDF_STREAM_BYTES,
    brotli_maximum_output_length=limits.PDF_STREAM_BYTES,
    lzw_maximum_output_length=limits.PDF_STREAM_BYTES,
    run_length_maximum_output_length=limits.PDF_STREAM_BYTES,
    zlib_maximum_output_length=limits.PDF_STREAM_BYTES,
    stream_filters_maximum_length=3,
)
_COSTLY = {decode_stream_data.__code__: 10_000}
_TEXT_OR_FORM = re.compile(rb"\bBT\b.*?(?:\bET\b|\Z)|/[\w.#-]{1,127}\s+(?:[\d.]+\s+Tf|Do)\b", re.S)
_MOST_LINKS = 20


class _MeteredFile(io.BytesIO):
    """Charges for what is read, since pypdf searches a damaged file again for each lost object."""

    def __init__(self, data: bytes, effort: Effort) -> None:
        super().__init__(data)
        self._effort, self._size = effort, len(data)

    def read(self, size: int | None = -1, /) -> bytes:
        data = super().read(size)
        if size != 1:
            self._effort.spend_on_bytes(len(data))
        return data

    def getbuffer(self) -> memoryview:
        self._effort.spend_on_bytes(4 * self._size)
        return super().getbuffer()


def text_of(data: bytes, steps: int) -> bytes:
    """Returns in UTF-8 whatever was found before the file failed or the steps ran out."""
    effort = Effort("pypdf", steps, _COSTLY)
    pages: list[pypdf.PageObject] = []
    text: list[str] = []
    links: list[str] = []
    with pypdf.apply_configuration(_CONFIGURATION):
        effort.attempt(partial(_find_pages, _MeteredFile(data, effort), pages))
        for page in pages:
            effort.attempt(partial(_find_links, page, links))
            effort.attempt(partial(_find_text, page, text, effort))
            text.append("\n")
    half = limits.PDF_TEXT_BYTES // 2
    words, targets = "".join(text), "\n".join(links)
    found = [each[:half].encode("utf-8", "replace")[: half - 1] for each in (words, targets)]
    return b"\n".join(found).strip()


def _find_pages(file: io.BytesIO, pages: list[pypdf.PageObject]) -> None:
    reader = pypdf.PdfReader(file)
    # Its own list of pages is made by reading all of them.
    for leaf in islice(_leaves(reader.root_object["/Pages"]), limits.PDF_PAGES):
        page = pypdf.PageObject(reader)
        page.update(leaf)
        pages.append(page)


def _leaves(reference: Any) -> Iterator[Any]:
    node = reference.get_object()
    if "/Kids" not in node:
        yield node
    else:
        for kid in node["/Kids"]:
            yield from _leaves(kid)


def _find_links(page: Any, links: list[str]) -> None:
    if "/Annots" not in page:
        return
    for reference in islice(page["/Annots"], _MOST_LINKS):
        annotation = reference.get_object()
        if "/A" in annotation and "/URI" in annotation["/A"]:
            target = annotation["/A"]["/URI"][: limits.KB]
            links.append(target if isinstance(target, str) else target.decode("latin-1"))


def _find_text(page: pypdf.PageObject, text: list[str], effort: Effort) -> None:
    contents = page.get_contents()
    drawing = contents.get_data() if contents is not None else b""
    if len(drawing) > limits.PDF_DRAWING_BYTES:
        # pypdf parses a whole page before it gives any text, so it gets the start of the text only.
        effort.spend_on_bytes(8 * len(drawing))
        start = b"\n".join(_TEXT_OR_FORM.findall(drawing))[: limits.PDF_DRAWING_BYTES]
        end = max(
            start.rfind(operator) + len(operator) for operator in (b"Tj", b"TJ", b"Do", b")", b"'")
        )
        shortened = DecodedStreamObject()
        shortened.set_data(start[:end] + b"\nET")
        page[NameObject("/Contents")] = shortened
    page.extract_text(visitor_text=lambda piece, *_: text.append(piece[: limits.PDF_TEXT_BYTES]))
