"""`python -m tests.faults.soak`, which `make soak` runs. It needs Linux."""

import argparse
import signal
import sys
import time
from contextlib import contextmanager

from tests.faults.checkups import require_agreement, require_sound
from tests.faults.soak.gauges import Sample, allowed_growth, excesses, floors, sample
from tests.faults.soak.traffic import Traffic
from tests.harness import throwaway_devices
from tests.node.hives.people import sync

_SAMPLES = 120


def soak(traffic, seconds, sessions_per_second):
    """Returns the samples of each node that stays up."""
    samples, pids = {device: [] for device in traffic.staying}, [device.pid for device in traffic.staying]
    began = next_session = time.monotonic()
    for number in range(1, _SAMPLES + 1):
        if time.monotonic() > (due := began + seconds * number / _SAMPLES):
            continue
        while time.monotonic() < due:
            time.sleep(max(next_session - time.monotonic(), 0))
            # A machine that falls behind does not make up for it with a burst.
            next_session = time.monotonic() + 1 / sessions_per_second
            traffic.next_session()
        for device, taken in samples.items():
            taken.append(sample(device))
            if number % 10 == 0:
                print(f"{traffic.sessions:6} sessions, {device.name:6} {taken[-1]}", flush=True)
    assert pids == [device.pid for device in traffic.staying], "a node has restarted"
    return samples


@contextmanager
def errors_shown(devices):
    """Prints each node's first error if the block fails, since the homes are about to be deleted."""
    try:
        yield
    except Exception:
        for device in devices:
            print(f"\nThe first error in the log of {device.name}: {first_error(device) or 'none'}")
        raise


def first_error(device):
    log = "".join(file.read_text() for file in sorted(device.path.glob("node.log*"), reverse=True))
    return log[log.index(" ERROR ") :][:5_000] if " ERROR " in log else None


def require_healthy(devices):
    sync(*(device.start() for device in devices))
    require_agreement(*devices)
    for device in devices:
        require_sound(device)
        assert not first_error(device)


def report(device, samples):
    before, after = floors(samples)
    allowed = allowed_growth(before, after)
    print(f"\n{device.name:18}{'after warm-up':>15}{'at the end':>12}{'may grow by':>13}")
    for name, first, last in zip(Sample._fields, before, after, strict=True):
        print(f"{name:18}{first:15,}{last:12,}" + (f"{allowed[name]:13,}" if name in allowed else ""))


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--rate", type=float, default=1, help="the most sessions in a second")
    parser.add_argument("--model", default="off", help="a value for HIVENODE_MODEL")
    options = parser.parse_args()
    # The nodes are stopped on the way out.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("The soak was ended early."))
    with throwaway_devices(options.model) as make:
        traffic = Traffic(make("desk", founds=True), make("laptop"), make("visitor"))
        devices = [*traffic.staying, traffic.visitor]
        with errors_shown(devices):
            samples = soak(traffic, 60 * options.minutes, options.rate)
            for device, taken in samples.items():
                report(device, taken)
                state = device.status()["semantic"]["state"]
                assert (state == "off") == (options.model == "off"), device.status()["semantic"]
            require_healthy(devices)
    if grown := [f"{name} of {device.name}" for device, taken in samples.items() for name in excesses(taken)]:
        sys.exit(f"\nThese grew by more than the stored data explains: {', '.join(grown)}.")
    print(f"\nFlat, over {traffic.sessions:,} sessions.")


if __name__ == "__main__":
    main()
