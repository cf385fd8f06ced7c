"""Freezes the coming release: `python -m tests.frozen.freeze`.

The checkout's own code writes the files, and each run replaces those of the last. Given a version that has
been released, it installs that release from git history instead, and only adds the files that are missing.
The keys and tokens in these files are throwaway ones, made here.
"""

import argparse
import json
import os
import shutil
import tempfile
import time
import zipfile
from contextlib import contextmanager
from pathlib import Path

from hivenode.crdt.release import VERSION
from tests.frozen import answers, furnishing, story
from tests.frozen.stores import CHECKSUMS, FOLDER, HOME, answers_file, checksum_lines, clock_variables, thaw
from tests.harness import PASSPHRASE, eventually
from tests.releases.commits import RELEASES
from tests.releases.installing import ComingRelease, Release, ReleasedDevice
from tests.releases.surface import describe

# Locks, logs and the running node's address say nothing about what is stored, and name this machine's paths.
_LEFT_OUT = ("*.lock", "lock.mdb", "node.log*", "node.out", "api.json")


@contextmanager
def _devices(release, *names):
    with tempfile.TemporaryDirectory() as scratch:
        devices = [ReleasedDevice(Path(scratch) / name, release) for name in names]
        try:
            yield devices
        finally:
            for device in devices:
                device.stop()


def _tokens(desk):
    tokens = {
        "scoped": desk.post("token_create", agent="shop-bot", projects=["shop"], quota=50),
        "read_only": desk.post("token_create", agent="viewer", read_only=True),
        "revoked": desk.post("token_create", agent="gone"),
    }
    desk.post("token_revoke", id=tokens["revoked"]["id"])
    return {"full": desk.endpoint["token"], **{name: made["token"] for name, made in tokens.items()}}


def _freeze_hive(release, folder):
    with _devices(release, "desk", "laptop", "retired", "colleague") as (desk, laptop, retired, colleague):
        founded = desk.cli("init", "--name", "desk")
        desk.admit(laptop, "--principal", "guest")
        story.play(desk, laptop, desk.admit(retired), through=release.version)
        furnishing.furnish(desk, colleague, through=release.version)
        # The erase has written the index. This memory comes after it, so the home's index lags its store.
        eventually((desk.home.index_folder / "seal.json").exists)
        desk.remember("the straggler came last")
        desk.cli("owner", "pin", desk.remember("rotate the certificates in March")["id"])
        secrets = {"recovery_code": founded["recovery_code"], "tokens": _tokens(desk)}
        (folder / "secrets.json").write_text(json.dumps(secrets, indent=1) + "\n")

        desk.cli("backup", folder / "backup.zip")
        sealed = {"HIVENODE_CAPSULE_PASSPHRASE": PASSPHRASE}
        desk.cli("capsule", "export", folder / "shop.capsule", "--project", "shop", "--encrypt", env=sealed)
        desk.cli("owner", "export-key", folder / "exported.key")
        desk.stop()
        if desk.home.setup_file.exists():
            # It names the installed command, and so the folder of whoever ran this.
            record = desk.home.setup_file.read_text().replace(release.hivenode, "/opt/hivenode/bin/hivenode")
            desk.home.setup_file.write_text(record)
        with zipfile.ZipFile(folder / HOME, "x", zipfile.ZIP_DEFLATED) as archive:
            for path in sorted(desk.path.rglob("*")):
                if path.is_file() and not any(map(path.match, _LEFT_OUT)):
                    archive.write(path, path.relative_to(desk.path))


def _record_answers(release, archive):
    with _devices(release, "desk") as [device]:
        # The tests ask a day after the freeze, when every lease and session has run out.
        device.env |= clock_variables(time.time())
        thaw(archive, device).start()
        recorded = answers.about_later_features(device) if release.version != "0.1.0" else []
        recorded += [*answers.about_the_device(device), *answers.about_the_hive(device)]
        events = device.post("feed", limit=-1)["events"]
    # A rebuild of the views appends to the feed, so this asks for exactly the events that there were.
    changes = [{name: event[name] for name in ("cursor", "id", "change")} for event in events]
    recorded.append({"operation": "feed", "request": {"limit": len(events)}, "reply": {"events": changes}})
    answers_file(archive).write_text("".join(json.dumps(answer) + "\n" for answer in recorded))


def _record_surface(release, file):
    with _devices(release, "desk", "laptop") as (desk, laptop):
        sections = describe(release.python, desk, laptop)
    # One item to a line keeps the file short, and lets `grep` find an item.
    lines = [
        f" {json.dumps(title)}: {{\n"
        + ",\n".join(f"  {json.dumps(name)}: {json.dumps(item)}" for name, item in sorted(items.items()))
        + "\n }"
        for title, items in sections.items()
    ]
    file.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def freeze(release, folder):
    folder.mkdir(exist_ok=True)
    if not (folder / HOME).exists():
        _freeze_hive(release, folder)
    for archive in folder.glob("*.zip"):
        if not answers_file(archive).exists():
            _record_answers(release, archive)
    if not (folder / "surface.json").exists():
        _record_surface(release, folder / "surface.json")
    # Lines are only added, so that running this again cannot bless a file that has changed.
    with (folder / CHECKSUMS).open("a+") as checksums:
        checksums.seek(0)
        listed = checksums.read().split()
        checksums.writelines(f"{line}\n" for line in checksum_lines(folder) if line.split()[1] not in listed)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("version", nargs="?", choices=[*RELEASES, VERSION], default=VERSION)
    version = parser.parse_args().version
    with tempfile.TemporaryDirectory() as scratch:
        for name in [
            name
            for name in os.environ
            if name.startswith(("HIVENODE_", "XDG_", "GIT_", "CLAUDE_", "CODEX_", "GEMINI_", "HERMES_"))
        ]:
            del os.environ[name]
        os.environ.update(HOME=scratch, HIVENODE_TAILSCALE="off", HIVENODE_MODEL="off")
        folder = FOLDER / version
        if version in RELEASES:
            freeze(Release(version, Path(scratch) / "release"), folder)
        else:
            freeze(ComingRelease(), Path(scratch) / version)
            shutil.rmtree(folder, ignore_errors=True)
            shutil.move(Path(scratch) / version, folder)
    print(f"{version} is frozen in {folder}")


if __name__ == "__main__":
    main()
