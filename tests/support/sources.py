"""The package's modules, found on disk and not from any list that could leave one out."""

from support import ROOT

_NOT_SHIPPED = {"benchmarks", "build", "dist", "examples", "output", "tests", "tools"}
_FOLDERS = [
    path
    for path in ROOT.iterdir()
    if path.is_dir() and path.name not in _NOT_SHIPPED and not path.name.startswith(".")
]
#: The scripts that engines run, and their steps. They are shipped as data.
IMPORTERS = sorted((ROOT / "formats/levels/importers").glob("*.*"))
#: By name, such as "earthworks.core.apply.banks" and "earthworks.core.__init__".
MODULES = {
    ".".join(["earthworks", *path.relative_to(ROOT).with_suffix("").parts]): path
    for path in sorted([*ROOT.glob("*.py"), *(p for each in _FOLDERS for p in each.rglob("*.py"))])
    if path not in IMPORTERS
}
PACKAGES = {name.rpartition(".")[0] for name in MODULES}
