"""The two things that propose results for a search: the index of words, and the vectors of meanings.

They cover one whole hive, and give only ids and scores. Each result is then read through the caller's scope.
"""

from hivenode.node.home.layout import Home
from hivenode.node.search.index import Index
from hivenode.node.search.semantic.embedder import Embedder
from hivenode.node.search.semantic.loader import ModelLoader
from hivenode.node.store.commits import Store


class SearchEngine:
    def __init__(self, home: Home, store: Store, loader: ModelLoader) -> None:
        self.index = Index(home.index_folder, store)
        self.embedder = Embedder(loader, store, home.path)
