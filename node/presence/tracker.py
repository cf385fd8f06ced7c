"""Tracks which sessions are present, on this device and on the others.

A *beat* is a device's signed list of its sessions. The tracker keeps the newest beat of each device, and
signs a new one for this device shortly after a local session calls. Links to peers pass beats on, through
`unshared` and `receive`. Sessions and beats are dropped once they are older than the setting
`presence_ttl_seconds`. Until then this device's sessions outlast a restart, and peers send their beats again.
"""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

import msgspec

from hivenode.crdt import limits
from hivenode.crdt.governance.authority import Authority
from hivenode.crdt.log.keys import Signer
from hivenode.crdt.presence.beats import Beat, PresentSession, read_beat, roster, sign_beat
from hivenode.crdt.sync.frames import SignedBeat
from hivenode.node.clock import now_ms, steady_ms
from hivenode.node.presence.saving import PresenceFile, SavedPresence
from hivenode.node.presence.sessions import LocalSession, SessionKey
from hivenode.node.schema.fields import DEFAULT_AGENT

# A session that arrives, changes or leaves is news, and is published after `_NEWS_MS`. A call that changes
# nothing is published after `_REFRESH_MS`. Neither waits longer than a tenth of the TTL.
_NEWS_MS, _REFRESH_MS = 250, 10_000
_COLLECT_SECONDS = 30
# The least time between two writes of the file.
_SAVE_GAP_SECONDS = 0.2


class _LatestBeat(NamedTuple):
    signed: SignedBeat
    beat: Beat
    # When it was signed, on this machine's steady clock.
    signed_ms: int


