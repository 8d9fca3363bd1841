"""Tracks which mail folder each sample is in, as the user moves mail and renames folders."""

from collections import Counter, defaultdict

from spamsvm.learning.evidence.batch import Tree
from spamsvm.store.samples import Filed, Store
from spamsvm.text import readable


class Filing:
    def __init__(self) -> None:
        self._seen: dict[str, set[Filed]] = defaultdict(set)  # by id
        self._folders: dict[str, set[str]] = {}  # that exist, by root

    def begin(self, tree: Tree) -> None:
        if tree.has_own_folders:
            self._folders.setdefault(tree.root, {""}).update(tree.folders or ())

    def note(self, identity: str, tree: Tree, folder: tuple[str, ...]) -> None:
        """Mail in the inbox is filed under no name, and teaches that not all mail has a folder."""
        name = readable("/".join(folder))
        if tree.has_own_folders:
            self._folders[tree.root].add(name)
        if tree.has_own_folders or not name:
            self._seen[identity].add(Filed(name, tree.root))

    def settle(self, store: Store) -> int:
        """Returns how many samples were filed anew."""
        if not (self._folders or self._seen):
            return 0
        before, changes = store.filed(), {}
        went: dict[Filed, Counter[Filed]] = defaultdict(Counter)
        for sample in store.samples():
            old, places = before.get(sample.number), self._seen.get(sample.id, set())
            places = {place for place in places if place.folder} or places  # as with labels
            if places and sample.label == "ham" and old not in places:
                changes[sample.number] = new = min(places)
                if old:
                    went[old][new] += 1
        # Mail that was deleted still tells of its folder, and follows it to a new name.
        for number, old in before.items():
            is_gone = old.root in self._folders and old.folder not in self._folders[old.root]
            if is_gone and number not in changes:
                store.file(number, _new_name(went[old]))
        for number, new in changes.items():
            store.file(number, new)
        return sum(bool(new.folder) for new in changes.values())


def _new_name(destinations: Counter[Filed]) -> Filed | None:
    for place, count in destinations.most_common(1):
        if 2 * count > destinations.total() and place.folder:
            return place
    return None
