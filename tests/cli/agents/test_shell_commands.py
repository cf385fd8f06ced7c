import pytest

from hivenode.cli.agents.shell_commands import ShellCommand


@pytest.mark.parametrize(
    ("command", "written", "only_reads"),
    [
        ("ls -la | grep '>' 2>&1; git diff 2>/dev/null", [], True),
        ("sed -n '1,20p' src/a.py # just > looking", [], True),
        ("sed -i.bak 's/a > b/c/' src/*.py", ["src/a.py"], False),
        (
            "cd src && cat > 'new file.py' <<'EOF'\nrm b.py\nit's > here\nEOF\ntouch c.py",
            ["src/new file.py", "src/c.py"],
            False,
        ),
        ("bash -lc 'cp src/a.py b.py && git mv x y'", ["b.py", "x", "y"], False),
        ("LANG=C sudo tee -a notes.md < /dev/null", ["notes.md"], False),
        ("rm -rf src $TARGET", [], False),
        ('cd "$(mktemp -d)" && echo x > a.py', [], False),
        ("cd ~/notes && touch a.md; cd; touch b.md; cd -; touch c.md", [], False),
        ("pushd $BUILD; touch a.o; popd", [], False),
        ("(cd src && touch b.py); sh -c 'cd src'; touch c.py", ["src/b.py", "c.py"], False),
        ("ruff format .", [], False),
        ("echo `./generate`", [], False),
        ("echo 'never closed", [], False),
        (f"perl -pi -e '{'x' * 500}' src/a.py", ["src/a.py"], False),
    ],
)
def test_what_a_command_changes(tmp_path, command, written, only_reads):
    (tmp_path / "src").mkdir()
    (tmp_path / "src/a.py").touch()
    read = ShellCommand(command, tmp_path)
    assert ([str(path.relative_to(tmp_path)) for path in read.written], read.only_reads) == (
        written,
        only_reads,
    )
