"""What a cache has made on an engine, found by label, and its removal."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import docker.errors

from gdbproof.cache import folder_size
from gdbproof.engine.api import engine_errors
from gdbproof.engine.client import CACHE_LABEL, DATE_LABEL, OUR_TAG, Engine, image_use
from gdbproof.errors import NotReady


@dataclass(frozen=True)
class Volume:
    name: str
    folder: Path
    """Its mount point, on the engine's machine."""

    @property
    def purpose(self) -> str:
        return self.name.split("-", 2)[-1]


@dataclass(frozen=True)
class Edition:
    """Marks an image that ages, and through its labels all that are made on top of it."""

    series: str
    version: str

    @property
    def label(self) -> str:
        return f"gdbproof.series.{self.series}"

    def labels(self, date: str) -> dict[str, str]:
        return {self.label: self.version, DATE_LABEL: date}


@dataclass(frozen=True)
class Inventory:
    engine: Engine

    @property
    def _ours(self) -> dict[str, Any]:
        return {"label": f"{CACHE_LABEL}={self.engine.run.cache.id}"}

    def volumes(self) -> list[Volume]:
        with engine_errors(self.engine.url):
            found = self.engine.api.volumes(filters=self._ours)["Volumes"] or ()
        return [Volume(each["Name"], Path(each["Mountpoint"])) for each in found]

    def sizes(self, volumes: Sequence[Volume]) -> dict[str, int]:
        if not self.engine.is_remote and all(os.access(each.folder, os.R_OK) for each in volumes):
            return {each.name: folder_size(each.folder) for each in volumes}
        # Slower: the engine walks everybody's volumes.
        api = self.engine.api
        with engine_errors(self.engine.url):
            response = api.get(f"{api.base_url}/v{api.api_version}/system/df", params={"type": "volume"})
            response.raise_for_status()
            found = {each["Name"]: each["UsageData"]["Size"] for each in response.json().get("Volumes") or ()}
        return {each.name: max(found.get(each.name, 0), 0) for each in volumes}

    def images(self) -> dict[str, int]:
        """Their tags, each with the size that it adds to the image under it; children before parents."""
        found = self._images()
        by_id = {each["Id"].removeprefix("sha256:"): each for each in found}

        def inherited(image: dict[str, Any]) -> int:
            while image := by_id.get(image["ParentId"].removeprefix("sha256:"), {}):
                if _our_tags(image):
                    return int(image["Size"])
            return 0

        largest_first = sorted(found, key=lambda image: image["Size"], reverse=True)
        return {
            tag: max(image["Size"] - inherited(image), 0)
            for image in largest_first
            for tag in _our_tags(image)
        }

    def remove_other_editions(self, current: Edition) -> None:
        """No run will ask for those again. One that is still in use stays until the next edition."""
        found = self._images()
        outdated = (
            each for each in found if each["Labels"].get(current.label) not in (None, current.version)
        )
        for tag in (tag for each in outdated for tag in _our_tags(each)):
            with self.engine.run.cache.claim(image_use(tag)) as unused, suppress(NotReady):
                if unused:
                    self.remove_image(tag)

    def _images(self) -> list[dict[str, Any]]:
        """Those that this cache has made or pulled."""
        engine = self.engine
        with engine_errors(engine.url):
            found = engine.api.images(all=True, filters={"label": CACHE_LABEL})
        return [
            each
            for each in found
            if each["Labels"][CACHE_LABEL] == engine.run.cache.id or engine.pulled_record(each["Id"]).exists()
        ]

    def is_empty(self) -> bool:
        """Whether the engine holds nothing with a name, of ours or of anyone's."""
        api = self.engine.api
        with engine_errors(self.engine.url):
            tags = {tag for image in api.images() for tag in image["RepoTags"] or ()} - {"<none>:<none>"}
            return not (tags or api.containers(all=True) or api.volumes()["Volumes"])

    # Neither is forced: the engine refuses to remove what a container uses.

    def remove_volume(self, name: str) -> None:
        with engine_errors(self.engine.url), suppress(docker.errors.NotFound):
            self.engine.api.remove_volume(name)

    def remove_image(self, tag: str) -> None:
        with engine_errors(self.engine.url), suppress(docker.errors.NotFound):
            self.engine.api.remove_image(tag)


def _our_tags(image: dict[str, Any]) -> list[str]:
    return [tag for tag in image["RepoTags"] or () if tag.startswith(OUR_TAG)]
