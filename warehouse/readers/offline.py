"""Keep GDAL off the network. GML schemas, VRT sources and a raster's mask can all be URLs."""

# A proxy of no known scheme stops its fetches.
NO_FETCHES = {"GDAL_HTTP_PROXY": "offline://none", "GDAL_HTTPS_PROXY": "offline://none"}
