"""The keys of scenario.toml. docs/scenarios.md describes them."""

from typing import Annotated

from msgspec import Meta, Struct, field

MANIFEST = "scenario.toml"
PORT = "{port}"

Text = Annotated[str, Meta(pattern=r"\A[^\x00]*\Z")]
Command = Annotated[tuple[Text, ...], Meta(min_length=1)]
VariableName = Annotated[str, Meta(pattern=r"\A[A-Za-z_][A-Za-z0-9_]*\Z")]
FileName = Annotated[str, Meta(pattern=r"\A[^./\x00][^/\x00]*\Z", max_length=100)]


class Remote(Struct, frozen=True, forbid_unknown_fields=True):
    target: Text = ""
    """What `target remote` is given. With none, the program runs under the GDB's own gdbserver."""
    server: tuple[Text, ...] = ()
    """The command that starts the target, unless that is there all the time."""
    ready: Text = ""
    """What the server prints when GDB may connect."""
    interrupt_on: Text = ""
    """What it prints when it is time for Ctrl-C."""
    ends_with: Text = ""
    """What it must have printed in the end."""

    def __post_init__(self) -> None:
        if (self.server or self.ready) and not self.target:
            raise ValueError("`server` and `ready` go with a `target`")
        if self.target and not self.server and (self.ready or self.interrupt_on or self.ends_with):
            raise ValueError("`ready`, `interrupt_on` and `ends_with` watch a `server`, and there is none")
        if PORT in self.target and PORT not in self.ready:
            raise ValueError(f"the {PORT} in `target` needs one in `ready`")


class Manifest(Struct, frozen=True, forbid_unknown_fields=True):
    program: Text | None = None
    script: Text | None = None
    golden: Text | None = None
    flags: tuple[Text, ...] = ()
    """For the compiler, after -g -O0."""
    build: dict[FileName, Command] = field(default_factory=dict)
    """Further files to compile, such as a library, each with its command."""
    arguments: tuple[Text, ...] = ()
    env: dict[VariableName, Text] = field(default_factory=dict)
    needs: tuple[Text, ...] = ()
    """Programs and absolute paths; a testbed that lacks one skips the scenario."""
    remote: Remote | None = None
    rehearse: bool = True
    """Ignored. Manifests of gdbproof 0.1 may have it."""
    unconfirmed: bool = False
    """The golden of a HIP program has not come from hardware."""
