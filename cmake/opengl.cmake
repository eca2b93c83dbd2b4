# Finds what drawing needs, and sets CAROM_WITH_OPENGL, CAROM_WITH_WINDOW and CAROM_FONT.
set(CAROM_WITH_OPENGL OFF)
set(CAROM_WITH_WINDOW OFF)
if(CAROM_OPENGL)
    pkg_check_modules(DRAWING QUIET IMPORTED_TARGET epoxy freetype2)
    pkg_check_modules(WINDOW QUIET IMPORTED_TARGET glfw3>=3.3)
    find_file(CAROM_FONT DejaVuSans.ttf PATHS /usr/share/fonts /usr/local/share/fonts
              PATH_SUFFIXES truetype/dejavu dejavu dejavu-sans-fonts truetype TTF DOC "The font that is built in")
endif()
if(CAROM_OPENGL AND DRAWING_FOUND AND WINDOW_FOUND AND CAROM_FONT)
    set(CAROM_WITH_OPENGL ON)
elseif(CAROM_OPENGL)
    message(STATUS "Carom: building without the viewer and pictures, as GLFW, libepoxy, FreeType or DejaVu "
                   "Sans was not found; see docs/building.md")
else()
    message(STATUS "Carom: building without the viewer and pictures, as CAROM_OPENGL is off")
endif()
if(NOT CAROM_WITH_OPENGL)
    return()
endif()

# The window's panel is Dear ImGui's, and the only use of C++.
pkg_check_modules(IMGUI QUIET IMPORTED_TARGET imgui>=1.86)
if(IMGUI_FOUND)
    include(CheckLanguage)
    check_language(CXX)
endif()
if(IMGUI_FOUND AND CMAKE_CXX_COMPILER)
    enable_language(CXX)
    set(CAROM_WITH_WINDOW ON)
else()
    # So that one that is installed later is found.
    unset(CMAKE_CXX_COMPILER CACHE)
    message(STATUS "Carom: building pictures but no window, as Dear ImGui or a C++ compiler was not found; "
                   "see docs/building.md")
endif()
