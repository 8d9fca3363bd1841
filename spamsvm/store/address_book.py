"""Works the address book out from the samples, the sent mail and the rules.

model/senders.py says what each kind of key means.
"""

import os
import sqlite3
from array import array
from collections import Counter, defaultdict
from typing import NamedTuple

from spamsvm.features.minhash import SketchIndex
from spamsvm.features.names import is_provider, joined_key, lookalike_among, origin_of, site_of
from spamsvm.mail.sender import FAILED, PASSED, in_ascii, mailbox_of
from spamsvm.model import senders as keys
from spamsvm.model.senders import Entry, SenderBook, key_for
from spamsvm.text import in_unicode

# A friend's message can stray into Sent, so an address is the user's own only if it is the author
# more often than a recipient.
IS_OWN = "2 * sum(is_own) > count(*)"

_OF_USER = "FROM authors CROSS JOIN samples USING (number) WHERE +user = ?"
_IS_KEPT = "label = 'ham' AND NOT doubted"
_WELL_KNOWN = 2  # kept messages, or one that the user answered, rescued or wrote
_REGULAR = 4  # kept messages
_COMMON_NAME = 4  # a name that so many sites use is nobody's
_RELAY_NAMES = 3
_SITE_PASSES = 3
_JUNKED_OFTEN = 2
_MOST_SKETCHES, _MOST_SKETCHES_A_SITE = 2000, 20
_LATEST_SPAM = 1000
_ENOUGH_HAM = 30
_WANTED, _UNWANTED = Entry(True), Entry(False)


class _Group(NamedTuple):
    """The samples that have the same author in all but their text."""

    mailbox: str
    manner: str
    route: str
    site: str
    name: str
    name_key: str
    reply_to: str
    kept: int
    firmly_kept: int
    spam: int
    junked: int  # by the user
    last_junked: int
    corrections: int

    @property
    def standing(self) -> int:
        """Returns how well the user knows this sender, to compare with `_WELL_KNOWN`."""
        return self.kept + self.firmly_kept


def refresh_counts(connection: sqlite3.Connection) -> None:
    """Counts the mail of the senders again whose samples have changed, which triggers note.

    So the cost of a book grows with the number of senders, and not with that of the samples.
    """
    run = connection.execute
    if not run("SELECT 1 FROM stale_senders").fetchone():
        return
    of_stale = "WHERE address IN stale_senders"
    samples = f"FROM authors CROSS JOIN samples USING (number) {of_stale}"
    for table in ("sender_counts", "link_counts"):
        run(f"DELETE FROM {table} {of_stale}")
    run(
        "INSERT INTO sender_counts "
        "SELECT address, user, manner, route, site, name, name_key, reply_to, "
        f"sum({_IS_KEPT}), sum(label = 'ham' AND strength = 3), sum(label = 'spam'), "
        "sum(label = 'spam' AND strength = 3), max((label = 'spam') * learned), "
        f"sum(origin = 'correction') {samples} GROUP BY 1, 2, 3, 4, 6, 8"
    )
    run(
        "INSERT INTO link_counts SELECT address, user, site, links, count(*) "
        f"{samples} AND {_IS_KEPT} AND links > '' GROUP BY 1, 2, 4"
    )
    run("DELETE FROM stale_senders")
    run("REPLACE INTO facts VALUES ('senders counted', json_quote(?))", (os.urandom(12).hex(),))


def build(connection: sqlite3.Connection, user: str) -> SenderBook:
    return _Builder(connection, user).book()


