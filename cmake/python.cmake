# The Python package holds the library, its header, the programs and the scenes.
if(SKBUILD)
    set_target_properties(carom_program carom_view carom_bench PROPERTIES INSTALL_RPATH $ORIGIN/../lib)
    set_target_properties(carom PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
    install(TARGETS carom_program carom_view carom_bench carom ${mpi_library}
        RUNTIME DESTINATION carom/bin LIBRARY DESTINATION carom/lib NAMELINK_SKIP)
    install(DIRECTORY include scenes DESTINATION carom)
    return()
endif()

# In the build's folder it is made of links, so PYTHONPATH=build/python gives it with no installing.
set(package ${PROJECT_BINARY_DIR}/python/carom)
file(GLOB modules CONFIGURE_DEPENDS python/carom/*.py)
file(REMOVE_RECURSE ${package})
file(MAKE_DIRECTORY ${package}/bin ${package}/lib)
foreach(path IN LISTS modules ITEMS ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/scenes)
    cmake_path(GET path FILENAME name)
    file(CREATE_LINK ${path} ${package}/${name} SYMBOLIC)
endforeach()
file(CREATE_LINK ${PROJECT_BINARY_DIR}/carom ${package}/bin/carom SYMBOLIC)
file(CREATE_LINK ${PROJECT_BINARY_DIR}/libcarom.so.1 ${package}/lib/libcarom.so.1 SYMBOLIC)
