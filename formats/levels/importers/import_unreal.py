"""Import the Earthworks level in this script's folder into the level that is open in Unreal 5.

Choose Tools > Execute Python Script. A script cannot make a landscape, so the first run ends by
telling how to. Every later run fills that landscape, and replaces the actors of the last run.
"""

import json
import re
import zlib
from pathlib import Path

import unreal

FOLDER = Path(__file__).resolve().parent
#: Where the assets go, and the tag of the actors that this script owns.
NAME = re.sub(r"\W", "_", FOLDER.name) + f"_{zlib.crc32(bytes(FOLDER)):08x}"
CONTENT, TAG = f"/Game/Earthworks/{NAME}", f"Earthworks_{NAME}"
#: The paint layer in which Unreal keeps a landscape's holes.
VISIBILITY = "__LANDSCAPE_VISIBILITY__"

ACTORS = unreal.get_editor_subsystem(unreal.EditorActorSubsystem)
MATERIALS, RENDERING = unreal.MaterialEditingLibrary, unreal.RenderingLibrary


def main():
    level = json.loads((FOLDER / "level.json").read_text(encoding="utf-8"))
    meshes = import_meshes(level["surfaces"]) if level["surfaces"] else []
    material = provide_material(level, import_texture("colour.png", is_data=False))
    with unreal.ScopedEditorTransaction("Import Earthworks Level"):
        for actor in ACTORS.get_all_level_actors():
            if actor.actor_has_tag(TAG) and not isinstance(actor, unreal.Landscape):
                ACTORS.destroy_actor(actor)
        for mesh in meshes:
            keep(ACTORS.spawn_actor_from_object(mesh, unreal.Vector()), "Surfaces", mesh.get_name())
        for kind in "roads", "rivers":
            for spline in level[kind]:
                keep(spawn_spline(spline), kind.title(), spline["name"])
        for pad in level["pads"]:
            place, facing = to_vector(pad["position"]), to_vector(pad["forward"]).rotator()
            keep(
                ACTORS.spawn_actor_from_class(unreal.TargetPoint, place, facing),
                "Pads",
                pad["name"],
            )

    if landscape := find_landscape(level["terrain"]):
        tell(fill_landscape(landscape, level, material))
    else:
        values = "\n".join(f"{name}: {value}" for name, value in level["settings"].items())
        tell(
            "Now make the landscape. In Landscape Mode, under Manage > New > Import from File, "
            f"choose heights.png and the material {material.get_name()}, and type these values. "
            f"Then select the landscape, and run this script again.\n\n{values}"
        )


def tell(message):
    unreal.log(message)
    unreal.EditorDialog.show_message("Earthworks", message, unreal.AppMsgType.OK)


def to_vector(point):
    return unreal.Vector(point["x"], point["y"], point["z"])


def keep(actor, group, label):
    actor.set_actor_label(label)
    actor.set_folder_path(f"{NAME}/{group}")
    actor.set_editor_property("tags", [TAG])


def import_assets(file_name, kind):
    task = unreal.AssetImportTask()
    task.filename, task.destination_path = str(FOLDER / file_name), CONTENT
    task.automated = task.replace_existing = task.save = True
    unreal.AssetToolsHelpers.get_asset_tools().import_asset_tasks([task])
    if not (assets := [each for each in task.get_objects() if isinstance(each, kind)]):
        raise RuntimeError(f"Unreal could not import {file_name}. See the Output Log")
    return assets


def import_meshes(file_name):
    """Give the pieces UVs of full precision, and collision that follows their triangles."""
    editor = unreal.get_editor_subsystem(unreal.StaticMeshEditorSubsystem)
    meshes = import_assets(file_name, unreal.StaticMesh)
    for mesh in meshes:
        flags = unreal.CollisionTraceFlag
        is_water = "Water_" in mesh.get_name()
        flag = flags.CTF_USE_SIMPLE_AS_COMPLEX if is_water else flags.CTF_USE_COMPLEX_AS_SIMPLE
        editor.remove_collisions(mesh)
        mesh.get_editor_property("body_setup").set_editor_property("collision_trace_flag", flag)
        settings = editor.get_lod_build_settings(mesh, 0)
        settings.use_full_precision_u_vs = True
        editor.set_lod_build_settings(mesh, 0, settings)
        unreal.EditorAssetLibrary.save_loaded_asset(mesh)
    return meshes