class PresenceTracker:
    def __init__(
        self,
        hive: bytes,
        signer: Signer,
        authority: Callable[[], Authority],
        file: PresenceFile | None = None,
    ) -> None:
        # Called when there is a new beat to send to peers.
        self.on_change: Callable[[], None] = lambda: None
        self._hive = hive
        self._authority = authority
        self._signer = signer
        # This device's sessions, with the one that called most recently last.
        self._sessions: dict[SessionKey, LocalSession] = {}
        # The newest beat of each device, by its key.
        self._beats: dict[bytes, _LatestBeat] = {}
        # The signature of each device's last dropped beat, so that a slow relay cannot bring it back.
        self._collected: dict[bytes, bytes] = {}
        # The number of this device's latest beat. Peers keep the beat with the highest number.
        self._number = 0
        # The timer is set while a new beat is due, and `_has_news` says whether that beat carries news.
        self._timer: asyncio.TimerHandle | None = None
        self._has_news = self._is_closed = False
        self._ttl_ms = 0
        self._erasures = self._collect().last_erasures
        # A session that pauses for longer than the TTL comes back with its class. This has the classes by
        # token, agent and session, with the latest last. A caller that names no session has its agent's name
        # for one, and its class is that of all the agent's sessions which have given none.
        self._classes: dict[tuple[bytes, str, str], str] = {}
        # The agents and names of the latest sessions that said that they have ended.
        self._ended: dict[tuple[str, str], None] = {}
        self._file, self._is_unsaved = file, asyncio.Event()
        if file:
            self._restore(file.read())

    def _restore(self, saved: SavedPresence) -> None:
        shift_ms = steady_ms() - saved.steady_ms - max(now_ms() - saved.wall_ms, 0)
        self._classes = {(token, agent, name): given for token, agent, name, given in saved.classes}
        for token, session in saved.sessions:
            session.called_ms += shift_ms
            self._sessions[SessionKey(token, session.name, session.agent)] = session
        self._collect()
        if saved.sessions and saved.erasures != b"".join(self._erasures):
            self._clear_texts()

    def _saved(self) -> SavedPresence:
        return SavedPresence(
            now_ms(),
            steady_ms(),
            b"".join(self._erasures),
            [(key.token, session) for key, session in self._sessions.items()],
            [(*owner, work_class) for owner, work_class in self._classes.items()],
        )

    def _clear_texts(self) -> None:
        """An erase does not say what text it removes, so any intent, branch or path might hold it."""
        for session in self._sessions.values():
            session.clear_texts()
        if self._file:
            self._file.write_now(self._saved())

    def notice_new_authority(self) -> None:
        """Apply a change of members or settings, and clear every session's texts after a new erase."""
        if (erasures := self._collect().last_erasures) != self._erasures:
            self._erasures = erasures
            self._clear_texts()
            if self._sessions:
                self.announce()

    @contextmanager
    def calling(self, key: SessionKey) -> Iterator[LocalSession]:
        """Yield the calling session for the caller to update, and then schedule a beat."""
        at_ms, session = steady_ms(), self._sessions.pop(self._known_as(key), None)
        if session and at_ms - session.called_ms >= self._ttl_ms:
            session = None
        before = session and session.activity(0)
        session = session or LocalSession(key.session)
        session.called_ms, session.agent = at_ms, key.agent or session.agent
        self._sessions[key._replace(agent=session.agent)] = session
        _keep_latest(self._sessions, limits.SESSIONS)
        self._ended.pop((session.agent or DEFAULT_AGENT, session.name), None)
        session.work_class = earlier_class = self._class_of(key.token, session)
        try:
            yield session
        finally:
            if session.work_class and session.work_class != earlier_class:
                self._keep_class(key.token, session, session.work_class)
            self._publish_soon(is_news=session.activity(0) != before)

    def _class_of(self, token: bytes, session: LocalSession) -> str | None:
        agent = session.agent or DEFAULT_AGENT
        # A session may have given its class before any of its calls named an agent.
        owners = ((agent, session.name), (DEFAULT_AGENT, session.name), (agent, agent))
        return next(filter(None, (self._classes.get((token, *each)) for each in owners)), session.work_class)

    def _keep_class(self, token: bytes, session: LocalSession, work_class: str) -> None:
        owner = token, session.agent or DEFAULT_AGENT, session.name
        self._classes.pop(owner, None)
        self._classes[owner] = work_class
        _keep_latest(self._classes, 2 * limits.SESSIONS)
        # An agent's class applies at once, also to a session that is idle at its prompt.
        for key, each in self._sessions.items():
            each.work_class = self._class_of(key.token, each)

    def local_sessions(self) -> list[LocalSession]:
        return list(self._sessions.values())

    def announce(self) -> None:
        """Schedule a beat, because a session has changed outside `calling`."""
        self._publish_soon(is_news=True)

    def has_ended(self, agent: str, session: str | None) -> bool:
        """Whether a session of this device has lately said that it is over. A silent one has not."""
        return (agent, session) in self._ended

    def _known_as(self, key: SessionKey) -> SessionKey:
        """The key under which a caller's session is kept, or `key` itself if the session is new.

        Two agents can use one session name, and then have a session each. A call that names no agent belongs
        to the session of that name that called last.
        """
        alike = (
            each
            for each in reversed(self._sessions)
            if each[:2] == key[:2] and not (each.agent and key.agent)
        )
        return key if key in self._sessions else next(alike, key)

    def leave(self, key: SessionKey) -> None:
        session = self._sessions.pop(self._known_as(key), None)
        self._ended[(session.agent if session else key.agent) or DEFAULT_AGENT, key.session] = None
        _keep_latest(self._ended, limits.SESSIONS)
        if session:
            self.announce()

    def roster(self, key: SessionKey | None = None) -> tuple[list[PresentSession], PresentSession | None]:
        """Everyone who is present and, among them, the session with this key."""
        self._collect()
        at_ms, own = steady_ms(), self._signer.key
        activities = {each: session.activity(at_ms) for each, session in self._sessions.items()}
        beats = [(device, latest.beat, at_ms - latest.signed_ms) for device, latest in self._beats.items()]
        beats = [beat for beat in beats if beat[0] != own] + [(own, Beat(0, tuple(activities.values())), 0)]
        sessions, mine = roster(beats, self._ttl_ms), key and activities.get(self._known_as(key))
        return sessions, next((present for present in sessions if present.activity is mine), None)

    def _publish_soon(self, *, is_news: bool) -> None:
        if is_news:
            self._is_unsaved.set()
        if self._is_closed or (self._timer and (self._has_news or not is_news)):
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
        self._is_unsaved.set()
        self._timer, self._has_news = None, False
        self._collect()
        at_ms, self._number = steady_ms(), max(now_ms(), self._number + 1)
        activities = [session.activity(at_ms) for session in self._sessions.values()]
        signed = sign_beat(self._signer, self._hive, self._number, activities)
        self._beats[signed.device] = _LatestBeat(signed, Beat(self._number), at_ms)
        self.on_change()

    def close(self) -> None:
        """Sign no more beats, since the hive's store is about to close."""
        if self._timer:
            self._timer.cancel()
        self._is_closed = True

    def receive(self, beats: list[SignedBeat]) -> None:
        authority, at_ms, has_changed = self._collect(), steady_ms(), False
        for signed in beats:
            device, latest = signed.device, self._beats.get(signed.device)
            known = (self._collected.get(device), latest and latest.signed.signature)
            if not authority.is_member(device) or signed.signature in known or signed.held_ms >= self._ttl_ms:
                continue
            beat = read_beat(signed, self._hive)
            if latest and beat.number <= latest.beat.number:
                continue
            if device == self._signer.key:
                # This device's own beat has come back, from before a restart or from a copy of this home. The
                # next beat must outnumber it. Unless it is the first, it waits, so that two copies do not
                # race.
                self._number = max(self._number, min(beat.number, limits.LATEST_TIME_MS))
                self._publish_soon(is_news=latest is None)
            else:
                self._beats[device], has_changed = _LatestBeat(signed, beat, at_ms - signed.held_ms), True
        if has_changed:
            self.on_change()

    def unshared(self, shared: dict[bytes, bytes]) -> list[SignedBeat]:
        """The beats that a peer lacks, with their ages.

        `shared` has the signature that it holds, by device.
        """
        at_ms = steady_ms()
        return [
            msgspec.structs.replace(latest.signed, held_ms=at_ms - latest.signed_ms)
            for device, latest in self._beats.items()
            if shared.get(device) != latest.signed.signature and at_ms - latest.signed_ms < self._ttl_ms
        ]

    def _collect(self) -> Authority:
        """Drop expired sessions and beats, and the beats of former members. Returns the current authority."""
        authority = self._authority()
        # Settings are kept in thousandths, so this one is already in milliseconds.
        self._ttl_ms = authority.settings.presence_ttl_seconds
        oldest_ms = steady_ms() - self._ttl_ms
        self._sessions = {key: each for key, each in self._sessions.items() if each.called_ms > oldest_ms}
        for device, latest in list(self._beats.items()):
            if latest.signed_ms <= oldest_ms or not authority.is_member(device):
                self._collected[device] = self._beats.pop(device).signed.signature
        return authority

    async def run(self) -> None:
        """Drop what has expired now and then, and keep the file up to date."""
        if self._sessions:
            self.announce()
        try:
            while True:
                with suppress(TimeoutError):
                    async with asyncio.timeout(_COLLECT_SECONDS):
                        await self._is_unsaved.wait()
                count = len(self._sessions)
                self._collect()
                has_changed = self._is_unsaved.is_set() or len(self._sessions) < count
                if self._file and (has_changed or self._file.is_behind):
                    self._is_unsaved.clear()
                    await self._file.write(self._saved())
                await asyncio.sleep(_SAVE_GAP_SECONDS)
        finally:
            if self._file:
                self._file.write_now(self._saved())


def _keep_latest(by_age: dict[Any, Any], most: int) -> None:
    if len(by_age) > most:
        del by_age[next(iter(by_age))]
