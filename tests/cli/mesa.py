"""Mesa can pose as an old driver. Others ignore its variable and draw, so it must be the only one in reach."""

import os

import pytest

EGL_VENDOR = "/usr/share/glvnd/egl_vendor.d/50_mesa.json"
OLD_DRIVER = {
    "__EGL_VENDOR_LIBRARY_FILENAMES": EGL_VENDOR,
    "__GLX_VENDOR_LIBRARY_NAME": "mesa",
    "MESA_GL_VERSION_OVERRIDE": "3.3",
}
needs_mesa = pytest.mark.skipif(not os.path.exists(EGL_VENDOR), reason="Mesa is not installed")
