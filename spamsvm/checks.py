"""Is it working? One list of checks for `doctor`, the page's Status and a container's health."""

import glob
import math
import os
import re
import shlex
import shutil
import subprocess
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import platformdirs

from spamsvm.decision.filter import Filter
from spamsvm.errors import MissingClassError, ModelError, NotTrainedError, SpamSVMError
from spamsvm.imap import status
from spamsvm.imap.setup.accounts import config_path, read_accounts
from spamsvm.imap.status import AccountStatus
from spamsvm.model.directory import FOLDERS, SAMPLES
from spamsvm.pages.words import ago, counted, sentence
from spamsvm.store import database, history_queries
from spamsvm.store.history_queries import Selection
from spamsvm.store.samples import read_samples

JUDGING = "mail is judged"

_HOUR = 3600
_LONGEST_SILENCE = 72 * _HOUR  # a quiet weekend is no fault
_LONGEST_BETWEEN_PASSES = 25 * _HOUR  # cron may run once a day
_LEAST_FREE_BYTES = 50 << 20
_SYSTEM_UNITS = dict.fromkeys(("/etc/systemd/system", "/usr/local/lib/systemd/system"), "systemctl")
UNKNOWN = "No verdicts are recorded, so this cannot be checked."
_RECORD = "Add --history to the filter or serve command that your mail goes through."
_LOOK_AT_DELIVERY = (
    "If mail has arrived since, see whether it has an X-SpamSVM header. If not, your mail system "
    "no longer calls the filter. If so, that call lacks --history or names another model."
)


class Check(NamedTuple):
    check: str
    ok: bool
    finding: str
    remedy: str = ""


def all_checks(
    directory: str, config: str, *, thorough: bool = False, slips: Iterable[SpamSVMError] = ()
) -> list[Check]:
    """The first says whether mail is being judged. `thorough` also reads all that is stored.

    `slips` are what the commands find wrong with their own tables in the settings.
    """
    accounts, of_accounts = [], [_failed("settings", slip) for slip in slips]
    try:
        accounts = account_statuses(directory, config)
    except SpamSVMError as error:
        of_accounts = [_failed("settings", error)]
    of_accounts += map(account_check, accounts)
    model = _model_files(directory, accounts, thorough)
    checks = [
        _judging(directory, model, accounts),
        model,
        *_samples(directory, thorough),
        *_disk(directory),
        *of_accounts,
        *_services(directory),
    ]
    return [it._replace(remedy=with_paths(it.remedy, directory, config)) for it in checks]


def troubles(directory: str, config: str) -> list[Check]:
    """Returns the checks that fail, of those that are quick enough for every view of the page."""
    try:
        accounts = account_statuses(directory, config)
    except SpamSVMError as error:
        return [_failed("settings", error)]
    judging = _judging(directory, _model_files(directory, accounts, thorough=False), accounts)
    return [it for it in (judging, *map(account_check, accounts)) if not it.ok]


def troubles_of(directory: str, account: str) -> list[Check]:
    """Returns what the holder of one account's link may be told: whether that one is served."""
    check = account_check(status.status_of(directory, account)) if account else None
    return [check] if check and not check.ok else []


def account_statuses(directory: str, config: str) -> list[AccountStatus]:
    """Returns those that have run with this model, and those that are set up and never have."""
    # A site's service may not even be allowed to look for the default file.
    configured = read_accounts(config) if os.path.exists(config) else []
    found = [status.status_of(directory, it.name) for it in configured]
    for each in status.statuses(directory, besides=[it.name for it in configured]):
        if configured and not account_check(each).ok:
            removal = f"'spamsvm imap remove {each.account}'"
            problem = f"it is not served, and not in {config}; if it is gone, run {removal}"
            each = each._replace(problem=problem)
        found.append(each)
    return found


def has_accounts(directory: str, config: str) -> bool:
    with suppress(SpamSVMError):
        return bool(account_statuses(directory, config))
    return True  # and Status says what is wrong with them


def account_check(account: AccountStatus) -> Check:
    name, looked = f"account {account.account}", account.last_pass and account.last_pass.timestamp()
    start = "Run 'spamsvm service install' to keep it running."
    if account.problem:
        return _failed(name, account.problem)
    if not looked:
        if account.watching:
            return Check(name, True, "The filter is learning its mail for the first time.")
        return Check(name, False, "The filter has never looked at it.", start)
    finding = f"The filter last looked at it {ago(looked)}."
    is_ok = time.time() - looked < _LONGEST_BETWEEN_PASSES
    return Check(name, is_ok, finding, "" if is_ok else start)


def with_paths(text: str, directory: str, config: str) -> str:
    """Has each 'spamsvm ...' in the text name this model, and these accounts where it needs to."""

    def completed(command: re.Match[str]) -> str:
        words = f"{command[1]} --model {shlex.quote(os.path.abspath(directory))}"
        if re.match("spamsvm (imap|service install|doctor)", words) and config != config_path(None):
            words += f" --config {shlex.quote(os.path.abspath(config))}"
        return command[0] if "--model" in command[1] else f"`{words}`"

    return re.sub(r"'(spamsvm [^']+)'", completed, text)


