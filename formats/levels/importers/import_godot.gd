@tool
extends EditorScript
## Imports the Earthworks level in this script's folder into the open scene, with Terrain3D 1.0.
##
## Open it in the script editor and choose File > Run. Run it again after each export. That replaces
## the heights, the paint, and the nodes Surfaces, Roads, Rivers and Pads. It keeps the terrain's
## textures and what you have planted on it.

## Marks the node that holds the level. Its value is the level's folder.
const MARK := "earthworks_level"
## Set this to tint the textures with colour.png.
const USE_COLOUR_MAP := false

var _folder: String
var _scene: Node


func _run() -> void:
	_folder = get_script().resource_path.get_base_dir()
	_scene = EditorInterface.get_edited_scene_root()
	if _scene == null:
		push_error("Earthworks: Open the scene that is to hold the level, and run this again")
		return
	var level = JSON.parse_string(FileAccess.get_file_as_string(_folder.path_join("level.json")))
	if not level is Dictionary or level.get("engine") != "godot":
		push_error("Earthworks: Keep this script beside the level.json of an export for Godot")
		return

	var root := _provide_root()
	if not _import_terrain(root, level):
		return
	if level["surfaces"] != "":
		var surfaces: PackedScene = load(_folder.path_join(level["surfaces"]))
		if surfaces == null:
			push_error("Earthworks: Wait for Godot to import surfaces.glb, and run this again")
			return
		_replace(root, "Surfaces", surfaces.instantiate(PackedScene.GEN_EDIT_STATE_INSTANCE))
	else:
		_replace(root, "Surfaces", Node3D.new())
	_add_paths(_replace(root, "Roads", Node3D.new()), level["roads"])
	_add_paths(_replace(root, "Rivers", Node3D.new()), level["rivers"])
	_add_markers(_replace(root, "Pads", Node3D.new()), level["pads"])
	EditorInterface.mark_scene_as_unsaved()
	print("Earthworks: Imported ", _folder, ". Save the scene to keep it")


func _provide_root() -> Node:
	for child in _scene.get_children():
		if child.get_meta(MARK, "") == _folder:
			return child
	var root := _add(_scene, "Level", Node3D.new())
	root.set_meta(MARK, _folder)
	return root


func _import_terrain(root: Node, level: Dictionary) -> bool:
	var images: Array[Image] = [_load_image(level["heights"]), _load_image("control.exr"), null]
	if images[0] == null or images[1] == null:
		return false
	if USE_COLOUR_MAP:
		images[2] = _load_image("colour.png")

	var directory := _folder.path_join("terrain_data")
	DirAccess.make_dir_recursive_absolute(directory)
	var terrain: Terrain3D = root.get_node_or_null("Terrain3D")
	if terrain == null:
		terrain = _add(root, "Terrain3D", Terrain3D.new())
		terrain.data_directory = directory
		terrain.material.world_background = Terrain3DMaterial.NONE
	_add_textures(terrain, level)

	# This moves what is planted into regions of the new size, where it can be found again.
	terrain.vertex_spacing = level["terrain"]["vertex_spacing"]
	terrain.change_region_size(int(level["terrain"]["region_size"]))
	var planted := {}
	for region: Terrain3DRegion in terrain.data.get_regions_active():
		planted[region.location] = region.instances
		terrain.data.remove_region(region, false)
	terrain.data.import_images(images, Vector3.ZERO, 0.0, 1.0)
	for region: Terrain3DRegion in terrain.data.get_regions_active():
		region.instances = planted.get(region.location, {})
		region.modified = true
	terrain.data.calc_height_range(true)
	terrain.data.save_directory(terrain.data_directory)
	return true


## Gives each layer that has no texture yet a plain one in its colour. A new layer can move others.
func _add_textures(terrain: Terrain3D, level: Dictionary) -> void:
	for index in range(level["layers"].size()):
		if index < terrain.assets.get_texture_count():
			var own: String = terrain.assets.get_texture(index).name
			if own != level["layers"][index] and own in level["layers"]:
				push_warning("Earthworks: Give texture %s the id %d" % [own, level["layers"].find(own)])
			continue
		var colour: Dictionary = level["layer_colours"][index]
		var asset := Terrain3DTextureAsset.new()
		asset.name = level["layers"][index]
		asset.albedo_texture = _make_texture(Color.WHITE)
		asset.normal_texture = _make_texture(Color(0.5, 0.5, 1.0))
		asset.albedo_color = Color(colour["r"], colour["g"], colour["b"]).linear_to_srgb()
		terrain.assets.set_texture(index, asset)
	terrain.material.show_checkered = false


func _make_texture(colour: Color) -> ImageTexture:
	var image := Image.create_empty(16, 16, true, Image.FORMAT_RGBA8)
	image.fill(colour)
	return ImageTexture.create_from_image(image)


## Reads the file itself, since Godot's imported copy may be compressed.
func _load_image(file_name: String) -> Image:
	return Image.load_from_file(ProjectSettings.globalize_path(_folder.path_join(file_name)))


func _add_paths(parent: Node, splines: Array) -> void:
	for spline: Dictionary in splines:
		var path := Path3D.new()
		var widths := PackedFloat32Array()
		path.curve = Curve3D.new()
		for point: Dictionary in spline["points"]:
			path.curve.add_point(_to_vector(point))
			widths.append(point["width"])
		path.curve.closed = spline["closed"]
		var tilts := _find_tilts(path.curve, spline["points"])
		for index in tilts.size():
			path.curve.set_point_tilt(index, tilts[index])
		path.set_meta("widths", widths)
		_add(parent, spline["name"], path)


## Godot's up vector rolls over as a curve climbs and turns, so each tilt must also take that back.
## A tilt turns about the way ahead, which lifts the left side.
func _find_tilts(curve: Curve3D, points: Array) -> PackedFloat32Array:
	var tilts := PackedFloat32Array()
	var station := 0.0
	var roll := 0.0
	for index in curve.point_count:
		var before := curve.get_point_position(maxi(index - 1, 0))
		station += before.distance_to(curve.get_point_position(index))
		var frame := curve.sample_baked_with_rotation(station).basis
		var ahead := -frame.z
		roll += angle_difference(roll, frame.y.signed_angle_to(Vector3.UP.slide(ahead), ahead))
		tilts.append(roll + atan(points[index]["bank"]))
	return tilts


func _add_markers(parent: Node, pads: Array) -> void:
	for pad: Dictionary in pads:
		var marker := Marker3D.new()
		marker.position = _to_vector(pad["position"])
		marker.basis = Basis.looking_at(_to_vector(pad["forward"]))
		marker.set_meta("size", Vector2(pad["width"], pad["length"]))
		_add(parent, pad["name"], marker)


func _to_vector(point: Dictionary) -> Vector3:
	return Vector3(point["x"], point["y"], point["z"])


func _replace(parent: Node, label: String, node: Node) -> Node:
	var old := parent.get_node_or_null(label)
	if old != null:
		parent.remove_child(old)
		old.queue_free()
	return _add(parent, label, node)


func _add(parent: Node, label: String, node: Node) -> Node:
	node.name = label.validate_node_name()
	parent.add_child(node, true)
	node.owner = _scene
	return node
