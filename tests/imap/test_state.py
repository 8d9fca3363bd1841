import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from support import sample

from spamsvm.errors import ModelError, NewerReleaseError
from spamsvm.imap import status
from spamsvm.imap.state import database
from spamsvm.imap.state.files import state_path
from spamsvm.imap.state.rows import Task
from spamsvm.imap.state.schema import STEPS
from spamsvm.mail.identity.reduction import identity
from spamsvm.mail.message import Message
from spamsvm.store.sqlite import migrate

RESCUED = identity(Message(sample("spam", 100)))


def stored(directory, version):
    """The state as a release wrote it. Every later one must open it."""
    path = Path(state_path(str(directory), "home"))
    assert path.name == "home-4ea14058.sqlite"
    path.parent.mkdir()
    path.write_bytes((Path(__file__).parent / f"stored/{version}.sqlite").read_bytes())
    return str(path)


def rows_in(path, query):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute(query).fetchall()


def test_format_1_is_migrated_whole(tmp_path):
    path = stored(tmp_path, 1)
    columns = "key, id, arrived, folder, role, departed, verdict, score, filed_to"
    queries = [
        f"SELECT {columns} FROM messages",
        "SELECT folder, uid, arrived, size, key, target, since FROM places",
        "SELECT * FROM facts",
    ]
    before = [rows_in(path, query) for query in queries]
    with database.opened(path) as state:
        assert {it.role for it in state.folders().values()} == {"inbox", "junk", "sent", "trash"}
        assert state.folder_state("INBOX").highest == max(state.uids("INBOX"))
        (moving,) = state.due("INBOX", Task.COPIED)
        tracked = state.tracked_at(moving)
        assert (tracked.filed_to, tracked.placed_by) == ("Junk", "filter")
        assert state.was_sent_long_ago(["m300@example.org"])
        assert not state.was_sent_long_ago(["m1@example.org"])
        (rescued,) = state.tracked_as(RESCUED)
        assert state.is_rescued(RESCUED) and rescued.was_moved and rescued.placed_by == "user"
    assert [rows_in(path, query) for query in queries] == before
    assert rows_in(path, "PRAGMA user_version") == [(len(STEPS),)]


def test_a_look_at_format_1_leaves_it_to_the_release_that_is_running(tmp_path):
    path = stored(tmp_path, 1)
    assert status.statuses(str(tmp_path)) == [status.AccountStatus("home")]
    assert rows_in(path, "PRAGMA user_version") == [(1,)]


@pytest.mark.parametrize("version", [2, 3])
def test_later_formats_open(tmp_path, version):
    path = stored(tmp_path, version)
    (held,) = status.held(str(tmp_path))
    assert (held.account, held.messages) == ("home", 6) and "Misc" in held.question
    assert status.request_move(str(tmp_path), [RESCUED, "1-none"], "spam") == {RESCUED}
    with database.opened(path) as state:
        (rescued,) = state.tracked_as(RESCUED)
        assert (rescued.folder, rescued.placed_by, rescued.was_moved) == ("INBOX", "user", 1)


def test_a_newer_or_damaged_state_is_named(tmp_path):
    path = stored(tmp_path, 2)
    rows_in(path, f"PRAGMA user_version = {len(STEPS) + 1}")
    with pytest.raises(NewerReleaseError), database.opened(path):
        pass
    Path(path).write_bytes(b"nonsense" * 999)
    with pytest.raises(ModelError, match="damaged"), database.opened(path):
        pass
    assert "delete it" in status.statuses(str(tmp_path))[0].problem
    assert status.held(str(tmp_path)) == []


def test_every_task_of_format_2_has_a_successor():
    successors = {
        "backlog": ["backlog", "note sent"],
        "new": ["trace"],
        "copy": ["hold"],
        "correction": ["correct"],
        "held": ["swept", "confirmed"],
        "judge": ["screen", "judge", "judge old"],
        "record": ["weigh", "vouch"],
        **{same: [same] for same in ("move", "moving", "copied")},
    }
    tasks = [(old, new) for new, olds in successors.items() for old in olds]
    with closing(sqlite3.connect(":memory:")) as connection:
        migrate(connection, STEPS[:2], 0)
        connection.executemany(
            "INSERT INTO places (folder, uid, arrived, size, task) VALUES ('INBOX', ?, 0, 0, ?)",
            [(uid, old) for uid, (old, _) in enumerate(tasks)],
        )
        migrate(connection, STEPS, 2)
        found = connection.execute("SELECT task FROM places ORDER BY uid").fetchall()
    assert found == [(new,) for _, new in tasks]
