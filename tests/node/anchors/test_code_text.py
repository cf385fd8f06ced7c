"""Definitions, fingerprints and matching, which need no repository."""

import time
from textwrap import dedent

import msgspec
import pytest

from hivenode.crdt.anchors.anchor import Anchor
from hivenode.node.anchors.code.fingerprint import File, lines_anchor, symbol_anchor
from hivenode.node.anchors.code.matching import match_in
from hivenode.node.anchors.code.source import Span

# These tests start no command and no node, so they need not wait for the server that forks those.
pytestmark = pytest.mark.fresh_processes

# A definition is marked `«name` on its first line and `name»` on its last, or `«name»` if it has one.
SAMPLES = {
    "a.py": '''
        LIMIT: int = 3  «LIMIT»
        @register(  «Client
            name="x",
        )
        class Client:
            """A docstring.

        def not_code(): (
            """
            async def send(  «Client.send
                self,
            ) -> None:
                local = 1
        # A comment at the margin.
                def inner(): ...  Client.send»  Client»

        call(
            keyword=1,
        )
        ''',
    "a.ts": """
        export const retryDelay = (n: number) =>  «retryDelay
          n * 2;  retryDelay»
        const pattern = /['(]/;  «pattern»
        export default class Client<T> extends Base {  «Client
          #count = 0;  «Client.count»
          @logged()  «Client.send
          private async send(body: T): Promise<void> {
            if (body) { const local = `}`; }
          }  Client.send»
        }  Client»
        export type Mode =  «Mode
          | 'a'
          | 'b';  Mode»
        """,
    "a.go": """
        const (
            MaxRetries = 3  «MaxRetries»
        )
        type Server struct {  «Server
            Addr string  «Server.Addr»
        }  Server»
        func (s *Server) Start(  «Server.Start
            port int,
        ) error {
            var local = '}'
        }  Server.Start»
        """,
    "a.rs": """
        #[derive(Debug)]  «Pool
        pub struct Pool<'a> {
            size: usize,  «Pool.size»
        }  Pool»
        impl<'a> Drop for Pool<'a> {
            pub(crate) fn drop<T>(&mut self)  «Pool.drop
            where
                T: Send,
            {
            }  Pool.drop»
        }
        const MAX_SIZE: usize = 4;  «MAX_SIZE»
        """,
    "A.java": """
        public final class Cart {  «Cart
            private static final int MAX_ITEMS = 5;  «Cart.MAX_ITEMS»
            public Cart() { reset(); }
            @Override  «Cart.addItem
            public List<String> addItem(String item)
                throws Full {
                return other(item);
            }  Cart.addItem»
        }  Cart»
        """,
    "A.cs": """
        namespace Shop
        {
            public class Cart  «Cart
            {
                public int Total { get; set; }  «Cart.Total»
                [Obsolete]  «Cart.AddItem
                public async Task<int> AddItem(string item)
                {
                }  Cart.AddItem»
            }  Cart»
        }
        """,
    "a.kt": """
        data class Cart(val id: Int) {  «Cart
            suspend fun addItem(item: String) =  «Cart.addItem
                items.add(item)  Cart.addItem»
        }  Cart»
        const val MAX_ITEMS = 5  «MAX_ITEMS»
        """,
    "a.cpp": """
        #define MAX_SIZE 4  «MAX_SIZE»
        int only_declared(int a);
        typedef struct {  «point_t
            int x;
        } point_t;  point_t»
        static int  «parse_header
        parse_header(char *text)
        {
            if (text) { return 1; }
        }  parse_header»
        const char *Pool::acquire() {  «Pool.acquire
        }  Pool.acquire»
        """,
    "a.rb": """
        class Cart < Base  «Cart
          MAX_ITEMS = 5  «Cart.MAX_ITEMS»
          def self.add_item(item)  «Cart.add_item
            save
          rescue Full
            nil
          end  Cart.add_item»
        end  Cart»
        """,
    "a.sh": """
        export DEPLOY_ENV=prod  «DEPLOY_ENV»
        run_tests() {  «run_tests
          case $# in
            0) echo "}" ;;
          esac
        }  run_tests»
        """,
    "a.sql": """
        CREATE TABLE IF NOT EXISTS public.order_items (  «order_items
          id int
        );  order_items»
        create view big_orders as  «big_orders
        select 1;  big_orders»
        select 2;
        """,
    "a.toml": """
        [tool.ruff]  «tool.ruff
        line-length = 100  «tool.ruff.line-length»
        select = [  «tool.ruff.select
          "E",
        ]  tool.ruff.select»  tool.ruff»
        """,
    "a.yml": """
        server:  «server
          port: 80  «server.port»
          hosts:  «server.hosts
          - a  server.hosts»  server»
        debug: true  «debug»
        """,
    "a.json": """
        {
          "scripts": {  «scripts
            "test": "jest"  «scripts.test»
          },  scripts»
          "private": true  «private»
        }
        """,
    "Makefile": """
        PYTHON ?= python3  «PYTHON»
        lint: deps  «lint
            ruff check  lint»
        """,
}


