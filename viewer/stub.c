#include "output/image.h"
#include "viewer/command.h"

int viewer_command(const cli_options *options, carom_error *err) {
    (void)options;
    return carom_fail(err, CAROM_BAD_INPUT, "there is no viewer: " WITHOUT_OPENGL ", or use `carom run`");
}