def import_texture(file_name, *, is_data=True):
    """Data keeps its very bytes: it is linear, and is neither compressed nor filtered."""
    texture = import_assets(file_name, unreal.Texture2D)[0]
    properties = {"virtual_texture_streaming": False}
    if is_data:
        properties |= {
            "srgb": False,
            "compression_settings": unreal.TextureCompressionSettings.TC_VECTOR_DISPLACEMENTMAP,
            "mip_gen_settings": unreal.TextureMipGenSettings.TMGS_NO_MIPMAPS,
            "filter": unreal.TextureFilter.TF_NEAREST,
            "never_stream": True,
        }
    texture.set_editor_properties(properties)
    unreal.EditorAssetLibrary.save_loaded_asset(texture, only_if_is_dirty=False)
    return texture


def provide_material(level, colours):
    """It has the layers' names and holes, and shows the colour map until they are painted."""
    path = f"{CONTENT}/M_Landscape"
    if unreal.EditorAssetLibrary.does_asset_exist(path):
        return unreal.load_asset(path)
    tools, factory = unreal.AssetToolsHelpers.get_asset_tools(), unreal.MaterialFactoryNew()
    material = tools.create_asset("M_Landscape", CONTENT, unreal.Material, factory)
    material.set_editor_property("blend_mode", unreal.BlendMode.BLEND_MASKED)

    def add(kind, inputs=(), **properties):
        node = MATERIALS.create_material_expression(material, kind)
        node.set_editor_properties(properties)
        for name, source in inputs:
            MATERIALS.connect_material_expressions(source, "", node, name)
        return node

    # Landscape coordinates count the samples, each of which is the middle of a texel.
    terrain, samples = level["terrain"], add(unreal.MaterialExpressionLandscapeLayerCoords)
    middles = add(unreal.MaterialExpressionAdd, [("A", samples)], const_b=0.5)
    size = add(unreal.MaterialExpressionConstant2Vector, r=terrain["columns"], g=terrain["rows"])
    uvs = add(unreal.MaterialExpressionDivide, [("A", middles), ("B", size)])
    mixed = add(unreal.MaterialExpressionTextureSample, [("UVs", uvs)], texture=colours)
    for name, own in zip(level["layers"], level["layer_colours"], strict=True):
        colour = unreal.LinearColor(own["r"], own["g"], own["b"], 1.0)
        plain = add(unreal.MaterialExpressionConstant3Vector, constant=colour)
        weight = add(unreal.MaterialExpressionLandscapeLayerSample, parameter_name=name)
        inputs = [("A", mixed), ("B", plain), ("Alpha", weight)]
        mixed = add(unreal.MaterialExpressionLinearInterpolate, inputs)
    outputs = {
        unreal.MaterialProperty.MP_BASE_COLOR: mixed,
        unreal.MaterialProperty.MP_ROUGHNESS: add(unreal.MaterialExpressionConstant, r=1.0),
        unreal.MaterialProperty.MP_OPACITY_MASK: add(
            unreal.MaterialExpressionLandscapeVisibilityMask
        ),
    }
    for output, node in outputs.items():
        MATERIALS.connect_material_property(node, "", output)
    MATERIALS.layout_material_expressions(material)
    MATERIALS.recompile_material(material)
    unreal.EditorAssetLibrary.save_loaded_asset(material)
    return material


def spawn_spline(spline):
    """An actor with a spline. A point's scale in Y is the width there, in metres."""
    actor = ACTORS.spawn_actor_from_class(unreal.Actor, unreal.Vector())
    parts = unreal.get_engine_subsystem(unreal.SubobjectDataSubsystem)
    parent = parts.k2_gather_subobject_data_for_instance(actor)[0]
    parts.add_new_subobject(unreal.AddNewSubobjectParams(parent, unreal.SplineComponent))
    line = actor.get_component_by_class(unreal.SplineComponent)
    points = [to_vector(point) for point in spline["points"]]
    line.set_spline_points(points, unreal.SplineCoordinateSpace.WORLD, False)
    for index, point in enumerate(spline["points"]):
        line.set_spline_point_type(index, unreal.SplinePointType.LINEAR, False)
        line.set_scale_at_spline_point(index, unreal.Vector(1.0, point["width"] / 100, 1.0), False)
    line.set_closed_loop(spline["closed"], False)
    line.update_spline()
    return actor


