/* viewer/command.h: `carom view`. command.c implements it, or stub.c in a build without OpenGL. */
#pragma once

#include "cli/commands.h"

cli_action viewer_command;
