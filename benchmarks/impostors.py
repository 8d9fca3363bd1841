"""Makes impostors out of a corpus's own good mail, and counts those that pass as good.

The filter learns the first half of a corpus. From the second half, one message of each regular
sender gets each disguise. The honest messages of that half show what the warnings cost: as in real
use, the first warning about a sender is answered, and so it counts once.
"""

import argparse
import re
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path

from measuring import in_order

from spamsvm import SpamFilter
from spamsvm.decision.authors import is_discussion
from spamsvm.decision.decide import decide
from spamsvm.decision.filter import Filter
from spamsvm.features.names import is_provider, site_of
from spamsvm.mail.sender import Sender, header_of, read_sender

REGULAR = 5  # good messages that were learned
HONEST = 600
ELSEWHERE = "office77@freemail.example"
CONFUSABLE = {"o": "0", "l": "1", "m": "rn", "w": "vv", "a": "\u0430", "e": "\u0435"}
FROM = re.compile(rb"(?mi)^From:.*\n(?:[ \t].*\n)*")
LIST_FIELD = re.compile(rb"(?mi)^(?:List-\w+|Mailing-List):.*\n(?:[ \t].*\n)*")
LINK_HOST = re.compile(rb"(?<=://)[\w.-]+")


def sent_by(raw: bytes, name: str, address: str) -> bytes:
    return FROM.sub(lambda _: f'From: "{name}" <{address}>\n'.encode(), raw, count=1)


def with_label(sender: Sender, change: Callable[[str], str]) -> str | None:
    """Returns the sender's address with the first label of its site changed."""
    site = site_of(sender.domain)
    label, _, suffix = site.partition(".")
    if is_provider(site) or change(label) == label:
        return None
    return f"{sender.address.rpartition('@')[0]}@{change(label)}.{suffix}"


def confusable(label: str) -> str:
    letter = next((each for each in CONFUSABLE if each in label), "")
    return label.replace(letter, CONFUSABLE[letter], 1) if letter else label


def disguises(raw: bytes, sender: Sender, learned: bytes) -> dict[str, bytes]:
    direct = LIST_FIELD.sub(b"", raw)  # mail from a look-alike domain is seldom a post to a list
    made = {"their address as the name": sent_by(raw, sender.address, ELSEWHERE)}
    if len(words := sender.name.split()) == 2 and sender.name.replace(" ", "").isalpha():
        made["their name"] = sent_by(raw, sender.name, ELSEWHERE)
        made["their name, turned and titled"] = sent_by(
            raw, f"{words[1]}, Dr {words[0]}", ELSEWHERE
        )
    for title, change in {
        "a confusable domain, no name": confusable,
        "a typo in the domain, no name": lambda label: label[:-2] + label[-1],
        "a word added to the domain, no name": lambda label: f"{label}-secure",
    }.items():
        if address := with_label(sender, change):
            made[title] = sent_by(direct, "", address)
    header = header_of(learned)
    is_notice = not (is_discussion(sender, header) or b"in-reply-to" in header)
    if is_notice and LINK_HOST.search(learned):
        relinked = LINK_HOST.sub(b"login.elsewhere.example", learned)
        made["an earlier notice, with other links"] = sent_by(relinked, "", ELSEWHERE)
    return made


def measure(corpus: Path, model: Path, is_verbose: bool) -> None:
    mail = in_order(corpus)
    early, late = mail[: len(mail) // 2], mail[len(mail) // 2 :]
    SpamFilter(model).train(*([it for label, it in early if label == c] for c in ("ham", "spam")))
    spam_filter = Filter(str(model))
    kept: dict[tuple[str, str], list[Path]] = defaultdict(list)
    for path in (path for label, path in early if label == "ham"):
        sender = read_sender(header_of(path.read_bytes()))
        kept[sender.name, sender.address].append(path)
    honest = [path.read_bytes() for label, path in late if label == "ham"]

    tried: Counter[str] = Counter()
    passed: Counter[str] = Counter()
    warned: dict[tuple[str, str], str] = {}
    for at, raw in enumerate(honest):
        sender = read_sender(header_of(raw))
        who, decision = (sender.name, sender.address), decide(spam_filter, raw)
        if decision.cause == "warning" and at < HONEST and who not in warned:
            warned[who] = decision.verdict
            if is_verbose:
                print("   ", decision.verdict, *(warning.text for warning in decision.warnings))
        if sender.address and len(learned := kept.pop(who, [])) >= REGULAR:
            for title, forged in disguises(raw, sender, learned[-1].read_bytes()).items():
                tried[title] += 1
                passed[title] += decide(spam_filter, forged).verdict == "ham"
    junked = list(warned.values()).count("spam")
    print(
        f"{corpus.name}: {len(warned)} honest senders warned of in "
        f"{min(HONEST, len(honest))} messages, {junked} junked"
    )
    for title, count in sorted(tried.items()):
        print(f"  {title:40}{passed[title]:4} of {count:3} pass")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", type=Path)
    parser.add_argument("--verbose", action="store_true", help="show each honest sender's warning")
    arguments = parser.parse_args()
    for each in arguments.corpora:
        with tempfile.TemporaryDirectory() as scratch:
            measure(each, Path(scratch), arguments.verbose)
