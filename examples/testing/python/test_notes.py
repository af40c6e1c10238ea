import pytest
from client import local_client


# Each test sees only the seed and its own note, whatever ran before it.
@pytest.mark.parametrize("note", ["first", "second"])
def test_adds_a_note(outputs: dict[str, str], note: str) -> None:
    client = local_client(outputs["caFile"])
    with client.open(outputs["url"], data=note.encode()) as response:
        assert response.read().decode() == f"seed\n{note}\n"