def find_landscape(terrain):
    """The landscape that the last run filled, or else one that is selected."""
    tagged = [each for each in ACTORS.get_all_level_actors() if each.actor_has_tag(TAG)]
    for actor in [*tagged, *ACTORS.get_selected_level_actors()]:
        if isinstance(actor, unreal.LandscapeProxy):
            landscape = actor.get_landscape_actor()
            found, wanted = count_samples(landscape), (terrain["columns"], terrain["rows"])
            if found != wanted:
                raise RuntimeError(
                    f"{landscape.get_actor_label()} has {found} samples loaded, and the level "
                    f"needs {wanted}. Load all of it, or delete it and run this script again"
                )
            return landscape
    return None


def count_samples(landscape):
    """With World Partition, a landscape's parts are actors of their own."""
    xs, ys = [], []
    for actor in ACTORS.get_all_level_actors():
        if isinstance(actor, unreal.LandscapeProxy) and actor.get_landscape_actor() == landscape:
            middle, half = actor.get_actor_bounds(True)
            if half.x > 0:
                xs += middle.x - half.x, middle.x + half.x
                ys += middle.y - half.y, middle.y + half.y
    scale = landscape.get_actor_scale3d()
    return tuple(
        round((max(ends) - min(ends)) / cell) + 1 if ends else 0
        for ends, cell in ((xs, scale.x), (ys, scale.y))
    )


def fill_landscape(landscape, level, material):
    """Return what to tell the user."""
    terrain = level["terrain"]
    size, kind = (terrain["columns"], terrain["rows"]), unreal.TextureRenderTargetFormat.RTF_RGBA8
    target = RENDERING.create_render_target2d(landscape, *size, kind)
    target.set_editor_property("target_gamma", 1.0)

    def draw(file_name):
        texture = import_texture(file_name)
        canvas, extent, context = RENDERING.begin_draw_canvas_to_render_target(landscape, target)
        corner = unreal.Vector2D()
        canvas.draw_texture(
            texture, corner, extent, corner, blend_mode=unreal.BlendMode.BLEND_OPAQUE
        )
        RENDERING.end_draw_canvas_to_render_target(landscape, context)
        return target

    draw("heights_rg.png")
    for proof in terrain["proofs"]:
        pixel = RENDERING.read_render_target_pixel(landscape, target, proof["x"], proof["y"])
        if pixel.r * 256 + pixel.g != proof["value"]:
            raise RuntimeError(
                "Unreal changed the heights on their way, so the landscape was left as it is. Run "
                "this script again, or import heights.png by hand, as settings.txt describes"
            )
    if not landscape.landscape_import_heightmap_from_render_target(target, True):
        raise RuntimeError("Unreal refused the heights. Import them as settings.txt describes")
    # Set as the Details panel sets them, which moves the landscape's parts too.
    root = landscape.root_component
    root.set_editor_property("relative_scale3d", to_vector(terrain["scale"]))
    root.set_editor_property("relative_location", to_vector(terrain["location"]))
    if not landscape.actor_has_tag(TAG):
        landscape.set_editor_property("tags", [*landscape.tags, TAG])
    if not landscape.get_editor_property("landscape_material"):
        landscape.set_editor_property("landscape_material", material)

    maps = dict(zip(level["layers"], level["layer_maps"], strict=True)) | {VISIBILITY: "holes.png"}
    known = {str(name).casefold() for name in landscape.get_target_layer_names(True)}
    missing = [
        name
        for name, file_name in maps.items()
        if name.casefold() not in known
        or not landscape.landscape_import_weightmap_from_render_target(draw(file_name), name)
    ]
    RENDERING.release_render_target2d(target)
    if not missing:
        return "The level is imported. Save it to keep it."
    return (
        f"The heights are imported, but these layers are not: {', '.join(missing)}. In Landscape "
        "Mode, under Paint, give each a weight-blended Layer Info. Then run this script again."
    )


main()
