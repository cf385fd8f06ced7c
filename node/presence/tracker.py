"""The newest beat of each device, and the publishing of this one's."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import msgspec

from hivenode.crdt import limits
from hivenode.crdt.governance.authority import Authority
from hivenode.crdt.log.keys import Signer
from hivenode.crdt.presence.beats import Beat, PresentSession, read_beat, roster, sign_beat
from hivenode.crdt.sync.frames import SignedBeat
from hivenode.node.clock import now_ms, steady_ms
from hivenode.node.presence.sessions import LocalSession, SessionKey

# News is published after this long. Mere activity waits a tenth of the TTL, but no longer than the second.
_NEWS_MS, _REFRESH_MS = 250, 10_000
_COLLECT_SECONDS = 30


class _Held(NamedTuple):
    signed: SignedBeat
    beat: Beat
    # When it was signed, on this machine's steady clock.
    signed_ms: int


class PresenceTracker:
    def __init__(self, hive: bytes, signer: Signer, authority: Callable[[], Authority]) -> None:
        self.on_change: Callable[[], None] = lambda: None
        self._hive = hive
        self._authority = authority
        self._signer = signer
        self._sessions: dict[SessionKey, LocalSession] = {}
        self._held: dict[bytes, _Held] = {}
        # The signature of each device's collected beat, which a slow relay must not bring back.
        self._collected: dict[bytes, bytes] = {}
        self._number = 0
        self._timer: asyncio.TimerHandle | None = None
        self._has_news = False
        self._ttl_ms = 0
        self._erasures = self._collect().last_erasures

    def notice_new_authority(self) -> None:
        if (erasures := self._collect().last_erasures) != self._erasures:
            # An erase does not say what it removes, so any intent might hold it.
            self._erasures = erasures
            for session in self._sessions.values():
                session.intent = None
                self._publish_soon(is_news=True)

    @contextmanager
    def calling(self, key: SessionKey) -> Iterator[LocalSession]:
        """Count a call as the session's beat, along with whatever the caller changes."""
        at_ms, session = steady_ms(), self._sessions.pop(self._known_as(key), None)
        if session and at_ms - session.called_ms >= self._ttl_ms:
            session = None
        before = session and session.activity(0)
        session = session or LocalSession(key.session)
        session.called_ms, session.agent = at_ms, key.agent or session.agent
        self._sessions[key._replace(agent=session.agent)] = session
        if len(self._sessions) > limits.SESSIONS:
            del self._sessions[next(iter(self._sessions))]
        try:
            yield session
        finally:
            self._publish_soon(is_news=session.activity(0) != before)

    def _known_as(self, key: SessionKey) -> SessionKey:
        """Two agents can use one session name. A call that names no agent is the latest one's."""
        alike = (
            each
            for each in reversed(self._sessions)
            if each[:2] == key[:2] and not (each.agent and key.agent)
        )
        return key if key in self._sessions else next(alike, key)

    def leave(self, key: SessionKey) -> None:
        if self._sessions.pop(self._known_as(key), None):
            self._publish_soon(is_news=True)

    def roster(self, key: SessionKey | None = None) -> tuple[list[PresentSession], PresentSession | None]:
        """Everyone who is present and, among them, the session with this key."""
        self._collect()
        at_ms, own = steady_ms(), self._signer.key
        activities = {each: session.activity(at_ms) for each, session in self._sessions.items()}
        beats = [(device, held.beat, at_ms - held.signed_ms) for device, held in self._held.items()]
        beats = [beat for beat in beats if beat[0] != own] + [(own, Beat(0, tuple(activities.values())), 0)]
        sessions, mine = roster(beats, self._ttl_ms), key and activities.get(self._known_as(key))
        return sessions, next((present for present in sessions if present.activity is mine), None)

    def _publish_soon(self, *, is_news: bool) -> None:
        if self._timer and (self._has_news or not is_news):
            return
        if self._timer:
            self._timer.cancel()
        self._has_news = is_news
        delay_ms = min(self._ttl_ms // 10, _NEWS_MS if is_news else _REFRESH_MS)
        self._timer = asyncio.get_running_loop().call_later(delay_ms / 1_000, self.publish)

    def publish(self, *, only_news: bool = False) -> None:
        """Sign a new beat now, if one is due."""
        if self._timer is None or (only_news and not self._has_news):
            return
        self._timer.cancel()
        self._timer, self._has_news = None, False
        self._collect()
        at_ms, self._number = steady_ms(), max(now_ms(), self._number + 1)
        activities = [session.activity(at_ms) for session in self._sessions.values()]
        signed = sign_beat(self._signer, self._hive, self._number, activities)
        self._held[signed.device] = _Held(signed, Beat(self._number), at_ms)
        self.on_change()

    def receive(self, beats: list[SignedBeat]) -> None:
        authority, at_ms, has_changed = self._collect(), steady_ms(), False
        for signed in beats:
            device, held = signed.device, self._held.get(signed.device)
            known = (self._collected.get(device), held and held.signed.signature)
            if not authority.is_member(device) or signed.signature in known or signed.held_ms >= self._ttl_ms:
                continue
            beat = read_beat(signed, self._hive)
            if held and beat.number <= held.beat.number:
                continue
            if device == self._signer.key:
                # It is from before a restart, or from a copy of this home: the pause keeps two from racing.
                self._number = max(self._number, min(beat.number, limits.LATEST_TIME_MS))
                self._publish_soon(is_news=held is None)
            else:
                self._held[device], has_changed = _Held(signed, beat, at_ms - signed.held_ms), True
        if has_changed:
            self.on_change()

    def unshared(self, shared: dict[bytes, bytes]) -> list[SignedBeat]:
        """The beats whose signatures are not among these, by device, with their ages as of now."""
        at_ms = steady_ms()
        return [
            msgspec.structs.replace(held.signed, held_ms=at_ms - held.signed_ms)
            for device, held in self._held.items()
            if shared.get(device) != held.signed.signature and at_ms - held.signed_ms < self._ttl_ms
        ]

    def _collect(self) -> Authority:
        authority = self._authority()
        self._ttl_ms = authority.settings.presence_ttl_seconds
        oldest_ms = steady_ms() - self._ttl_ms
        self._sessions = {key: each for key, each in self._sessions.items() if each.called_ms > oldest_ms}
        for device, held in list(self._held.items()):
            if held.signed_ms <= oldest_ms or not authority.is_member(device):
                self._collected[device] = self._held.pop(device).signed.signature
        return authority

    async def run(self) -> None:
        while True:
            await asyncio.sleep(_COLLECT_SECONDS)
            self._collect()