class _Builder:
    def __init__(self, connection: sqlite3.Connection, user: str) -> None:
        self._run, self._user = connection.execute, user
        # A stranger's spam says nothing that scoring needs, unless the user has had a say.
        rows = self._run(
            "SELECT address, manner, route, site, name, name_key, reply_to, kept, firmly_kept, "
            "spam, junked, last_junked, corrections FROM sender_counts WHERE user = ?1 AND ("
            "kept OR junked OR ?1 > '' OR address IN (SELECT address FROM sender_counts WHERE kept)"
            ") ORDER BY address",
            (user,),
        )
        self._groups = list(map(_Group._make, rows))
        self._kept = [group for group in self._groups if group.kept and group.mailbox]
        self._entries: dict[int, Entry] = {}
        self._flags: dict[str, int] = defaultdict(int)  # by mailbox
        self._site_flags: dict[str, int] = {group.site: keys.KEPT for group in self._kept}
        self._site_standing: Counter[str] = Counter()
        self._name_standing: dict[int, Counter[str]] = defaultdict(Counter)  # at each site
        self._own_names: set[int] = set()
        self._last_written: dict[int, int] = {}  # when, by the digest of a mailbox
        self._words = array("I")
        self._sketches, self._sketch_sites = b"", array("I")

    def book(self) -> SenderBook:
        has_rules = self._add_rules()
        self._add_corrections()
        self._add_spam_while_ham_is_scarce()
        self._add_sent()
        kept_at: Counter[str] = Counter()
        for group in self._kept:
            self._site_standing[group.site] += group.standing
            kept_at[group.site] += group.kept
        sites = sorted(it for it, count in self._site_standing.items() if count >= _WELL_KNOWN)
        lines = {site: line for line, site in enumerate(sites)}
        listed = "\n".join(map(in_unicode, sites)).encode(errors="replace")
        self._add_names(lines)
        self._add_links(lines)
        self._add_proofs()
        self._add_mailboxes()
        self._add_junked_lists()
        self._add_familiarity(self._impersonated(sites, listed))
        for site, flags in self._site_flags.items():
            if kept_at[site] >= _REGULAR:
                flags |= keys.REGULAR
            self._put(Entry(True, flags), keys.SITE, site)
        return SenderBook(
            *keys.table_of(self._entries),
            has_rules,
            listed,
            self._sketches,
            self._sketch_sites,
            self._words,
        )

    def _put(self, entry: Entry, *kind_and_texts: str) -> None:
        self._entries[key_for(*kind_and_texts)] = entry

    def _add_rules(self) -> bool:
        query = "SELECT sender, manner, rule, since FROM rules WHERE user = ? ORDER BY since"
        rules = self._run(query, (self._user,)).fetchall()
        for sender, kind, rule, since in rules:
            # A rule that names a +tag is meant for just that tag.
            spelling = sender if "+" in sender else mailbox_of(sender)
            self._put(Entry(rule == "allow", since), keys.RULE, spelling, kind)
            if kind:
                self._flags[sender] |= keys.RULED
                self._add_rule_words(sender, kind)
            elif rule == "allow":
                self._add_allowed(sender)
        return bool(rules)

    def _add_rule_words(self, mailbox: str, kind: str) -> None:
        query = f"SELECT rule_words {_OF_USER} AND address = ? AND kind = ? AND rule_words NOTNULL"
        row = self._run(f"{query} ORDER BY number DESC", (self._user, mailbox, kind)).fetchone()
        if words := array("I", row[0] if row else b""):
            self._put(Entry(True, len(self._words)), keys.RULE_WORDS, mailbox, kind)
            self._words += array("I", [len(words), *words])

    def _add_allowed(self, sender: str) -> None:
        local, _, domain = sender.rpartition("@")
        if local:
            self._flags[mailbox_of(sender)] |= keys.KEPT
        if "." in domain:
            self._know_site(site_of(domain))

    def _know_site(self, site: str) -> None:
        self._site_flags[site] = keys.KEPT | keys.REGULAR
        self._site_standing[site] += _WELL_KNOWN

    def _add_corrections(self) -> None:
        query = "SELECT id, label, strength FROM samples WHERE user = ? AND origin = 'correction'"
        for identity, label, strength in self._run(query, (self._user,)):
            self._put(Entry(label == "ham"), keys.TAUGHT, identity)
            if not strength:  # the outer message of a report, which has no author
                self._put(_WANTED, keys.TAUGHT_REPORTS)

    def _add_spam_while_ham_is_scarce(self) -> None:
        """The cut-off is then so cautious that it would call even the learned spam unsure."""
        query = "SELECT id FROM samples WHERE user = '' AND label = ? LIMIT ?"
        if not self._user and len(self._run(query, ("ham", _ENOUGH_HAM)).fetchall()) < _ENOUGH_HAM:
            for (identity,) in self._run(query, ("spam", -1)):
                self._put(_UNWANTED, keys.TAUGHT, identity)
                self._put(_WANTED, keys.TAUGHT_SPAM)

    def _add_sent(self) -> None:
        if self._user:  # sent mail is the site's
            return
        query = f"SELECT address, {IS_OWN}, max(noted) FROM sent WHERE address GROUP BY address"
        for address, is_own, noted in self._run(query):
            self._last_written[address] = noted
            self._entries[address] = _UNWANTED if is_own else _WANTED
        if self._last_written:
            self._put(_WANTED, keys.ANY_SENT)
        for (message,) in self._run(
            "SELECT DISTINCT message FROM sent WHERE address AND NOT is_own"
        ):
            self._entries[message] = _WANTED
        for address, name, site in self._run("SELECT DISTINCT address, name, site FROM sent"):
            if site:
                self._know_site(site)
            if name:
                self._name_standing[name][site] += _WELL_KNOWN
                if not self._entries[address].is_wanted:
                    self._own_names.add(name)
                if not is_provider(site):
                    self._put(_WANTED, keys.NAME_AT, str(name), site)

    def _add_names(self, site_lines: dict[str, int]) -> None:
        origins: dict[int, set[str]] = defaultdict(set)
        for group in self._kept:
            second = group.name_key and joined_key(group.name, group.site)
            for key in {group.name_key, second} - {""}:
                name = key_for(keys.NAME, key)
                self._name_standing[name][group.site] += group.standing
                origins[name].add(origin_of(group.mailbox))
        for name, by_site in self._name_standing.items():
            site = max(by_site, key=by_site.__getitem__)
            is_known = by_site[site] >= _WELL_KNOWN and len(origins[name]) < _COMMON_NAME
            if is_known or name in self._own_names:
                self._entries[name] = Entry(name not in self._own_names, site_lines[site])
            if name in self._entries or self._user:  # the site's book may know the name
                for origin in origins[name]:
                    self._put(_WANTED, keys.NAME_AT, str(name), origin)

    def _add_links(self, site_lines: dict[str, int]) -> None:
        messages: Counter[str] = Counter()
        targets: dict[str, Counter[str]] = defaultdict(Counter)
        query = "SELECT site, links, messages FROM link_counts WHERE user = ?"
        for site, links, count in self._run(query, (self._user,)):
            if site in site_lines:
                messages[site] += count
                targets[site].update(dict.fromkeys(links.split(), count))
        for site, counts in targets.items():
            for target in counts:
                self._put(_WANTED, keys.LINKS_TO, site, target)
            seen_once = sum(count == 1 for count in counts.values())
            if messages[site] > _WELL_KNOWN and 4 * seen_once <= messages[site]:
                self._site_flags[site] |= keys.STEADY_LINKS
        sketches: dict[str, list[bytes]] = defaultdict(list)
        query = (
            f"SELECT site, sketch {_OF_USER} AND {_IS_KEPT} AND links > '' AND length(sketch) "
            "ORDER BY number DESC LIMIT ?"
        )
        room = _MOST_SKETCHES
        for site, sketch in self._run(query, (self._user, 2 * _MOST_SKETCHES)):
            if not room or site not in site_lines or len(sketches[site]) == _MOST_SKETCHES_A_SITE:
                continue
            if not SketchIndex(b"".join(sketches[site])).near_copies(sketch):
                sketches[site].append(sketch)
                room -= 1
        self._sketches = b"".join(sketch for own in sketches.values() for sketch in own)
        self._sketch_sites.extend(site_lines[site] for site, own in sketches.items() for _ in own)

    def _add_proofs(self) -> None:
        passes: Counter[tuple[str, str]] = Counter()  # by mailbox or site, and route
        failures: set[tuple[str, str]] = set()
        unproven: set[tuple[str, str]] = set()
        for group in self._kept:
            whose = [group.mailbox] if is_provider(group.site) else [group.mailbox, group.site]
            if group.manner.startswith(PASSED):
                passes.update({(each, group.route): group.standing for each in whose})
            else:
                others = failures if group.manner.startswith(FAILED) else unproven
                others.update((each, group.route) for each in whose)
        for (whose_mail, route), count in passes.items():
            least = _WELL_KNOWN if "@" in whose_mail else _SITE_PASSES
            if count >= least or key_for(keys.WRITTEN_TO, whose_mail) in self._last_written:
                flags = keys.SOMETIMES_UNPROVEN if (whose_mail, route) in unproven else 0
                self._put(Entry(True, flags), keys.ALWAYS_PASSES, whose_mail, route)
        for failure in failures:
            self._put(_UNWANTED, keys.ALWAYS_PASSES, *failure)
        for route in {group.route for group in self._kept} - {""}:
            self._put(_WANTED, keys.ROUTE, route)

    def _add_mailboxes(self) -> None:
        names: dict[str, set[str]] = defaultdict(set)
        for group in self._groups:
            if group.junked:
                self._flags[group.mailbox] |= keys.JUNKED
            if group.corrections:
                self._flags[group.mailbox] |= keys.CORRECTED
        for group in self._kept:
            self._flags[group.mailbox] |= keys.KEPT
            names[group.mailbox].add(group.name_key)
            if group.reply_to and not group.route:
                self._put(_WANTED, keys.REPLIES_TO, group.mailbox, group.reply_to)
        for mailbox, used in names.items():
            if len(used - {""}) >= _RELAY_NAMES:
                self._flags[mailbox] |= keys.RELAY
        for mailbox, flags in self._flags.items():
            self._put(Entry(True, flags), keys.MAILBOX, mailbox)
        for mailbox, name in {(group.mailbox, group.name) for group in self._kept}:
            self._put(_WANTED, keys.SEEN_AS, mailbox, name)
            if "@" in name:  # a ticket system may use a new mailbox each time
                self._put(_WANTED, keys.SEEN_AS, origin_of(mailbox), name)

    def _add_junked_lists(self) -> None:
        if not self._user:
            return
        junked: Counter[str] = Counter()
        for group in self._groups:
            junked[group.route] += group.junked
        for route in junked.keys() - {"", *(group.route for group in self._kept)}:
            if junked[route] >= _JUNKED_OFTEN:
                self._put(_UNWANTED, keys.JUNKED_LIST, route)

    def _add_familiarity(self, impersonated: set[str]) -> None:
        """A user's own spam from a sender also cancels what the site knows of them."""
        by_manner: dict[tuple[str, str], list[_Group]] = defaultdict(list)
        for group in self._groups:
            if group.mailbox:
                by_manner[group.mailbox, group.manner].append(group)
        for (mailbox, manner), groups in by_manner.items():
            kept, junked = sum(it.kept for it in groups), sum(it.junked for it in groups)
            is_wanted = kept > 0 and not any(it.spam for it in groups)
            flags = keys.IMPERSONATED if mailbox in impersonated else 0
            if junked >= _JUNKED_OFTEN + kept:
                written = self._last_written.get(key_for(keys.WRITTEN_TO, mailbox), 0)
                if max(it.last_junked for it in groups) >= written:
                    flags |= keys.JUNKED
            if is_wanted or flags & keys.JUNKED or self._user:
                self._put(Entry(is_wanted, flags), keys.FAMILIAR, mailbox, manner)

    def _impersonated(self, sites: list[str], listed: bytes) -> set[str]:
        """Returns the known mailboxes that some of the latest spam poses as."""
        rows = self._run(
            f"SELECT address, manner, site, name_key, sketch {_OF_USER} AND label = 'spam' "
            "ORDER BY number DESC LIMIT ?",
            (self._user, _LATEST_SPAM),
        ).fetchall()
        names = {name for _, _, _, name, _ in rows if name}
        forged = {mailbox for mailbox, manner, *_ in rows if manner.startswith(FAILED)}
        index = SketchIndex(self._sketches)
        imitated = {
            sites[self._sketch_sites[at]] for *_, sketch in rows for at in index.near_copies(sketch)
        }
        for site in {site for _, _, site, _, _ in rows} - self._site_flags.keys():
            if (found := lookalike_among(listed, site, site)) and not is_provider(found[0]):
                imitated.add(in_ascii(found[0]))
        return {
            it.mailbox
            for it in self._kept
            if it.name_key in names or it.mailbox in forged or it.site in imitated
        }