def file_of(text, path="a.py"):
    return File(path, text.encode())


@pytest.mark.parametrize("path", SAMPLES)
def test_definitions_have_their_lines(path):
    lines, starts, expected = [], {}, {}
    for number, line in enumerate(dedent(SAMPLES[path]).splitlines()):
        while "«" in line or "»" in line:
            line, _, mark = line.rpartition("  ")
            if mark.startswith("«"):
                starts[mark.strip("«»")] = number
            if mark.endswith("»"):
                expected[mark.strip("«»")] = Span(starts[mark.strip("«»")], number + 1)
        lines.append(line)
    found = file_of("\n".join(lines), path).definitions
    assert {name: definition.span for name, definition in found.items()} == expected


RETRY = '''\
@logged
def retry(call, times=3):
    """Calls it again
    after a failure."""
    # The pause keeps the
    # server alive.
    for attempt in range(times):
        if call('now', attempt) and ready:
            return (attempt,)
    return None
'''


def status_after(before, after, name="retry", path="a.py"):
    file = file_of(before, path)
    match = match_in(file_of(after, path), symbol_anchor(file, file.definitions[name], False))
    return match.status if match else "gone"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("@logged", "import os\n\n\n@logged"),
        ("@logged", "\ufeff@logged"),
        ("\n", "  \r\n\r\n"),
        ("    ", "\t"),
        ("'now'", '"now"'),
        ("(call, times=3)", "(\n    call,\n    times = 3,\n)"),
        ("if call('now', attempt) and ready:", "if (\n call('now', attempt)\n and ready\n        ):"),
        ("and ready", "\\\n and ready"),
        ("the\n    # server", "the server"),
        ("again\n    after", "again after"),
        ("return None\n", "return None\n\n# About the next one.\ndef other(): ...\n"),
    ],
)
def test_layout_is_no_change(old, new):
    assert old in RETRY
    assert status_after(RETRY, RETRY.replace(old, new)) == "fresh"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("times=3", "times=4"),
        ("@logged", "@cached"),
        ("@logged", "@cached\n@logged"),
        ("return None\n", "return None\n\n    cleanup()\n"),
        ("    return None", "        return None"),
        ("    return None", "    # return None"),
        ("'now'", "'now '"),
        ("(attempt,)", "(attempt)"),
        ("alive", "happy"),
        ("failure", "timeout"),
    ],
)
def test_an_edit_is_a_change(old, new):
    assert old in RETRY
    assert status_after(RETRY, RETRY.replace(old, new)) == "changed"


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("assert a, 'why'", "assert a, (\n'why'\n)", "fresh"),
        ("print(f\"{d['k']}\")", "print(f'{d[\"k\"]}')", "fresh"),
        ("assert (a, 'why')", "assert a, 'why'", "changed"),
        ("return a > (b or c)", "return a > b or c", "changed"),
        ("return a == (b or c)", "return a == b or c", "changed"),
        ("return (a + b) * c", "return a + b * c", "changed"),
    ],
)
def test_only_parentheses_and_quotes_with_no_meaning_are_layout(before, after, expected):
    assert status_after(f"def retry():\n {before}", f"def retry():\n {after}") == expected


