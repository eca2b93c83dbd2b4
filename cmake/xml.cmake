# Expat parses the XML of VTK's files.
pkg_check_modules(EXPAT REQUIRED IMPORTED_TARGET expat)
target_link_libraries(carom_flags INTERFACE PkgConfig::EXPAT)
