"""Gives the tests one stack of the Pulumi project in the folder above, and resets its data before each test."""

import json
import os
import secrets
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pytest

PROJECT = Path(__file__).parent.parent


def pulumi(*args: str, env: dict[str, str] | None = None) -> str:
    """Runs the CLI and returns its output. After Ctrl-C it waits, so that Pulumi can record what it has created."""
    command = ["pulumi", "--non-interactive", *args]
    with subprocess.Popen(command, cwd=PROJECT, env=env, stdout=subprocess.PIPE, text=True) as process:
        try:
            output, _ = process.communicate()
        except KeyboardInterrupt:
            process.communicate()
            raise
    if process.returncode != 0:
        raise RuntimeError(f"pulumi {args[0]} failed:\n{output}")
    return output


def destroy(env: dict[str, str]) -> None:
    """Destroys and removes the stack. Ctrl-C cancels a destroy too, so that one is run again."""
    command = ["destroy", "--yes", "--skip-preview", "--remove"]
    try:
        pulumi(*command, env=env)
    except KeyboardInterrupt:
        pulumi("cancel", "--yes", env=env)  # removes the stack's lock
        pulumi(*command, env=env)


@pytest.fixture(scope="session")
def outputs() -> Iterator[dict[str, str]]:
    """The outputs of a new stack. Its state is in a temporary folder, so it needs no login and meets no other stack."""
    state = Path(tempfile.mkdtemp(prefix="test-stack-"))
    name = f"test-{secrets.token_hex(4)}"
    env = {
        **os.environ,
        "PULUMI_BACKEND_URL": f"file://{state.as_posix()}",
        "PULUMI_CONFIG_PASSPHRASE": "test",
        "PULUMI_STACK": name,
    }

    pulumi("stack", "init", name, "--no-select", env=env)
    try:
        pulumi("up", "--yes", "--skip-preview", env=env)
        yield json.loads(pulumi("stack", "output", "--json", env=env))
    finally:
        destroy(env)
        shutil.rmtree(state)


@pytest.fixture(scope="session")
def reset_command(outputs: dict[str, str]) -> list[str]:
    """The arguments that put the seed data back. The releases of Pulumi that have --stateless need it."""
    command = ["do", "minikube:index:Restore", "create", "--yes"]
    if "--stateless" in pulumi("do", "--help"):
        command.append("--stateless")
    return [*command, "--cluster-id", outputs["clusterId"], "--path", outputs["seed"]]


@pytest.fixture(autouse=True)
def reset(reset_command: list[str]) -> None:
    pulumi(*reset_command)
