"""The rows of an account's state. docs/imap-workings.md explains the tables."""

from enum import StrEnum
from typing import NamedTuple


class Task(StrEnum):
    """What is to be done next with a message in a folder. The file holds these values."""

    # Finding changes:
    BACKLOG = "backlog"  # it is old and not yet read: it is recorded, and never moved
    NEW = "new"  # it has just appeared, and who put it there is not yet known
    COPY = "copy"  # it was copied into or out of Junk, which is a move once the original goes
    # Recording them:
    CORRECTION = "correction"  # the user moved it into or out of Junk
    HELD = "held"  # the same, among so many that the user is asked first
    RECORD = "record"  # the samples hear of it, and again when its flags change
    # Moving mail:
    JUDGE = "judge"
    MOVE = "move"
    MOVING = "moving"  # the command may have reached the server
    COPIED = "copied"  # the original is still to be removed


UNRECORDED_CORRECTIONS = (Task.CORRECTION, Task.HELD)
UNFINISHED_MOVES = (Task.MOVING, Task.COPIED)
# Why a message that is not new is to be judged or moved:
OLD, FROM_FRIEND, REJUDGED, TAKEN_BACK = "old", "from a friend", "judged again", "taken back"


class Place(NamedTuple):
    """A message in a folder."""

    folder: str
    uid: int
    arrived: int
    size: int
    task: str | None = None
    key: str | None = None  # None until the message has been read
    target: str | None = None  # of a move; None is the folder for spam
    since: str | None = None  # the target's validity and next UID, just before the move
    recorded: str | None = None  # the flags that it had when the samples last heard of it
    reason: str | None = None  # for its task


class Tracked(NamedTuple):
    """One delivery of a message, which keeps its key from folder to folder."""

    key: str
    id: str
    arrived: int
    folder: str  # where it was last put
    role: str
    departed: float | None = None  # when it left there, if it has not turned up since
    verdict: str | None = None
    score: float | None = None
    filed_to: str | None = None  # where spamsvm moved it, unless the user has moved it since
    placed_by: str = "unknown"  # a PlacedBy
    first_seen: float = 0  # when that pass began
    was_moved: bool = False  # by the user, into or out of Junk
    is_declined: bool = False  # it teaches nothing, until it is moved into or out of Junk
    author: str = ""  # a digest of the address by which its sender can become a regular
    size: int = 0
    opening: str | None = None  # a digest of its first bytes, if it is long
    delivery: int | None = None  # as an Observation has it
    rejudged_from: str | None = None  # where it lay, if it was moved after a later correction
    before_lesson: str | None = None  # its `Placement` as JSON, once the user has asked for a move


class Placement(NamedTuple):
    """What a lesson changes of a `Tracked`, and what taking it back restores."""

    folder: str
    placed_by: str
    was_moved: bool
    is_declined: bool


class FolderState(NamedTuple):
    folder: str
    role: str
    validity: int
    status: str
    highest: int = 0  # of the UIDs that it ever showed
    vetted: int = 0  # how many messages it had when it last did not look like Junk


class Departure(NamedTuple):
    """Of a message that was never read, and so is known only by its time and size."""

    arrived: int
    size: int
    folder: str
    role: str
    departed: float


class Hold(NamedTuple):
    """A question to the user, on a bulk move into a folder or on a folder as a whole."""

    id: str
    folder: str
    is_bulk_move: bool
    question: str
    messages: int
    answer: bool | None = None  # an answer on a folder is kept for as long as the folder

    @property
    def request(self) -> str:
        return (
            f"{self.question} These {self.messages:,} messages teach nothing until you run "
            f"'spamsvm imap confirm {self.id}' for yes, or 'spamsvm imap dismiss {self.id}' for no."
        )
