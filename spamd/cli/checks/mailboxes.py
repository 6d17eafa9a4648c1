"""The mailboxes: which there are, what their folders mean, and what cannot be read or watched."""

import os
from collections.abc import Iterator
from contextlib import suppress
from math import ceil
from pathlib import Path
from typing import get_args

from spamd.cli.checks.account import Account, name_of
from spamd.cli.checks.finding import Finding, detail, fine, note, problem, some_of
from spamd.cli.checks.survey import Survey
from spamd.cli.terminal import with_progress
from spamd.engine.users import Directory
from spamd.mailboxes.pattern import find_mailboxes
from spamd.mailboxes.watcher.notifier import OUR_SHARE, watch_budget
from spamd.reports.wording import counted
from spamd.settings import Settings
from spamd.settings.keys import Role

NAMES_FOR_A_ROLE = 15
IMAPSIEVE = "set up IMAPSieve as in docs/dovecot.md, and take `maildir` out of the config"


def check_mailboxes(
    settings: Settings, directory: Directory, account: Account, only_user: str | None
) -> Iterator[Finding]:
    if not settings.maildir:
        yield note(
            "`maildir` is not set, so only IMAPSieve can tell spamd of a move",
            "for Maildirs, set it, as in `maildir: /var/vmail/{domain}/{user}`",
        )
        return
    store = find_mailboxes(settings.maildir, directory)
    mailboxes = {path: user for path, user in store.mailboxes.items() if only_user in (None, user)}
    survey = Survey(settings, account, len(mailboxes))
    survey.closed += (error.filename for error in store.unreadable)
    survey.closed += (branch for branch in store.branches if not account.can_read(branch))
    for path in with_progress(sorted(mailboxes), "Checking", len(mailboxes)):
        survey.add(path)

    if mailboxes:
        yield fine(f"{settings.maildir} finds the mail of {counted(len(mailboxes), 'user')}")
    elif only_user:
        yield problem(f"{settings.maildir} finds no mailbox for {only_user}", "check the address")
    elif not store.unreadable:
        yield _none_found(settings.maildir, settings.standalone)
    yield from _folder_roles(survey, every_name=len(mailboxes) == 1)
    yield from _unreadable(survey, account)
    yield from _oddities(survey, settings, account)
    if strays := sorted(user for user in mailboxes.values() if directory.resolve(user) != user):
        yield note(
            f"aliases send the mail of {some_of(strays)} elsewhere, so moves there do not score it",
            "list each address among its own targets, if it keeps a copy",
        )
    if mailboxes:
        yield _watch_limit(survey.watches + len(store.branches))


def _none_found(pattern: Path, standalone: bool) -> Finding:
    root = os.path.dirname(str(pattern).partition("{")[0])
    if standalone or (os.path.isdir(root) and not any(files for *_, files in os.walk(root))):
        return note(f"there is no mailbox in {pattern} yet")
    cause = "fits no mailbox" if os.path.isdir(root) else f"starts at {root}, which is missing"
    return problem(
        f"`maildir: {pattern}` {cause}",
        "mount the store, or make the pattern match Dovecot's mail location",
    )


def _folder_roles(survey: Survey, every_name: bool) -> Iterator[Finding]:
    for role in get_args(Role):
        names = [(name, n) for (of, name), n in survey.folders.most_common() if of == role]
        shown = names if every_name else names[:NAMES_FOR_A_ROLE]
        for name, mailboxes in shown:
            yield detail(f"{role:<7}{name}" + ("" if every_name else f"  ({mailboxes:,})"))
        if rest := len(names) - len(shown):
            yield detail(f"{role:<7}and {counted(rest, 'more name')}; --user shows one mailbox")


def _unreadable(survey: Survey, account: Account) -> Iterator[Finding]:
    if survey.closed:
        yield problem(
            f"{account.name} has no permission to read {some_of(survey.closed)}",
            _way_to_read(survey.closed[0]),
        )
    if survey.dbox:
        yield problem(f"mdbox and sdbox cannot be read: {some_of(survey.dbox)}", IMAPSIEVE)
    if survey.encrypted:
        yield problem(f"encrypted mail cannot be read: {some_of(survey.encrypted)}", IMAPSIEVE)
    for reason, paths in survey.skipped.items():
        yield note(f"{some_of(paths)}: {reason}")


def _way_to_read(path: str) -> str:
    owner = "their owner"
    with suppress(OSError):
        if (uid := os.stat(path).st_uid) == 0:
            return "root owns it: chown it to the user that Dovecot keeps this mail as"
        owner += f", {name_of(uid)}"
    return f"run spamd as {owner}; for system users, install the drop-in system-users.conf"


def _oddities(survey: Survey, settings: Settings, account: Account) -> Iterator[Finding]:
    delivers = any(listener and listener.deliver for listener in (settings.smtp, settings.lmtp))
    if delivers and survey.read_only:
        yield problem(
            f"{account.name} cannot deliver into {some_of(survey.read_only)}",
            "run spamd as the owner of the mailboxes, or use `relay` in place of `deliver`",
        )
    if survey.no_maildir:
        yield (note if survey.folders else problem)(
            f"there is no Maildir in {some_of(survey.no_maildir)}",
            "make `maildir` name the folder that holds cur and new",
        )
    if survey.no_junk:
        yield note(
            f"there is no junk folder in {some_of(survey.no_junk)}",
            "if it has another name, give its role, as in `folders: {Rubbish: junk}`",
        )


def _watch_limit(needed: int) -> Finding:
    text = f"they need {needed:,} inotify watches, of {watch_budget():,} that spamd may take"
    if needed <= watch_budget():
        return fine(text)
    return problem(
        f"{text}, so some moves will be noticed late",
        f"sysctl fs.inotify.max_user_watches={ceil(2 * needed / OUR_SHARE)}, keep that in "
        "/etc/sysctl.d, and restart spamd",
    )
