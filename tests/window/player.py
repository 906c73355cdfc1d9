"""Runs inside Blender: enables the add-on, and steps a scenario between redraws."""

import os
import runpy
import sys
import traceback
from pathlib import Path

import bpy

libraries, script, name, *arguments = sys.argv[sys.argv.index("--") + 1 :]
sys.path[:0] = map(str, Path(__file__).parents[:2])  # for `hands` and `support`
sys.path.append(libraries)  # last, so that Blender's own numpy is the one in use
sys.dont_write_bytecode = True
bpy.context.preferences.view.show_splash = False
bpy.context.preferences.view.smooth_view = 0
bpy.context.preferences.view.show_tooltips = False
bpy.context.preferences.system.viewport_aa = "OFF"
bpy.context.preferences.use_preferences_save = False
bpy.ops.preferences.addon_enable(module="bl_ext.user_default.earthworks")
# Scenarios and `support` know the package by the name that it has outside the application.
for module in [each for each in sys.modules if each.startswith("bl_ext.user_default.earthworks")]:
    sys.modules[module.removeprefix("bl_ext.user_default.")] = sys.modules[module]
scenario = runpy.run_path(script)[name]


def once_compiled():
    from support import seams

    while seams.compiled_share()[1]:
        yield 0.2
    yield from scenario(*arguments)


steps = once_compiled()


def step(_):
    try:
        return next(steps) or 0.02
    except StopIteration:
        print("PLAYED", flush=True)
        bpy.context.preferences.view.use_save_prompt = False
        with bpy.context.temp_override(window=bpy.context.window_manager.windows[0]):
            bpy.ops.wm.quit_blender()
        return -1.0
    except Exception:
        traceback.print_exc()
        Path("failure.xwd").write_bytes(Path("Xvfb_screen0").read_bytes())
        sys.stderr.flush()
        os._exit(1)


def timer():
    pause = bpy.context.window_manager.step
    return None if pause < 0 else pause


# A render can leave Blender refusing a timer's changes, but never a property's.
bpy.types.WindowManager.step = bpy.props.FloatProperty(get=step)
bpy.app.timers.register(timer, first_interval=0.5, persistent=True)
