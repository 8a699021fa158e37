import dataclasses

import pytest

from nvclass.io.column_options import ColumnOptions
from nvclass.io.dataset import load_patterns
from nvclass.io.options import ReadOptions
from nvclass.io.vectors import load_vectors

READ_FIELDS = {field.name for field in dataclasses.fields(ReadOptions)}


@pytest.fixture
def write(tmp_path):
    """Save bytes, or text in which ` / ` separates lines."""

    def save(content, name="table.csv"):
        if isinstance(content, str):
            content = content.replace(" / ", "\n").encode()
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return save


@pytest.fixture
def load(write):
    def call(content, kind="class", **options):
        read = ReadOptions(**{name: options.pop(name) for name in READ_FIELDS & options.keys()})
        path = write(content) if isinstance(content, str | bytes) else content
        return load_patterns(path, read, ColumnOptions(**options), kind)

    return call


@pytest.fixture
def ask(load, write):
    """Read vectors for a model trained on another table."""

    def call(training, vectors, id_column=None, **read):
        layout = (load(training) if isinstance(training, str) else training).layout
        return load_vectors(write(vectors, "new.csv"), ReadOptions(**read), layout, id_column)

    return call
