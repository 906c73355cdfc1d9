"""Find a view of some places on the ground, and a low sun that lights them.

It tries cameras all round, and casts a few rays from each over the heightfield.
"""

import itertools

import numpy as np

LENS, ASPECT = 32.0, 16 / 9
#: Half the picture's width and height, one unit ahead of the camera. Its sensor is 36 mm wide.
HALF = np.array([18 / LENS, 18 / LENS / ASPECT])
#: The share of the picture that the sky should have.
SKY = 0.1


def heading(bearing, pitch):
    """A unit vector. A bearing of 0 is north, and it turns to the left. Both are in degrees."""
    bearing, pitch = np.radians([bearing, pitch])
    return np.array([-np.sin(bearing), np.cos(bearing), np.tan(pitch)]) * np.cos(pitch)


def depths(ground, starts, ends):
    """How far under the ground some straight lines are, at steps along them. NaN is off it."""
    shares = np.linspace(0.1, 1, 48)[:, None, None] ** 2
    points = starts + shares * (ends - starts)
    return ground.height_at(points.reshape(-1, 3)).reshape(points.shape[:2]) - points[..., 2]


def blocked(ground, starts, ends):
    return (depths(ground, starts, ends) > 0).any(axis=0)


def views(ground, sights):
    """Cameras that have all the sights in frame: what is wrong with each, its eye and its aim."""
    middle = (sights.min(axis=0) + sights.max(axis=0)) / 2
    far = np.hypot(*(np.array(ground.heights.shape[::-1]) * ground.cell_size))
    screen = np.mgrid[-1:1:9j, -1:1:12j].reshape(2, -1).T * HALF
    for bearing, pitch in itertools.product(range(0, 360, 15), (16, 20, 25, 32, 42, 55, 70)):
        # It looks a little over the sights, to leave room for what lies behind them.
        back, ahead = -heading(bearing, -pitch), heading(bearing, 7 - pitch)
        right = heading(bearing - 90, 0)
        axes = np.array([right, np.cross(right, ahead), ahead])
        for distance in far * np.geomspace(0.06, 1, 60):
            eye = middle + distance * back
            seen = (sights - eye) @ axes.T
            if (np.abs(seen[:, :2]) < 0.8 * HALF * seen[:, 2:]).all():
                break
        rays = ahead + screen @ axes[:2]
        under = depths(ground, eye, eye + far * rays)
        missed = ~(under > 0).any(axis=0)
        beneath = under[np.isnan(under).argmin(axis=0), np.arange(len(rays))] > 0
        # Above the horizon a miss is sky. Below it, it shows where the ground ends.
        edge = (missed * (-rays[:, 2] - 0.03).clip(0) + beneath / 2).mean()
        hidden = blocked(ground, sights, eye).mean()
        fault = 4 * hidden + 60 * edge + 3 * abs(missed.mean() - SKY) + 3 * distance / far
        yield fault, eye, eye + distance * ahead, bearing


def frame(ground, sights, sun_height):
    """Return the eye, its aim, and how far round from behind it the sun stands, in degrees."""
    _, eye, aim, bearing = min(views(ground, sights), key=lambda view: view[0])
    reach = 3 * np.linalg.norm(aim - eye)

    def dullness(turn):
        """Light from the side shows the ground's forms best."""
        sun = sights + reach * heading(bearing + 180 + turn, sun_height)
        return blocked(ground, sights, sun).mean() + abs(abs(turn) - 80) / 300

    return eye, aim, min(range(-130, 131, 10), key=dullness)
