# Makes the text of `file` available to `target`: embedded_NAME.h defines it as the char array NAME.
function(carom_embed target file name)
    file(READ ${PROJECT_SOURCE_DIR}/${file} bytes HEX)
    string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
    string(TOLOWER ${name} stem)
    file(CONFIGURE OUTPUT embedded/embedded_${stem}.h CONTENT "static const char ${name}[] = {${bytes} 0};\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
    target_include_directories(${target} PRIVATE ${PROJECT_BINARY_DIR}/embedded)
endfunction()
