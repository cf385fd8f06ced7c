"""The node's figures, in Prometheus's text format. They hold no memory's text."""

from collections.abc import Iterator
from functools import cache

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, InfoMetricFamily, Metric
from prometheus_client.registry import Collector

from hivenode.crdt.release import VERSION
from hivenode.node.hive import Hive
from hivenode.node.peers.frame_socket import TRAFFIC
from hivenode.node.store.tables import DATA_FILE

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"

_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.5, 2.5, 10)


class Metrics(Collector):
    def __init__(self, hive: Hive) -> None:
        self._hive = hive
        self._registry = registry = CollectorRegistry()
        seconds = Histogram(
            "hivenode_request_seconds",
            "Time to answer an operation.",
            ["operation"],
            buckets=_BUCKETS,
            registry=registry,
        )
        self.refusals = Counter(
            "hivenode_refusals", "Requests refused, by error code.", ["code"], registry=registry
        )
        self.seconds_of = cache(seconds.labels)
        ProcessCollector(registry=registry)
        registry.register(self)

    def render(self) -> bytes:
        return generate_latest(self._registry)

    def collect(self) -> Iterator[Metric]:
        hive, labels = self._hive, ["device", "name"]
        connected = GaugeMetricFamily(
            "hivenode_peer_connected", "Whether a link to the peer is open.", labels=labels
        )
        behind = GaugeMetricFamily(
            "hivenode_peer_behind_entries", "Entries that it has not confirmed.", labels=labels
        )
        synced = GaugeMetricFamily(
            "hivenode_peer_last_sync_timestamp_seconds", "When it last synced.", labels=labels
        )
        with hive.store.read() as replica:
            totals, authority = replica.views.totals(), replica.authority
            figures = {
                "entries": ("Entries in the set.", len(replica.entries)),
                "memories": ("Memories that are not hidden.", totals.visible),
                "unindexed_changes": (
                    "Changes not yet searchable.",
                    totals.last_change - hive.search.index.position,
                ),
                "unconfirmed_devices": (
                    "Devices yet to confirm an erase.",
                    len(hive.purger.unconfirmed(replica)),
                ),
                "store_bytes": ("The store's size.", (hive.home.store_folder / DATA_FILE).stat().st_size),
            }
            for key, device in authority.devices.items():
                if key != hive.author.key and authority.is_member(key):
                    progress, values = hive.mesh.progress.of[key], [key.hex()[:12], device.name]
                    connected.add_metric(values, hive.mesh.is_linked(key))
                    if progress.synced_ms:
                        behind.add_metric(values, progress.behind(replica.entries))
                        synced.add_metric(values, progress.synced_ms / 1000)
        yield InfoMetricFamily("hivenode_build", "The running release.", {"version": VERSION})
        yield from (GaugeMetricFamily(f"hivenode_{name}", *figure) for name, figure in figures.items())
        traffic = CounterMetricFamily("hivenode_peer_bytes", "Bytes of peer frames.", labels=["direction"])
        for direction, size in TRAFFIC.items():
            traffic.add_metric([direction], size)
        yield from (connected, behind, synced, traffic)
