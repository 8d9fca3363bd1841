"""Which part a mail program shows, where a message offers several."""

from spamsvm.mail.mime.tree import Part

_LONGEST_BLANK = 200  # bytes


def best_first(alternative: Part) -> list[Part]:
    """Returns the alternatives from best to worst: HTML before plain text, then the later one."""

    def rank(choice: Part) -> tuple[bool, bool]:
        types = {part.type for part in choice.walk() if has_content(part)}
        return "text/html" in types, "text/plain" in types

    return sorted(alternative.children, key=rank)[::-1]


def root_first(related: Part) -> list[Part]:
    """Returns the part that is shown, and then the others, which are its pictures and such."""
    start = related.header.parameter(b"content-type", b"start")

    def rank(child: Part) -> tuple[bool, bool]:
        has_text = any(part.is_text and has_content(part) for part in child.walk())
        is_named = bool(start) and child.header.raw(b"content-id").strip() == start
        return not has_text, not is_named

    return sorted(related.children, key=rank)


def has_content(part: Part) -> bool:
    if part.end - part.start > _LONGEST_BLANK:
        return True
    return not is_hollow(part) and bool(part.body.strip())


def is_hollow(part: Part) -> bool:
    """Whether it is a multipart that ends before any part begins."""
    if part.children or not part.type.startswith("multipart/"):
        return False
    end = b"--%s--" % part.header.parameter(b"content-type", b"boundary")
    return part.end - part.start <= _LONGEST_BLANK and part.body.rstrip().endswith(end)
