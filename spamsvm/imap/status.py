"""The accounts of a model directory, as other commands see them. Nothing here connects."""

import glob
import os
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from spamsvm.errors import ModelError, SpamSVMError
from spamsvm.imap.setup import accounts, secrets
from spamsvm.imap.setup.accounts import Account
from spamsvm.imap.state import database
from spamsvm.imap.state.command_queue import Command, enqueue, queued_commands
from spamsvm.imap.state.database import State
from spamsvm.imap.state.files import state_path, state_paths
from spamsvm.imap.state.locks import is_watched


class AccountStatus(NamedTuple):
    account: str
    last_pass: datetime | None = None
    watching: bool = False
    problem: str | None = None  # with its remedy
    # The rest is counted since midnight: verdicts on the inbox's mail, and then what was taught.
    ham: int = 0
    unsure: int = 0
    spam: int = 0
    probably_wanted: int = 0
    corrected: int = 0
    learned: int = 0


class Held(NamedTuple):
    """A bulk move or a folder that teaches nothing until the user has answered."""

    id: str
    account: str
    question: str  # confirming says yes
    messages: int
    request: str  # the question, with the commands that answer it


_COUNTS = AccountStatus._fields[4:]


def statuses(directory: str, besides: Iterable[str] = ()) -> list[AccountStatus]:
    """A state that is just being made has no name yet, so `besides` goes by the file's."""
    left_out = {state_path(directory, account) for account in besides}
    return [_status(path) for path in state_paths(directory) if path not in left_out]


def status_of(directory: str, account: str) -> AccountStatus:
    path = state_path(directory, account)
    return (
        _status(path)._replace(account=account) if os.path.exists(path) else AccountStatus(account)
    )


def held(directory: str) -> list[Held]:
    return [each for _, each in _held(directory)]


def settle(directory: str, held_id: str, confirmed: bool) -> Held:
    """Answers a question. The account's next pass acts on it, at once if `watch` runs."""
    for path, each in _held(directory):
        if each.id == held_id.strip().lower():
            enqueue(path, Command("confirm" if confirmed else "dismiss", [each.id]))
            return each
    raise SpamSVMError(f"nothing is held as {held_id}; 'spamsvm imap status' shows what is")


def request_move(
    directory: str, identities: Iterable[str], label: str, account: str = ""
) -> set[str]:
    """Asks that messages go to Junk ("spam"), out of it ("ham"), or "back" from such a move.

    Returns the ids that some account holds. The move teaches nothing.
    """
    identities, found = set(identities), set()
    for path, state in _readable(directory):
        if account and path != state_path(directory, account):
            continue
        here = {
            it.id for each in identities for it in state.tracked_as(each) if state.places_of(it.key)
        }
        if here:
            enqueue(path, Command(label, sorted(here)))
        found |= here
    return found


def request_return(directory: str, labels: Mapping[str, str | None]) -> set[str]:
    """Takes for each id the label that it has now that a lesson is taken back, if any."""
    by_verb = defaultdict(list)
    for identity, label in labels.items():
        by_verb[f"back {label or ''}".strip()].append(identity)
    return {it for verb, ids in by_verb.items() for it in request_move(directory, ids, verb)}


def removable(directory: str, config: str, name: str) -> Account:
    """Returns an account of the settings, or one that has left only its state behind."""
    is_listed = any(it.name == name for it in accounts.read_accounts(config))
    if not is_listed and all(map(os.path.exists, (config, state_path(directory, name)))):
        return Account(name)
    return accounts.chosen_accounts([name], config)[0]


def remove_account(directory: str, config: str, name: str, warn: Callable[[str], None]) -> Account:
    """Removes its state, its secret and its settings."""
    account, listed = removable(directory, config, name), accounts.read_accounts(config)
    erase_state(directory, account)
    if account not in listed:
        return account
    others = [it for it in listed if it != account]
    if not secrets.erase_secret(account, others):
        warn(f"its secret may still be in {account.secret_file or 'the keyring'}; erase it there")
    accounts.save_account(name, None, config)
    return account


def erase_state(directory: str, account: Account) -> None:
    path = state_path(directory, account.name)
    if is_watched(path):
        raise SpamSVMError(
            f"{account.name} is being watched; stop that first, as with 'spamsvm service remove', "
            "and start it again afterwards for any other account"
        )
    if os.path.isdir(os.path.dirname(path)):
        with database.locked(directory, account):
            for each in glob.glob(glob.escape(path) + "*"):
                shutil.rmtree(each) if os.path.isdir(each) else os.unlink(each)


def _status(path: str) -> AccountStatus:
    try:
        with database.read_only(path) as state:
            moment, today = state.fact("last pass"), state.today()
            return AccountStatus(
                _name(path, state),
                moment and datetime.fromtimestamp(int(moment)).astimezone(),
                is_watched(path),
                state.fact("problem"),
                *(today[name] for name in _COUNTS),
            )
    except ModelError as error:
        return AccountStatus(_name(path, None), None, is_watched(path), str(error))


def _held(directory: str) -> Iterator[tuple[str, Held]]:
    for path, state in _readable(directory):
        answered = {each for command in queued_commands(path).values() for each in command.ids}
        for hold in state.holds():
            if hold.answer is None and hold.id not in answered:
                yield (
                    path,
                    Held(hold.id, _name(path, state), hold.question, hold.messages, hold.request),
                )


def _readable(directory: str) -> Iterator[tuple[str, State]]:
    """An account whose state is damaged says so in its status, and holds up nothing else."""
    for path in state_paths(directory):
        with suppress(ModelError), database.read_only(path) as state:
            yield path, state


def _name(path: str, state: State | None) -> str:
    return str(state and state.fact("name") or os.path.basename(path).rpartition("-")[0])
