"""The program that pdf.py starts. It imports nothing of spamsvm's, so that it starts quickly.

Its standard input is a socket. Each file and each answer there follows its size, in four bytes.
"""

import ctypes
import resource
import signal
import sys
from typing import Any

_MOST_LINKS = 20
_LONGEST_LINK = 1024


class _Pdfium:
    def __init__(self, pages: int, most_bytes: int) -> None:
        import pypdfium2_raw

        self._library = pypdfium2_raw
        self._pages, self._half = pages, most_bytes // 2
        # The fonts of the machine would take long to find, and make the text depend on them.
        self._font_folders = (ctypes.POINTER(ctypes.c_char) * 1)()
        configuration = pypdfium2_raw.FPDF_LIBRARY_CONFIG(2, self._font_folders)
        pypdfium2_raw.FPDF_InitLibraryWithConfig(configuration)

    def read(self, data: bytes) -> bytes:
        pdfium, texts, links = self._library, [], []
        document = pdfium.FPDF_LoadMemDocument64(data, len(data), None)
        if not document:
            return b""
        for number in range(self._pages):
            if page := pdfium.FPDF_LoadPage(document, number):
                texts.append(self._text(page))
                links += self._links(document, page)
                pdfium.FPDF_ClosePage(page)
        pdfium.FPDF_CloseDocument(document)
        return b"\n".join(b"\n".join(each)[: self._half - 1] for each in (texts, links)).strip()

    def _text(self, page: Any) -> bytes:
        letters = self._library.FPDFText_LoadPage(page)
        count = min(max(self._library.FPDFText_CountChars(letters), 0), self._half)
        units = (ctypes.c_ushort * (2 * count + 1))()
        written = max(self._library.FPDFText_GetText(letters, 0, count, units) - 1, 0)
        self._library.FPDFText_ClosePage(letters)
        text = bytes(units)[: 2 * written].decode("utf-16-le", "replace")
        return text.replace("\r\n", "\n").replace("\ufffe", "").encode()  # a word's hyphen

    def _links(self, document: Any, page: Any) -> list[bytes]:
        pdfium, found = self._library, list[bytes]()
        position, link = ctypes.c_int(0), pdfium.FPDF_LINK()
        while len(found) < _MOST_LINKS and pdfium.FPDFLink_Enumerate(page, position, link):
            action = pdfium.FPDFLink_GetAction(link)
            if size := pdfium.FPDFAction_GetURIPath(document, action, None, 0):
                target = ctypes.create_string_buffer(size)
                pdfium.FPDFAction_GetURIPath(document, action, target, size)
                found.append(target.value[:_LONGEST_LINK])
        return found


def _confine(memory: int) -> None:
    """From here on it can open no file or socket, and leaves no mail behind in a core dump."""
    for nothing in (resource.RLIMIT_CORE, resource.RLIMIT_NOFILE, resource.RLIMIT_NPROC):
        resource.setrlimit(nothing, (0, 0))
    allowed = resource.getrlimit(resource.RLIMIT_DATA)[1]
    if allowed == resource.RLIM_INFINITY or allowed > memory:
        resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
    signal.signal(signal.SIGPROF, signal.SIG_DFL)


def _serve(folder: str, pages: str, seconds: str, memory: str, most_bytes: str) -> None:
    import encodings.utf_16_le  # noqa: F401  (its file cannot be opened later)

    sys.path.append(folder)
    pdfium = _Pdfium(int(pages), int(most_bytes))
    with open(0, "rb") as files, open(0, "wb", closefd=False) as answers:
        _confine(int(memory))
        while size := files.read(4):
            data = files.read(int.from_bytes(size))
            signal.setitimer(signal.ITIMER_PROF, float(seconds))
            text = pdfium.read(data)
            answers.write(len(text).to_bytes(4) + text)
            answers.flush()


if __name__ == "__main__":
    _serve(*sys.argv[1:])
