"""The classes of OpenStreetMap's lines, and what each is like where the map says no more."""

from typing import NamedTuple


class LineClass(NamedTuple):
    #: In metres, with any pavements.
    width: float
    #: A name in `ROAD_TYPES`.
    road_type: str = ""
    lanes: int = 1
    #: The steepest that it climbs, if that is not as steep as the Road preset allows.
    max_grade: float | None = None


#: From the largest down. The slip roads of a class rank just after that class.
HIGHWAYS = {
    "motorway": LineClass(9.0, "highway", 2, 0.08),
    "trunk": LineClass(8.5, "highway", 2),
    "primary": LineClass(8.0, "highway", 2),
    "secondary": LineClass(7.0, "highway", 2),
    "tertiary": LineClass(6.0, "highway", 2),
    "unclassified": LineClass(5.0, "highway", 1, 0.16),
    "residential": LineClass(9.0, "street", 2, 0.16),
    "living_street": LineClass(7.5, "street", 1, 0.16),
    "raceway": LineClass(12.0, "highway", 1, 0.16),
    "busway": LineClass(7.0, "highway", 2),
    "road": LineClass(5.0, "highway", 1, 0.16),
    "unknown": LineClass(5.0, "highway", 1, 0.16),
    "service": LineClass(4.0, "highway", 1, 0.2),
    "track": LineClass(3.5, "track", 1, 0.25),
    "pedestrian": LineClass(5.0, "path", 1, 0.2),
    "cycleway": LineClass(2.5, "path", 1, 0.16),
    "bridleway": LineClass(2.0, "path", 1, 0.35),
    "footway": LineClass(2.0, "path", 1, 0.35),
    "path": LineClass(1.5, "path", 1, 0.5),
    "steps": LineClass(2.0, "path", 1, 1.0),
    "via_ferrata": LineClass(1.0, "path", 1, 10.0),
}
WATERWAYS = {
    "river": LineClass(12.0),
    "canal": LineClass(10.0),
    "stream": LineClass(3.0),
    "drain": LineClass(2.0),
    "ditch": LineClass(1.5),
}
SLIP_ROAD = LineClass(5.0, "highway")
#: A one-way road of these classes is like a slip road. It is often half of a dual carriageway.
ONE_WAY_IS_ONE_LANE = "primary", "secondary", "tertiary"
#: A bed of ballast.
RAILWAY = LineClass(5.0, "track")
#: Those whose class is in no table.
OTHER_HIGHWAY, OTHER_WATERWAY = HIGHWAYS["primary"], LineClass(8.0)

#: The paving that stands for each value of `surface`. The last of them are classes, and the
#: grades of tracks, which say what to expect where there is no `surface`.
PAVINGS = {
    word: paving
    for paving, words in {
        "asphalt": "paved asphalt chipseal concrete paving_stones sett cobblestone bricks "
        "unhewn_cobblestone pedestrian cycleway footway steps grade1",
        "gravel": "unpaved compacted gravel fine_gravel pebblestone rock shells grade2 grade3",
        "earth": "ground dirt earth soil clay mud sand grass woodchips grade4 grade5",
    }.items()
    for word in words.split()
}
