"""Panels, menus, gizmos and overlays. They draw what `scene` knows, and change nothing."""
