"""Keep the user's paintwork with the ground, while tiles change places or are made anew.

A tile that is about to leave its place has its changes put away as swatches, at its own resolution
and in its own coordinates, which a resample leaves as they are. A tile that has been laid out gets
all the swatches that lie under it, oldest first. So paint is never coarsened for good.
"""

import json
from collections.abc import Iterable
from functools import cache, partial
from typing import Any

import numpy as np
from bpy.types import Mesh, Object
from numpy.typing import NDArray

from ....core.arrays import Flags, Floats
from ....core.field.swatches import Swatch
from ....core.geometry.region import Rect
from ...data import grid_meshes, meshes, paintwork
from ...data.paintwork import Channel, Paintwork
from ...data.palettes import StoredGround, load_swatches, store_swatches

#: On a mesh: the checksums of its channels when they last agreed with the store.
_AGREED = "earthworks_paintwork"
#: On the ground: the names of the tiles' vertex groups, and of their active channels.
_NAMES = "paintwork"
_UV = Channel("CORNER", "FLOAT2", grid_meshes.UV_MAP)


class PaintStore:
    def __init__(self, stored: StoredGround) -> None:
        self._stored, self._swatches = stored, load_swatches(stored.palette)
        names = json.loads(stored.palette.get(_NAMES, "[[], {}]"))
        self._groups: list[str] = names[0]
        self._active: dict[str, str] = names[1]

    def put_away(self, objects: Iterable[Object]) -> None:
        """Store what has changed on some tiles, whose vertices must be on their grid."""
        counts = len(self._swatches), len(self._groups)
        for obj in objects:
            self._groups = list(dict.fromkeys([*self._groups, *obj.vertex_groups.keys()]))
            if meshes.has_faces(obj.data):
                self._add_changes(obj.data, paintwork.read(obj))
        if counts != (len(self._swatches), len(self._groups)):
            self.save_to(self._stored)

    def save_to(self, stored: StoredGround) -> None:
        """Save the store with some ground, but for the swatches that lie off that ground."""
        bounds = Rect(*np.subtract(stored.grid.bounds, stored.offset * 2))
        store_swatches(stored.palette, (it for it in self._swatches if it.overlaps(bounds)))
        stored.palette[_NAMES] = json.dumps([self._groups, self._active])

    def _add_changes(self, mesh: Mesh, now: Paintwork) -> None:
        agreed, plan = json.loads(mesh.get(_AGREED, "{}")), _plan_of(mesh)
        is_new_map = _UV in now and _UV.key not in agreed
        if is_new_map and np.array_equal(now[_UV], grid_meshes.compute_uvs(mesh, self._stored)):
            del now[_UV]
        sums, bounds = paintwork.hash_channels(now), Rect.around(plan)
        changed = [key for key in sums | agreed if sums.get(key) != agreed.get(key)]
        for channel in map(Channel.from_key, changed):
            places = paintwork.locate_elements(mesh, channel.domain, plan)
            before = self._look_up(mesh, channel, places, bounds)
            if channel not in now and before is None:
                continue
            values = now[channel] if channel in now else np.zeros_like(before)
            cover = (values != (0 if before is None else before)).any(axis=1, keepdims=True)
            if cover.any():
                self._swatches.append(_new_swatch(channel, bounds, places, values, cover))
                self._active = paintwork.read_active(mesh)
        if changed:
            mesh[_AGREED] = json.dumps(sums)

    def _look_up(
        self, mesh: Mesh, channel: Channel, places: Floats, bounds: Rect
    ) -> NDArray[Any] | None:
        """The stored (n, width) values of a channel at its (n, 2) places. None stands for zeros."""
        found = grid_meshes.compute_uvs(mesh, self._stored) if channel == _UV else None
        for swatch in self._swatches:
            if swatch.key == channel.key and swatch.overlaps(bounds):
                inside = np.logical_and(*swatch.covers(*places.T))
                over = swatch.at(*places[inside].T, blended=channel.blended)
                if found is None:
                    found = np.zeros((len(places), over.shape[1] - 1), over.dtype)
                found[inside] = found[inside] * (1 - over[:, -1:]) + over[:, :-1]
        return found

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
        bounds = Rect.around(plan := _plan_of(mesh))
        places_of = cache(partial(paintwork.locate_elements, mesh, vertices=plan))
        keys = dict.fromkeys(it.key for it in self._swatches if it.overlaps(bounds))
        for channel in map(Channel.from_key, keys):
            values = self._look_up(mesh, channel, places_of(channel.domain), bounds)
            if values is not None and values.any():
                laid[channel] = values
        paintwork.write(obj, laid)
        paintwork.set_active(mesh, self._active)
        # The values are read back as Blender has rounded them. Only those that were laid count,
        # since the layers' colours, by which Vertex Paint is told, may not have been written yet.
        found = paintwork.read(obj) if laid else {}
        rounded = {channel: found[channel] for channel in laid.keys() & found}
        mesh[_AGREED] = json.dumps(paintwork.hash_channels(rounded))


def _plan_of(mesh: Mesh) -> Floats:
    return meshes.read_positions(mesh)[:, :2].astype(np.float64)


def _new_swatch(
    channel: Channel, bounds: Rect, places: Floats, values: NDArray[Any], cover: Flags
) -> Swatch:
    """The swatch holds the values times the (n, 1) `cover`, and then the cover itself."""
    (xs, cols), (ys, rows) = (np.unique(axis, return_inverse=True) for axis in places.T)
    raster = np.zeros((len(ys), len(xs), values.shape[1] + 1), np.result_type(values, np.float32))
    raster[rows, cols] = np.hstack([values * cover, cover])
    return Swatch.of(channel.key, bounds, xs, ys, raster)
