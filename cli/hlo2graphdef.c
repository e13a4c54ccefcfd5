// The `hlo2graphdef` program, which is one command.
#include "cli/commands/table.h"

int main(int argc, char **argv) {
    return (int)command_main(&command_hlo2graphdef, command_hlo2graphdef.name, argv);
}