def test_a_javascript_formatter_changes_nothing():
    before = "export const retry = x => {\n    return send({a: 'b', c: x})\n}\n"
    after = 'export const retry = (x) => {\n  return send({\n    a: "b",\n    c: x,\n  });\n};\n'
    assert status_after(before, after, path="a.js") == "fresh"


def test_a_method_is_not_mistaken_for_its_twin_in_another_class():
    method = "    def run(self):\n        return 1\n"
    before = f"class A:\n{method}class B:\n{method}"
    assert status_after(before, f"class A:\n    pass\nclass B:\n{method}", "A.run") == "gone"
    assert status_after(before, f"class A:\n{method}class C:\n{method}", "B.run") == "changed"


@pytest.mark.parametrize(
    ("before", "line", "after", "expected"),
    [
        ("a()|limit(3)|b()", 2, "z()|b()|a()|limit(3)", "fresh"),
        ("a()|limit(3)|b()", 2, "a(1)|limit(3)|b(2)", "fresh"),
        ("a()|limit(3)|b()", 2, "a()|limit(4)|b()", "changed"),
        ("a()|limit(3)|b()", 2, "a()|limit(4)|b()|limit(3)", "changed"),
        ("a()|limit(3)|b()", 2, "a()|b()", "gone"),
        ("a()|limit(3)|b()|limit(3)", 2, "a()|limit(4)|b()|limit(3)", "changed"),
        ("a()|limit(3)|b()|limit(3)", 2, "a()|limit(3)|b()|limit(4)", "fresh"),
        ("a()|limit(3)|b()|limit(3)", 2, "a()|b()|limit(3)", "gone"),
        ("def f():| return 1|def g():| pass", 2, "def f():| raise E|def g():| return 1", "changed"),
        ("x = [|'a',|'b'|]", 3, "x = [|'a',|'b',|'c',|]", "fresh"),
    ],
)
def test_a_short_line_is_known_by_its_surroundings(before, line, after, expected):
    anchor = lines_anchor(file_of(before.replace("|", "\n")), Span(line - 1, line))
    match = match_in(file_of(after.replace("|", "\n")), anchor)
    assert (match.status if match else "gone") == expected


def test_the_fingerprint_is_pinned_and_small():
    """If this fails, every anchor that was ever signed would look changed. Add a scheme instead."""
    file = file_of(RETRY)
    encoded = msgspec.msgpack.encode(symbol_anchor(file, file.definitions["retry"], False))
    assert encoded.hex() == (
        "88a470617468a4612e7079a673796d626f6ca57265747279a46c696e6501a56c696e65730aa473697a65cce1a6646967"
        "657374c40c07239e718b79ae663166177fa6736b65746368c418040807f50cc4103b18ec1b621dd7219b28952ee03c45"
        "5137a661726f756e64c40c000000000000000000000000"
    )
    assert len(encoded) < 200
    assert msgspec.msgpack.decode(encoded, type=Anchor).symbol == "retry"


@pytest.mark.parametrize("path", SAMPLES)
def test_text_that_is_not_code_is_read_quickly(path):
    began = time.process_time()
    for text in (
        "",
        "\n",
        "a " * 3_000,
        "([{\"'`/*\\\n" * 200,
        "x = " + "(" * 2_000 + ")" * 2_000,
        "\x02}\x05",
    ):
        file = file_of(text, path)
        assert file.definitions is not None
        assert file.digest([file.whole])
    assert time.process_time() - began < 1
