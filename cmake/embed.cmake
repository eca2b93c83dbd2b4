# Makes the bytes of `file` available to `target`: embedded_NAME.h defines them, and a 0, as the char array NAME.
function(carom_embed target file name)
    file(READ ${file} bytes HEX)
    string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
    string(TOLOWER ${name} stem)
    file(CONFIGURE OUTPUT embedded/embedded_${stem}.h CONTENT "__extension__ static const char ${name}[] = \"${bytes}\";\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
    target_include_directories(${target} PRIVATE ${PROJECT_BINARY_DIR}/embedded)
endfunction()
