"""Panels, menus, gizmos and overlays. They draw what `scene` has worked out, and change nothing."""
