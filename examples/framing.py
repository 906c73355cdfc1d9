"""Find views of some places on the ground, and a low sun that lights them.

It tries cameras all round, and casts a few rays from each over the heightfield.
"""

import itertools

import numpy as np

LENS, ASPECT = 32.0, 16 / 9
#: Half the picture's width and height, one unit ahead of the camera. Its sensor is 36 mm wide.
HALF = np.array([18 / LENS, 18 / LENS / ASPECT])
SCREEN = np.mgrid[-1:1:9j, -1:1:12j].reshape(2, -1).T * HALF
#: The share of a picture from the air that the sky should have.
SKY = 0.1
EYE_HEIGHT = 1.7
#: The shares of a ray's length at which it is held against the ground.
STEPS = np.linspace(0.04, 1, 64) ** 2


def heading(bearing, pitch):
    """A unit vector. A bearing of 0 is north, and it turns to the left. Both are in degrees."""
    bearing, pitch = np.radians([bearing, pitch])
    return np.array([-np.sin(bearing), np.cos(bearing), np.tan(pitch)]) * np.cos(pitch)


def depths(ground, starts, ends):
    """How far under the ground some straight lines are, at steps along them. NaN is off it."""
    points = starts + STEPS[:, None, None] * (ends - starts)
    return ground.height_at(points.reshape(-1, 3)).reshape(points.shape[:2]) - points[..., 2]


def blocked(ground, starts, ends):
    return (depths(ground, starts, ends) > 0).any(axis=0)


def axes_of(ahead):
    """A level camera's right, up and ahead."""
    right = np.array([ahead[1], -ahead[0], 0]) / np.hypot(*ahead[:2])
    return np.array([right, np.cross(right, ahead), ahead])


def diagonal(ground):
    return np.hypot(*(np.array(ground.heights.shape[::-1]) * ground.cell_size))


def places_seen(ground, eye, aim):
    """About where the rays of the screen meet the ground, for those that do."""
    axes = axes_of((aim - eye) / np.linalg.norm(aim - eye))
    rays = diagonal(ground) / 2 * (axes[2] + SCREEN @ axes[:2])
    under = depths(ground, eye, eye + rays) > 0
    return (eye + STEPS[under.argmax(axis=0), None] * rays)[under.any(axis=0)]


def views_from_the_air(ground, sights):
    """Cameras that have all the sights in frame: what is wrong with each, its eye and its aim."""
    middle = (sights.min(axis=0) + sights.max(axis=0)) / 2
    far = diagonal(ground)
    for bearing, pitch in itertools.product(range(0, 360, 15), (16, 20, 25, 32, 42, 55, 70)):
        # It looks a little over the sights, to leave room for what lies behind them.
        back, ahead = -heading(bearing, -pitch), heading(bearing, 7 - pitch)
        axes = axes_of(ahead)
        for distance in far * np.geomspace(0.06, 1, 60):
            eye = middle + distance * back
            seen = (sights - eye) @ axes.T
            if (np.abs(seen[:, :2]) < 0.8 * HALF * seen[:, 2:]).all():
                break
        rays = ahead + SCREEN @ axes[:2]
        under = depths(ground, eye, eye + far * rays)
        missed = ~(under > 0).any(axis=0)
        beneath = under[np.isnan(under).argmin(axis=0), np.arange(len(rays))] > 0
        # Above the horizon a miss is sky. Below it, it shows where the ground ends.
        edge = (missed * (-rays[:, 2] - 0.03).clip(0) + beneath / 2).mean()
        hidden = blocked(ground, sights, eye).mean()
        fault = 4 * hidden + 60 * edge + 6 * abs(missed.mean() - SKY) + 3 * distance / far
        yield fault, eye, eye + distance * ahead


def views_on_foot(ground, water, sight, size):
    """The same for a walker who looks over some `water` at a sight that is `size` across."""
    for bearing, distance in itertools.product(range(0, 360, 4), size * np.geomspace(1.2, 8, 24)):
        eye = sight - distance * heading(bearing, 0)
        eye[2] = ground.height_at([eye])[0] + EYE_HEIGHT
        if np.isnan(eye[2]):
            continue
        if water.height_at([eye])[0] > 0.01 or blocked(ground, eye, sight[None])[0]:
            yield np.inf, eye, sight  # only if there is nowhere better
            continue
        seen = places_seen(ground, eye, sight)
        close = np.linalg.norm(seen - eye, axis=1) < size / 2
        wet, land, near = np.divide(
            [(water.height_at(seen) > 0.5).sum(), len(seen), close.sum()], len(SCREEN)
        )
        # Rapids show their white faces to one who looks upstream.
        upward = min((sight - eye)[2] / distance, 0.12)
        fault = 3 * abs(wet - 0.2) + 2 * abs(land - 0.8) + 2 * near + distance / size / 5
        yield fault - 6 * upward, eye, sight


def frame(ground, views, sun_height):
    """Return the best view's eye and aim, and how many degrees round from behind the sun stands."""
    _, eye, aim = min(views, key=lambda view: view[0])
    bearing = np.degrees(np.arctan2(eye[0] - aim[0], aim[1] - eye[1]))
    reach, seen = diagonal(ground), places_seen(ground, eye, aim)
    seen[:, 2] = ground.height_at(seen) + reach / 1000

    def dullness(turn):
        """Light from the side shows the ground's forms best."""
        sun = seen + reach * heading(bearing + 180 + turn, sun_height)
        return blocked(ground, seen, sun).mean() + abs(abs(turn) - 70) / 300

    return eye, aim, min(range(-130, 131, 10), key=dullness)
