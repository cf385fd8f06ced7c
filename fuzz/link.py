"""A connection between two homes: the greeting, then two sessions and the bytes in flight between them."""

from hivenode.crdt.log.entry import parse

_FRAMES_IN_A_BURST = 1_000
_FLIGHTS = 50


def dial(dialler, listener, random):
    """Greet, and return the link if each side ends up counting the other as a member."""
    hive = dialler.hive.id
    if listener in dialler.cannot_reach or not dialler.authority.is_member(listener.key):
        return None
    challenge = listener.release.greeting.challenge(random(16))
    hello = dialler.release.greeting.answer(
        _carried(challenge, listener, dialler), dialler.author.signer, hive, listener.key, random(16)
    )
    _check_hello(_carried(hello, dialler, listener), challenge, listener)
    if not listener.authority.is_member(hello.device):
        _present(dialler, listener)
    return Link(dialler, listener) if listener.authority.is_member(hello.device) else None


def _check_hello(hello, challenge, listener):
    """A device that is in several hives has one port, and must tell from the hello which hive is meant."""
    greeting = listener.release.greeting
    if listener.is_outdated:
        greeting.check_hello(hello, challenge, listener.hive.id, listener.key)
    else:
        hives = sorted(home.hive.id for home in (listener, *listener.siblings))
        assert greeting.hive_of(hello, challenge, hives, listener.key) == listener.hive.id


def _present(dialler, listener):
    presentation = listener.release.greeting.Presentation(dialler.key)
    for frame in dialler.release.greeting.credentials(dialler.read(), dialler.key):
        presentation.add(listener.read(), _carried(frame, dialler, listener))
    try:
        with listener.write() as replica:
            presentation.ingest(replica)
    except listener.release.greeting.NotConvinced:
        return


def _carried(frame, sender, receiver):
    return receiver.release.frames.decode_frame(sender.release.frames.encode_frame(frame))


class End:
    """One home's side of a link."""

    def __init__(self, link, home):
        self.link = link
        self.home = home
        self.peer = None
        self.session = home.release.Session()
        # Encoded frames that this end has sent and the peer has not yet received.
        self.in_flight = []
        self.sent = []
        self.orphans = 0
        home.ends.append(self)

    def send(self):
        """Poll the session until it has nothing to say."""
        frames = self.home.release.frames
        for _ in range(_FRAMES_IN_A_BURST):
            frame = self.session.poll(self.home.read()) if self.link.is_open else None
            if frame is None:
                return
            if self.home.withholds_bodies and isinstance(frame, frames.Entries):
                frame = frames.Entries(
                    [e.encode() if e.is_act else e.envelope for e in map(parse, frame.entries)]
                )
                self.link.is_damaged = True
            self.sent.append(frame)
            self.in_flight.append(frames.encode_frame(frame))
        raise AssertionError(f"{self.home} never stops sending")

    def deliver(self, index=0):
        self.peer.receive(self.in_flight.pop(index))

    def deliver_all(self):
        while self.can_deliver():
            self.deliver()

    def can_deliver(self):
        return bool(self.in_flight) and self.peer.home not in self.home.cannot_reach

    def receive(self, data):
        release = self.home.release
        frame = release.frames.decode_frame(data)
        if frame is None:
            return
        news = [release.entry.verify(entry) for entry in self.session.receive(self.home.read(), frame)]
        orphans = self.home.ingest(news) if news else 0
        self.orphans += orphans
        self.session.finish_frame(self.home.read(), orphans)


class Link:
    def __init__(self, dialler, listener):
        self.is_open = True
        # Whether a frame was ever lost, repeated, overtaken or stripped, which an honest link rules out.
        self.is_damaged = False
        self.ends = near, far = End(self, dialler), End(self, listener)
        near.peer, far.peer = far, near

    @property
    def homes(self):
        return [end.home for end in self.ends]

    def close(self):
        if self.is_open:
            self.is_open = False
            for end in self.ends:
                end.home.ends.remove(end)
                end.in_flight.clear()

    def fly(self):
        """One flight: both ends say all they can, then both hear it. Returns whether anything moved."""
        for end in self.ends:
            end.send()
        has_moved = any(end.can_deliver() for end in self.ends)
        for end in self.ends:
            end.deliver_all()
        return has_moved


def settle(*links):
    """Run the links until all are quiet, and return the number of flights that took."""
    for flights in range(_FLIGHTS):
        if not sum(link.fly() for link in links):
            return flights
    raise AssertionError("the links never go quiet")