def _judging(directory: str, model: Check, accounts: Sequence[AccountStatus]) -> Check:
    try:
        last = history_queries.last_time(directory, Selection(until=time.time() + _HOUR))
        failure, has_history = (
            history_queries.failure(directory),
            history_queries.has_ever_recorded(directory),
        )
    except ModelError as error:
        return _failed(JUDGING, error)
    when = f"The last message was judged {ago(last)}." if last else ""
    if not last and has_history:
        when = f"No message was judged in the last {history_queries.days_kept(directory)} days."
    working = [it for it in accounts if account_check(it).ok]
    if not model.ok:
        return Check(JUDGING, False, f"{model.finding} {when}".strip(), model.remedy)
    if failure:
        cause = _failed(JUDGING, failure.reason)
        finding = (
            f"Mail is delivered unfiltered: {counted(failure.deliveries)} could not be judged, "
            f"the last {ago(failure.time)}. {cause.finding} {when}"
        )
        return cause._replace(finding=finding.strip())
    if accounts and not working:
        first = account_check(accounts[0])
        remedy = f"For {accounts[0].account}: {first.finding} {first.remedy}"
        return Check(JUDGING, False, f"No account is being served. {when}".strip(), remedy)
    if working:
        return Check(JUDGING, True, when or "No new mail has been judged yet.")
    if not has_history:
        return Check(JUDGING, True, UNKNOWN, _RECORD)
    is_recent = time.time() - (last or -math.inf) < _LONGEST_SILENCE
    return Check(JUDGING, is_recent, when, "" if is_recent else _LOOK_AT_DELIVERY)


def _model_files(directory: str, accounts: Sequence[AccountStatus], thorough: bool) -> Check:
    name = "model files"
    try:
        site = Filter(directory, sorting=os.path.exists(os.path.join(directory, FOLDERS)))
        if site.sorter_problem and not isinstance(site.sorter_problem, NotTrainedError):
            raise site.sorter_problem
    except NotTrainedError as error:
        if any(it.watching and not (it.last_pass or it.problem) for it in accounts):
            return Check(name, True, "The filter is still learning, and has no model yet.")
        if isinstance(error, MissingClassError):
            return _failed(name, error)
        remedy = "Set up an account on the page or with 'spamsvm imap add', or run 'spamsvm train'."
        return Check(name, False, "The filter has yet to learn your mail.", remedy)
    except ModelError as error:
        return _failed(name, error)
    try:
        for user in _users(directory) if thorough else ():
            site.for_user(user)
    except ModelError as error:
        return _failed(name, error)
    return Check(name, True, "They can be read.")


def _users(directory: str) -> list[str]:
    with suppress(ModelError), read_samples(directory) as site:
        return list(site.users())
    return []


def _samples(directory: str, thorough: bool) -> Iterator[Check]:
    """A host that only scores has none."""
    path = os.path.join(directory, SAMPLES)
    try:
        with database.snapshot(path) as connection:
            if thorough:
                database.require_sound(connection, path)
    except NotTrainedError:
        return
    except ModelError as error:
        yield _failed("samples", error)
    else:
        yield Check("samples", True, "What it was taught can be read.")


def _disk(directory: str) -> Iterator[Check]:
    if not os.path.isdir(directory):
        return
    free = shutil.disk_usage(directory).free
    finding = f"{free >> 20:,} MB are free."
    if free < _LEAST_FREE_BYTES:
        yield Check("disk", False, finding, f"Make room on the disk that holds {directory}.")
    elif os.path.exists(os.path.join(directory, SAMPLES)) and not os.access(directory, os.W_OK):
        remedy = f"Run it as the owner of {directory}, or change that directory's permissions."
        yield Check("disk", False, "The filter cannot write what it learns.", remedy)
    else:
        yield Check("disk", True, finding)


def _services(directory: str) -> Iterator[Check]:
    """Checks the systemd units that name this model, where systemd can be asked."""
    named = re.compile(rf"""(?m)^[^#].*[ "=]{re.escape(os.path.abspath(directory))}(?:[ "]|$)""")
    own = os.path.join(platformdirs.user_config_dir("systemd"), "user")
    for folder, systemctl in {own: "systemctl --user", **_SYSTEM_UNITS}.items():
        for path in sorted(glob.glob(os.path.join(glob.escape(folder), "spamsvm*.service"))):
            with suppress(OSError, subprocess.TimeoutExpired):
                with open(path, errors="replace") as file:
                    text, unit = file.read(), os.path.basename(path)
                if not named.search(text):
                    continue
                if state := _ask(systemctl, "is-active", unit):
                    is_wanted = (
                        state == "inactive" and _ask(systemctl, "is-enabled", unit) == "enabled"
                    )
                    is_ok = state in ("active", "inactive") and not is_wanted
                    is_ok |= state == "activating" and "Type=oneshot" in text
                    remedy = f"`{systemctl} status {unit}` says why. Mend that, and restart it."
                    yield Check(
                        f"service {unit}", is_ok, f"It is {state}.", "" if is_ok else remedy
                    )


def _ask(systemctl: str, question: str, unit: str) -> str:
    command = [*systemctl.split(), question, unit]
    return subprocess.run(command, capture_output=True, text=True, timeout=5).stdout.strip()


def _failed(name: str, problem: object) -> Check:
    """An error says what happened, and after a semicolon what to do."""
    finding, remedy = [*re.split(r"; (?![^(]*\))", str(problem), maxsplit=1), ""][:2]
    return Check(
        name, False, sentence(finding), sentence(remedy or "put that right, and look again")
    )
