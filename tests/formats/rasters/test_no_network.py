"""Files that point to a server, which the test runs on this machine. It must hear nothing."""

from contextlib import suppress

import numpy as np
import pytest
import rasterio
import rasterio.shutil

import earthworks as ew
from support.files import geotiff

VRT = """<VRTDataset rasterXSize="4" rasterYSize="4">
<Metadata><MDI key="INTERNAL_MASK_FLAGS_1">2</MDI></Metadata>
<VRTRasterBand dataType="Byte" band="1"><SimpleSource><SourceFilename>{}</SourceFilename>
</SimpleSource></VRTRasterBand></VRTDataset>"""
OVERVIEWS = """<PAMDataset><Metadata domain="OVERVIEWS">
<MDI key="OVERVIEW_FILE">{}</MDI></Metadata></PAMDataset>"""
TILE_SERVICE = """<GDAL_WMTS><GetCapabilitiesUrl>{}</GetCapabilitiesUrl></GDAL_WMTS>"""
#: What a file's name is followed by, and what that file then holds.
POINTERS = [
    ("", VRT),
    ("", TILE_SERVICE),
    (".msk", VRT),
    (".msk", TILE_SERVICE),
    (".ovr", TILE_SERVICE),
    (".aux.xml", OVERVIEWS),
    (".aux.xml", "<PAMDataset><SRS>{}</SRS></PAMDataset>"),
]


def raster(folder, name, driver):
    source = geotiff(folder / "source.tif", np.ones((4, 4), "f4"))
    rasterio.shutil.copy(source, folder / name, driver=driver)
    return folder / name


def test_left_to_itself_gdal_would_call(tmp_path, server):
    url, was_called = server
    path = raster(tmp_path, "a.tif", "GTiff")
    (tmp_path / "a.tif.msk").write_text(TILE_SERVICE.format(url))
    with suppress(rasterio.errors.RasterioError), rasterio.open(path) as file:
        file.read(masked=True)
    assert was_called()


@pytest.mark.parametrize(
    ("name", "driver"), [("a.tif", "GTiff"), ("a.img", "HFA"), ("a.bil", "EHdr"), ("a.bt", "BT")]
)
def test_nothing_beside_a_file_or_in_its_place_is_followed(tmp_path, server, name, driver):
    url, was_called = server
    for index, (ending, text) in enumerate(POINTERS):
        (folder := tmp_path / str(index)).mkdir()
        path = raster(folder, name, driver)
        (folder / f"{name}{ending}").write_text(text.format(url))
        with suppress(ew.EarthworksError):
            ew.read_heightmap(path)
        assert not was_called(), (ending, text)


def test_nor_is_a_tag_within_it(tmp_path, server):
    url, was_called = server
    with rasterio.open(path := raster(tmp_path, "a.tif", "GTiff"), "r+") as file:
        file.update_tags(ns="OVERVIEWS", OVERVIEW_FILE=url)
    while was_called():  # in the making of the file
        pass
    with pytest.raises(ew.EarthworksError, match="points to overviews"):
        ew.read_heightmap(path)
    assert not was_called()


def test_a_url_is_no_path(server):
    url, was_called = server
    for path in url, f"/vsicurl/{url}":
        with pytest.raises(ew.EarthworksError):
            ew.read_heightmap(path)
    assert not was_called()
