"""The program that pdf.py starts. It imports nothing of spamsvm's, so that it starts quickly.

Its standard input is a socket. Each file and each answer there follows its size, in four bytes.
"""

import ctypes
import resource
import signal
import sys

_MOST_LINKS = 20
_LONGEST_LINK = 1024
# The package's own bindings take longer to import than most mail takes to judge.
_RETURNING_HANDLES = "FPDF_LoadMemDocument64 FPDF_LoadPage FPDFText_LoadPage FPDFLink_GetAction"


class _Handle(ctypes.c_void_p):
    """As a subclass, it stays a pointer and is not turned into a number."""


class _Configuration(ctypes.Structure):
    _fields_ = (
        ("version", ctypes.c_int),
        ("font_folders", ctypes.c_void_p),
        ("isolate", ctypes.c_void_p),
        ("slot", ctypes.c_uint),
    )


class _Pdfium:
    def __init__(self, path: str, pages: int, most_bytes: int) -> None:
        self._library = library = ctypes.CDLL(path)
        for name in _RETURNING_HANDLES.split():
            getattr(library, name).restype = _Handle
        self._pages, self._half = pages, most_bytes // 2
        # The fonts of the machine would take long to find, and make the text depend on them.
        self._font_folders = (ctypes.c_char_p * 1)()
        configuration = _Configuration(2, ctypes.addressof(self._font_folders))
        library.FPDF_InitLibraryWithConfig(ctypes.byref(configuration))

    def read(self, data: bytes) -> bytes:
        pdfium, texts, links = self._library, [], []
        document = pdfium.FPDF_LoadMemDocument64(data, ctypes.c_size_t(len(data)), None)
        if not document:
            return b""
        for number in range(self._pages):
            if page := pdfium.FPDF_LoadPage(document, number):
                texts.append(self._text(page))
                links += self._links(document, page)
                pdfium.FPDF_ClosePage(page)
        pdfium.FPDF_CloseDocument(document)
        return b"\n".join(b"\n".join(each)[: self._half - 1] for each in (texts, links)).strip()

    def _text(self, page: _Handle) -> bytes:
        letters = self._library.FPDFText_LoadPage(page)
        count = min(max(self._library.FPDFText_CountChars(letters), 0), self._half)
        units = (ctypes.c_ushort * (2 * count + 1))()
        written = max(self._library.FPDFText_GetText(letters, 0, count, units) - 1, 0)
        self._library.FPDFText_ClosePage(letters)
        text = bytes(units)[: 2 * written].decode("utf-16-le", "replace")
        return text.replace("\r\n", "\n").replace("\ufffe", "").encode()  # a word's hyphen

    def _links(self, document: _Handle, page: _Handle) -> list[bytes]:
        pdfium, found = self._library, list[bytes]()
        position, link = ctypes.c_int(0), _Handle()
        places = ctypes.byref(position), ctypes.byref(link)
        while len(found) < _MOST_LINKS and pdfium.FPDFLink_Enumerate(page, *places):
            action = pdfium.FPDFLink_GetAction(link)
            if size := pdfium.FPDFAction_GetURIPath(document, action, None, ctypes.c_ulong(0)):
                target = ctypes.create_string_buffer(size)
                pdfium.FPDFAction_GetURIPath(document, action, target, ctypes.c_ulong(size))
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


def _serve(library: str, pages: str, seconds: str, memory: str, most_bytes: str) -> None:
    import encodings.utf_16_le  # noqa: F401  (its file cannot be opened later)

    pdfium = _Pdfium(library, int(pages), int(most_bytes))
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
