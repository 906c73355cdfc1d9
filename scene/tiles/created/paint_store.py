"""Keep the user's paintwork with the ground, while tiles change places or are made anew.

A tile that is about to go has its changes put away as swatches, at its own resolution and in its
own coordinates, which a resample leaves as they are. A tile that has been laid out gets all the
swatches that lie under it, oldest first. So paint is never coarsened for good.
"""

import json
from collections.abc import Iterable
from functools import cache, partial
from typing import Any

import numpy as np
from bpy.types import Object
from numpy.typing import NDArray

from ....core.arrays import Floats
from ....core.field.swatches import Swatch
from ....core.geometry.rect import Rect
from ...data import meshes
from ...data.ground import StoredGround
from ...data.swatches import store_swatches, stored_swatches
from .. import paintwork
from ..paintwork import Channel, Paintwork
from . import layout

#: On a mesh: the `checksums` of its paintwork when that last agreed with the store.
_AGREED = "earthworks_paintwork"
#: On the ground: the names of the tiles' vertex groups, and their `choices_of`.
_NAMES = "paintwork"
_UV = Channel("CORNER", "FLOAT2", layout.UV_MAP)


class PaintStore:
    def __init__(self, stored: StoredGround) -> None:
        self._stored, self._swatches = stored, stored_swatches(stored.palette)
        names = json.loads(stored.palette.get(_NAMES, "[[], {}]"))
        self._groups: list[str] = names[0]
        self._choices: dict[str, str] = names[1]

    def put_away(self, objects: Iterable[Object]) -> None:
        """Store what has changed on some tiles, whose vertices are on their grid."""
        count, groups = len(self._swatches), len(self._groups)
        for obj in objects:
            self._groups = list(dict.fromkeys([*self._groups, *obj.vertex_groups.keys()]))
            if meshes.has_faces(obj.data):
                self._put_away(obj)
        if (count, groups) != (len(self._swatches), len(self._groups)):
            self.save_to(self._stored)

    def save_to(self, stored: StoredGround) -> None:
        """Save it with some ground, but for what lies off that."""
        bounds = Rect(*np.subtract(stored.grid.bounds, stored.offset * 2))
        store_swatches(stored.palette, (it for it in self._swatches if it.overlaps(bounds)))
        stored.palette[_NAMES] = json.dumps([self._groups, self._choices])

    def _put_away(self, obj: Object) -> None:
        mesh, now = obj.data, paintwork.read(obj)
        agreed = json.loads(mesh.get(_AGREED, "{}"))
        vertices = meshes.read(mesh, "position")[:, :2].astype(np.float64)
        if _UV in now and _UV.key not in agreed and np.array_equal(now[_UV], self._own_uvs(obj)):
            del now[_UV]
        sums = paintwork.checksums(now)
        changed = [key for key in sums | agreed if sums.get(key) != agreed.get(key)]
        for channel in (Channel(*key.split(" ", 2)) for key in changed):
            places = paintwork.places(mesh, channel.domain, vertices)
            before = self._under(obj, channel, places, Rect.around(vertices))
            if channel not in now and before is None:
                continue
            values = now[channel] if channel in now else np.zeros_like(before)
            cover = (values != (0 if before is None else before)).any(axis=1, keepdims=True)
            if cover.any():
                self._add(channel, Rect.around(vertices), places, values, cover)
                self._choices = paintwork.choices_of(mesh)
        if changed:
            mesh[_AGREED] = json.dumps(sums)

    def _add(
        self, channel: Channel, bounds: Rect, places: Floats, values: NDArray[Any], cover: Any
    ) -> None:
        """Its last channel is 1 where it has a value, and the others are multiplied by that."""
        (xs, cols), (ys, rows) = (np.unique(axis, return_inverse=True) for axis in places.T)
        dtype = np.result_type(values, np.float32)
        raster = np.zeros((len(ys), len(xs), values.shape[1] + 1), dtype)
        raster[rows, cols] = np.hstack([values * cover, cover])
        self._swatches.append(Swatch.of(channel.key, bounds, xs, ys, raster))

    def _under(
        self, obj: Object, channel: Channel, places: Floats, bounds: Rect
    ) -> NDArray[Any] | None:
        """What is stored for a channel at its places on a tile. None stands for zeros."""
        found = self._own_uvs(obj) if channel == _UV else None
        for swatch in self._swatches:
            if swatch.key == channel.key and swatch.overlaps(bounds):
                inside = np.logical_and(*swatch.covers(*places.T))
                over = swatch.at(*places[inside].T, blended=channel.blended)
                if found is None:
                    found = np.zeros((len(places), over.shape[1] - 1), over.dtype)
                found[inside] = found[inside] * (1 - over[:, -1:]) + over[:, :-1]
        return found

    def _own_uvs(self, obj: Object) -> NDArray[Any]:
        return layout.uvs_of(obj.data, self._stored)

    def lay_on(self, obj: Object) -> None:
        """Give a tile that has just been laid out the paintwork of its place, and no other."""
        mesh, laid = obj.data, Paintwork()
        paintwork.erase(obj, [each for each in paintwork.channels_of(obj) if each != _UV])
        mesh.pop(_AGREED, None)
        if not meshes.has_faces(mesh) or not (self._swatches or self._groups):
            return
        for name in self._groups:  # a modifier takes a group that is missing for a full one
            if name not in obj.vertex_groups:
                obj.vertex_groups.new(name=name)
        vertices = meshes.read(mesh, "position")[:, :2].astype(np.float64)
        bounds, places = (
            Rect.around(vertices),
            cache(partial(paintwork.places, mesh, vertices=vertices)),
        )
        for key in dict.fromkeys(it.key for it in self._swatches if it.overlaps(bounds)):
            channel = Channel(*key.split(" ", 2))
            values = self._under(obj, channel, places(channel.domain), bounds)
            if values is not None and values.any():
                laid[channel] = values
        paintwork.write(obj, laid)
        paintwork.choose(mesh, self._choices)
        # As Blender has rounded them. The layers' colours may not be there yet, to tell paint by.
        found = paintwork.read(obj) if laid else {}
        mesh[_AGREED] = json.dumps(
            paintwork.checksums({it: found[it] for it in laid.keys() & found})
        )
