"""The live update: hear what has changed, resolve the edits, and rewrite what differs.

handlers        Blender's events; a drag starts here      changes        what they have reported
pacing          exact, drafted or postponed               drafts         what stands in for tiles
live_terrain    the update itself                         outcome        the resolved edits
curve_cache     curves, read as edits                     tile_tracker   the tiles that are behind
draping, ties   curves that move along with a drag        state          all that is remembered
guides          what the overlay draws of an edit         quantities     what the panel tells of it
main_thread     work for handlers on other threads        warming        compiling at first start
"""
