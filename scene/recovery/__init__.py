"""Keep a terrain whole when the user turns Blender's own tools on it.

Blender tells an add-on that an object has changed, but not how. So these modules work out
afterwards what was done, from what the objects and meshes have stored of their earlier state.
"""
