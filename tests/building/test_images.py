import uuid

import pytest

from gdbproof.containers import images
from gdbproof.engine.inventory import Inventory
from gdbproof.errors import NotReady

pytestmark = pytest.mark.engine


def running(command, parent):
    dockerfile = f"FROM {parent}\nRUN {command} # {uuid.uuid4()}\n"
    return images.DerivedImage("test", images.UserImage(parent), dockerfile, network=False)


def test_an_image_is_made_while_a_container_works(workspace, base_image):
    image, used = running("true", base_image), []
    with (
        images.made_meanwhile(workspace, image, shared=image.parent, then=used.append),
        workspace.engine.container(base_image) as container,
    ):
        assert container.run(["echo", "busy"]).output == "busy\n"
    assert workspace.engine.image_id(image.tag)
    assert used == [image.tag]
    Inventory(workspace.engine).remove_image(image.tag)


def test_a_failure_in_the_background_is_reported_when_the_image_is_needed(workspace, base_image):
    image = running("false", base_image)
    with images.made_meanwhile(workspace, image, shared=image.parent):
        pass
    with pytest.raises(NotReady, match="could not make the test image"):
        images.ensure(workspace, image)
