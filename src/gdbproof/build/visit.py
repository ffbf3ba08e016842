"""A person's visit to the tree that a recipe's last build left."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from gdbproof import progress
from gdbproof.build import history
from gdbproof.build.tree import BUILD, open_tree
from gdbproof.errors import BadInput
from gdbproof.recipe import load_recipe
from gdbproof.workspace import Workspace

if TYPE_CHECKING:
    from gdbproof.engine import Container

# What is changed by hand must not reach an artifact, so the tree gets its state back only if nothing was.
_SET_STATE_ASIDE = "mv /work/state.json /gdbproof/; touch /gdbproof/arrived"
_RESTORE_STATE = """
[ -z "$(find /work/*/ -cnewer /gdbproof/arrived -print -quit)" ] || exit 1
mv /gdbproof/state.json /work/
exit 0
"""


@contextmanager
def visit_tree(workspace: Workspace, recipe: str) -> Iterator["Container"]:
    name = load_recipe(recipe).name
    missing = BadInput(f"there is no build tree of {name}", hint=f"run `gdbproof build {recipe} --keep`")
    last = history.last_build(workspace.cache, name)
    if not (last and workspace.engine.image_id(last.image)):
        raise missing
    with open_tree(workspace, last.tree, last.image) as container:
        if not container.run(["test", "-d", BUILD]).ok:
            raise missing
        container.run(["sh", "-c", _SET_STATE_ASIDE])
        yield container
        if not container.run(["sh", "-c", _RESTORE_STATE]).ok:
            progress.say(
                "the tree was changed by hand, so the next build starts afresh; --patch keeps a change"
            )
