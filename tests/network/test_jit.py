"""The compile cache, as batch scripts meet it."""

import os
import subprocess
import sys

import pytest
from numba.core.caching import NullCache
from numba.core.codegen import JITCPUCodegen
from numba.core.compiler import CompileResult
from numba.core.dispatcher import Dispatcher

from nvclass import jit

SCRIPT = """
from nvclass import progress
class Printer(progress.Watcher):
    def say(self, message): print(message)
progress.watcher.set(Printer())
from toy.outer import scaled
print(scaled(2), scaled(2.5))
"""
OUTER = """
from nvclass.jit import kernel
from toy.inner import factor
@kernel
def scaled(value): return factor() * value
"""
INNER = """
from nvclass.jit import kernel
from .constants import FACTOR
@kernel(inline="always")
def factor(): return FACTOR
"""


class Toy:
    """A package whose kernel takes a constant from two files away."""

    def __init__(self, folder):
        self.folder = folder
        (folder / "toy").mkdir()
        (folder / "tmp").mkdir()
        for name, text in {"__init__": "", "outer": OUTER, "inner": INNER, "constants": "FACTOR = 3"}.items():
            (folder / "toy" / f"{name}.py").write_text(text)
        self.environment = {
            **{name: value for name, value in os.environ.items() if not name.startswith(("NUMBA", "XDG"))},
            "HOME": str(folder / "home"),
            "TMPDIR": str(folder / "tmp"),
            "PYTHONDONTWRITEBYTECODE": "1",
        }

    def start(self):
        command = [sys.executable, "-c", SCRIPT]
        return subprocess.Popen(
            command, cwd=self.folder, env=self.environment, stdout=subprocess.PIPE, text=True
        )

    def run(self):
        """How often it said that it was compiling, and its answer."""
        output = self.start().communicate()[0]
        return output.count("Compiling"), output.splitlines()[-1]

    def cached(self, place):
        return sorted((self.folder / place).rglob("*.bin"))


@pytest.fixture
def toy(tmp_path):
    return Toy(tmp_path)


def test_cache_survives_a_crowd_damage_and_edits(toy):
    crowd = [toy.start() for _ in range(2)]
    assert [process.communicate()[0].splitlines()[-1] for process in crowd] == ["6 7.5"] * 2
    assert toy.run() == (0, "6 7.5")
    assert len(list((toy.folder / "toy").iterdir())) == 4

    truncated, flipped = toy.cached("home")
    truncated.write_bytes(truncated.read_bytes()[:100])
    content = bytearray(flipped.read_bytes())
    content[len(content) // 3] ^= 1
    flipped.write_bytes(content)
    assert toy.run() == (1, "6 7.5")
    assert truncated.stat().st_size > 100
    assert flipped.read_bytes() != content

    (toy.folder / "toy" / "constants.py").write_text("FACTOR = 4")
    assert toy.run() == (1, "8 10.0")
    assert len(toy.cached("home")) == 2


@pytest.mark.skipif(os.name != "posix", reason="needs user ids")
def test_unwritable_home_falls_back_to_a_private_folder_and_never_to_an_open_one(toy):
    (toy.folder / "home").write_text("A file in the way stops even root.")
    assert toy.run() == (1, "6 7.5")
    assert len(toy.cached("tmp")) == 2
    toy.cached("tmp")[0].parent.chmod(0o777)
    assert toy.run() == (1, "6 7.5")


@pytest.mark.parametrize(
    ("owner", "part"),
    [(CompileResult, "_reduce"), (CompileResult, "_rebuild"), (JITCPUCodegen, "magic_tuple")],
)
def test_code_is_compiled_afresh_if_numbas_private_parts_change(owner, part, tmp_path, monkeypatch):
    monkeypatch.setattr(jit, "cache_folder", lambda: tmp_path)
    monkeypatch.setattr(owner, part, None)
    assert [jit.kernel(doubled)(21) for _ in range(2)] == [42, 42]


def test_code_is_compiled_afresh_if_numba_calls_its_cache_otherwise(monkeypatch):
    compile_ = Dispatcher.compile

    def changed(dispatcher, signature):
        assert dispatcher._cache.load_overload(signature, dispatcher.targetctx, flags=None) is None
        dispatcher._cache.prepare()
        return compile_(dispatcher, signature)

    monkeypatch.setattr(NullCache, "load_overload", lambda *_, flags=None: None)
    monkeypatch.setattr(NullCache, "prepare", lambda _: None, raising=False)
    monkeypatch.setattr(Dispatcher, "compile", changed)
    monkeypatch.setattr(jit, "cache_folder", lambda: None)
    assert jit.kernel(doubled)(21) == 42


def doubled(value):
    return 2 * value
