"""Changing the owner key's passphrase, and moving the key between devices."""

from pathlib import Path
from typing import Annotated

import msgspec
from typer import Argument, Option

from hivenode.cli.daemon import NEW_PASSPHRASE_VARIABLE
from hivenode.cli.invocation import Invocation
from hivenode.cli.owner.key import SealedKey, read_sealed, seal, unseal
from hivenode.cli.owner.passphrase import PassphraseFileOption, existing_passphrase, new_passphrase
from hivenode.crdt.errors import HivenodeError
from hivenode.node.schema.governance import PrepareAct

FileArgument = Annotated[Path, Argument(metavar="FILE")]


def passphrase(
    run: Invocation,
    passphrase_file: PassphraseFileOption = None,
    new_passphrase_file: Annotated[
        Path | None,
        Option(
            metavar="FILE", help=f"Read the new one here, not from {NEW_PASSPHRASE_VARIABLE} or the terminal."
        ),
    ] = None,
) -> None:
    """Change the passphrase of the owner key on this device.

    Copies of the key keep their old one. If a copy may have been stolen, use `owner recover`.

    \b
    Example:
      hivenode owner passphrase
    """
    run.hive_home.identity()
    sealed = read_sealed(run.hive_home)
    seed = unseal(sealed, existing_passphrase(passphrase_file))
    chosen, was_made = new_passphrase(new_passphrase_file, NEW_PASSPHRASE_VARIABLE)
    run.hive_home.write(run.hive_home.owner_key_file, seal(seed, sealed.hive, chosen))
    if was_made:
        run.reply({"changed": True, "passphrase": chosen}, [f"The new passphrase, shown only now: {chosen}"])
    else:
        run.reply({"changed": True}, ["The passphrase is changed."])


def export_key(
    run: Invocation,
    file: FileArgument,
    remove: Annotated[bool, Option("--remove", help="Then delete it from this device.")] = False,
    passphrase_file: PassphraseFileOption = None,
) -> None:
    """Write the owner key, still encrypted, to a new file.

    \b
    Example:
      hivenode owner export-key /media/stick/owner.key --remove
    """
    run.hive_home.identity()
    sealed = read_sealed(run.hive_home)
    unseal(sealed, existing_passphrase(passphrase_file))
    if file.exists():
        raise HivenodeError("conflict", f"{file} exists; name a new file")
    if not file.absolute().parent.is_dir():
        raise HivenodeError("not_found", f"there is no folder {file.parent}; make it first")
    # The copy and its name are both on disk before the original may go.
    run.hive_home.write(file, sealed)
    run.hive_home.key_moved_file.touch(0o600)
    if remove:
        run.hive_home.owner_key_file.unlink()
    run.reply(
        {"file": str(file), "removed": remove},
        [
            f"The key is {'now only' if remove else 'also'} in {file}.",
            "On another member, run `hivenode owner import-key FILE`.",
        ],
    )


def import_key(run: Invocation, file: FileArgument, passphrase_file: PassphraseFileOption = None) -> None:
    """Let this device govern, with a key from `owner export-key`.

    \b
    Example:
      hivenode owner import-key /media/stick/owner.key
    """
    try:
        sealed = msgspec.json.decode(file.read_text(encoding="utf-8-sig"), type=SealedKey)
    except (OSError, ValueError) as error:
        raise HivenodeError(
            "invalid", f"{file} is not a file from `owner export-key` ({error}); check the path"
        ) from None
    if sealed.hive != run.hive_home.identity().hive:
        raise HivenodeError("conflict", "that key belongs to another hive; check the file and `--home`")
    if sealed.owner != run.call(PrepareAct()).owner:
        raise HivenodeError(
            "stale", "that is not the key in force here; run `hivenode sync`, or export the new key"
        )
    unseal(sealed, existing_passphrase(passphrase_file))
    run.hive_home.write(run.hive_home.owner_key_file, sealed)
    run.hive_home.key_moved_file.touch(0o600)
    run.reply(
        {"owner": sealed.owner.hex()}, [f"This device can now govern. Delete {file} if you need no copy."]
    )
