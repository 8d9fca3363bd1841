"""The same things happen to a Maildir and to an account, and both teach the same."""

import random

import pytest
from imap.owner import HAM, SPAM
from support import lay_out, message, prose, sample

from spamsvm import SpamFilter

FLAGS = {"S": "\\Seen", "R": "\\Answered", "F": "\\Flagged"}


def delivered(kind, number, sender, via):
    route = f"Received: from a.example by {via}.example.org\n".encode()
    return route + message(prose(kind, number), seed=number, sender=sender)


class Maildir:
    """Its mail is stamped and sorted as procmail would."""

    def __init__(self, folder):
        files = {f"cur/{n}:2,S": sample("ham", n) for n in HAM}
        files |= {f".Junk/cur/{n}:2,": sample("spam", n) for n in SPAM}
        self.root, self.filter = lay_out(folder / "Maildir", files), SpamFilter(folder / "local")
        self.files = {}
        self.look()

    def put(self, name, folder, raw, verdict):
        stamp = f"X-SpamSVM: {verdict['verdict']}; score={verdict['score']}\n" if verdict else ""
        self.files[name] = self._path(name, folder, "")
        self.files[name].write_bytes(stamp.encode() + raw)

    def change(self, name, folder, flags):
        if folder:
            self.files[name] = self.files[name].rename(self._path(name, folder, flags))
        else:
            self.files.pop(name).unlink()

    def look(self):
        self.filter.train(inbox=self.root, spam=self.root / ".Junk")

    def labels(self):
        return {int(it.message_id[2:].split("@")[0]): it.label for it in self.filter.samples()}

    def _path(self, name, folder, flags):
        directory = self.root / ("cur" if folder == "INBOX" else f".{folder}/cur")
        directory.mkdir(parents=True, exist_ok=True)
        return directory / f"{name}:2,{''.join(sorted(flags))}"


def next_step(draw, folder, flags):
    """Returns where a person puts a message next, and its flags. No folder is erasing it."""
    if folder == "Junk":
        return draw.choice([("Junk", flags), ("Trash", flags), (None, ""), ("INBOX", flags + "S")])
    if folder == "Trash":
        return draw.choice([("Trash", flags), (None, "")])
    marked = [(folder, flags + more) for more in ("", "S", "S", "SR", "F")]
    moved = [("Trash", flags), ("Trash", flags + "S"), ("Junk", flags), ("Work", flags + "S")]
    return draw.choice([*marked, *moved, (None, "")])


@pytest.mark.parametrize("seed", range(3))
def test_a_maildir_and_an_account_learn_the_same(kim, tmp_path, seed):
    draw, local, lying = random.Random(seed), Maildir(tmp_path), {}
    kim.add("Work", [])
    for day in range(6):
        for number, (folder, flags) in list(lying.items()):
            target, marks = next_step(draw, folder, flags)
            for letter in set(marks) - set(flags):
                kim.flag(folder, number, FLAGS[letter])
            if not target:
                kim.erase(folder, number)
                del lying[number]
            else:
                lying[number] = target, "".join(set(marks))
                if target != folder:
                    kim.move(number, folder, target)
            local.change(number, target, set(marks))
        new = range(200 + 10 * day, 204 + 10 * day) if day < 4 else ()
        raws = {}
        for number in new:
            kind = draw.choice(["ham", "ham", "spam"])
            # Ada's other mail is kept. No stranger writes thrice, or a block would move mail.
            stranger = f"desk{number // 2}@{kind}.example"
            sender = draw.choice(["ada@example.org", stranger]) if kind == "ham" else stranger
            raw = delivered(kind, number, sender, "mx")
            folder = "INBOX" if kind == "ham" else "Junk"  # the provider sorts out the spam
            kim.add(folder, [raw])
            raws[number] = raw
            lying[number] = folder, ""
        kim.sync()
        verdicts = dict(kim.listing("history"))
        for number, raw in raws.items():
            local.put(number, lying[number][0], raw, verdicts.get(number))
        local.look()
        assert kim.labels() == local.labels(), (day, lying)
    assert {"ham", "spam"} <= {label for number, label in kim.labels().items() if number >= 200}
