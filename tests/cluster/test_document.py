import pytest

from howdah.cluster.document import MAX_BYTES, Section, read
from howdah.errors import RequestError


class Step(Section):
    mapper: str
    reducers: int = 1


class Spec(Section):
    steps: list[Step] | None = None
    named: dict[str, Step | str] | None = None


@pytest.fixture
def spec(tmp_path):
    def write_and_read(content):
        (tmp_path / "job.yml").write_bytes(content)
        return read(tmp_path / "job.yml", Spec)

    return write_and_read


def test_scalars_arrive_as_typed_and_merge_keys_work(spec):
    steps = spec(b"steps:\n- &first {mapper: 010, reducers: 2}\n- {mapper: no, <<: *first}").steps
    assert steps == [Step(mapper="010", reducers=2), Step(mapper="no", reducers=2)]


def test_the_nearest_key_is_found_inside_lists_maps_and_unions(spec):
    with pytest.raises(RequestError) as caught:
        spec(b"steps:\n- mapper: a\n  reducer: 2\nnamed:\n  x:\n    maper: a\n")
    assert "job.yml:3: steps.reducer: Unknown key. Did you mean reducers?" in caught.value.message
    assert "job.yml:6: named.x.maper: Unknown key. Did you mean mapper?" in caught.value.message


BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(30))
UNREADABLE = {
    "counting aliases": BOMB.encode(),
    "levels deep": b"[" * 50,
    "larger than the limit": b"#" * (MAX_BYTES + 1),
    ":1: Quote this value: a leading *": b"steps: &self [*self]",
    ":1: Quote this value: a leading !": b"steps: !!python/object/apply:os.getcwd []",
    ":2: This `---` starts a second document": b"steps: []\n---\nnamed: {}",
    ":2: steps is already set on line 1": b"steps: []\nsteps: []",
    ":2: This is not plain text in UTF-8": b"steps: []\n# caf\xe9\n",
    "does not allow tabs": b"named:\n\tx: y",
    ":2: This is not valid YAML": b"named:\n  x: {mapper: a\n  y: b\n  z: c",
    ":1: This is not valid YAML": b'steps: "\\UFFFFFFFF"',
    "Markdown": b"```yaml\nsteps: []\n```",
    "curly quotes": "named: {x: “y”}".encode(),
    ":2: Retype this line": "named:\n\u00a0\u00a0x: y".encode(),
    "A key must be plain text": b"named: {{ x }}",
    "Expected `key: value` pairs, but found a list": b"- a",
}


@pytest.mark.parametrize("cause", UNREADABLE)
def test_a_file_that_cannot_be_read_has_its_cause_named(spec, cause):
    with pytest.raises(RequestError) as caught:
        spec(UNREADABLE[cause])
    assert cause in caught.value.message
