"""What all scenes share: aiming a kill, and the checks that follow every one."""

import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor, wait
from http.client import HTTPException

from tests.faults.checkups import require_sound
from tests.faults.leftovers import scratch_files
from tests.harness import eventually

# What a caller meets when the node dies under its request.
CUT_OFF = (ConnectionError, HTTPException)


class Scene:
    # The homes go back to their saved copies after this many kills.
    kills_per_life = 10

    def __init__(self, desk, new_device, chance):
        self.desk, self.new_device, self.chance = desk, new_device, chance
        self.devices, self.victim = [desk], desk
        self.folder = desk.path.parent
        self.number = 0
        self._saved = False
        self._is_struck = False
        self._work_seconds = None

    def set_up(self):
        """Make the homes from which each life starts."""

    def begin_life(self):
        """Drop what was known of the homes, which have gone back to their copies."""

    def prepare(self):
        """Get ready for one kill, and choose its victim."""

    def work(self):
        """Do the operation, and return whether it finished. It may also raise one of `CUT_OFF`."""
        raise NotImplementedError

    def wait_for(self, is_done):
        """For work that the node does by itself. Returns whether it was done before the kill."""
        while not self._is_struck:
            if is_done():
                return True
            time.sleep(0.01)
        return False

    def has_landed_inside(self, was_cut_off):
        """Whether the operation had begun and not finished. A scene that only polls asks the files."""
        return was_cut_off

    def check_files(self):
        """Check what the kill left, before any node can mend it."""

    def restart(self):
        self.victim.start()

    def check(self):
        """Check the promises of this operation, once the victim runs again."""
        raise NotImplementedError

    def kill_once(self):
        """Kill a process and check the outcome. Returns whether the kill landed inside the operation."""
        if self._work_seconds is None:
            self._rehearse()
        if self.number % self.kills_per_life == 0:
            self._restore_homes()
        self.number, self._is_struck = self.number + 1, False
        self.prepare()
        with ThreadPoolExecutor(1) as pool:
            working = pool.submit(self._timed_work)
            wait([working], self.chance.uniform(0, self._work_seconds))
            self.victim.kill()
            self._is_struck = True
        seconds = working.result()
        # An estimate that is too short never lets the operation finish, so each kill inside lengthens it.
        self._work_seconds = seconds or 1.05 * self._work_seconds
        is_inside = self.has_landed_inside(seconds is None)
        left = scratch_files(self.victim.path)
        self.check_files()
        self.restart()
        self.check()
        for device in self.devices:
            require_sound(device)
        eventually(lambda: not left & scratch_files(self.victim.path), 10)
        return is_inside

    def _rehearse(self):
        """Time the operation once, with no kill."""
        self.set_up()
        self._restore_homes()
        self.prepare()
        self._work_seconds = self._timed_work()
        assert self._work_seconds, "the operation does not finish even without a kill"

    def _timed_work(self):
        began = time.monotonic()
        try:
            return time.monotonic() - began if self.work() else None
        except CUT_OFF:
            return None

    def _restore_homes(self):
        for device in self.devices:
            copy = self.folder / "saved" / device.name
            if not self._saved:
                device.stop()
                shutil.copytree(device.path, copy)
            elif device.home.is_running():
                device.kill()
            # A child of the killed node may still be writing there for an instant.
            shutil.rmtree(device.path.rename(self.folder / os.urandom(4).hex()), ignore_errors=True)
            shutil.copytree(copy, device.path)
        self._saved = True
        self.begin_life()
        for device in self.devices:
            device.start()


def stored_texts(device, **fields):
    """The text of each live memory that a search lists, as many times as it is listed."""
    found = device.post("search", limit=1_000, **fields)
    assert not found["omitted"]
    return sorted(each["text"] for each in found["results"])
