// `write_manual SHARE` writes the man pages and completion scripts into that folder's usual places.
#include "cli/manual/manual.h"

#include <stdio.h>

// Empties `text`.
static bool save(GString *text, const char *share, const char *relative, GError **error) {
    g_autofree char *path = g_build_filename(share, relative, NULL);
    g_autofree char *folder = g_path_get_dirname(path);
    g_mkdir_with_parents(folder, 0777);
    bool saved = g_file_set_contents(path, text->str, (gssize)text->len, error);
    g_string_truncate(text, 0);
    return saved;
}

static bool save_page(const Command *command, const char *program, const char *share,
                      GError **error) {
    g_autoptr(GString) text = g_string_new(NULL);
    manual_command_page(text, command, program);
    g_autofree char *relative = g_strdelimit(g_strdup_printf("man/man1/%s.1", program), " ", '-');
    return save(text, share, relative, error);
}

static bool save_all(const char *share, GError **error) {
    for (const CommandRow *row = command_rows; row < command_rows + command_row_count; row++) {
        if (!row->command)
            continue;
        g_autofree char *program = g_strconcat("hloscope ", row->command->name, NULL);
        if (!save_page(row->command, program, share, error))
            return false;
    }
    if (!save_page(&command_hlo2graphdef, "hlo2graphdef", share, error))
        return false;

    static const struct {
        void (*write)(GString *out);
        const char *path;
    } files[] = {
        // bash looks for a script under each program's name.
        {manual_bash_completion, "bash-completion/completions/hloscope"},
        {manual_bash_completion, "bash-completion/completions/hlo2graphdef"},
        {manual_zsh_completion, "zsh/site-functions/_hloscope"},
        {manual_overview_page, "man/man1/hloscope.1"},
    };
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        files[i].write(text);
        if (!save(text, share, files[i].path, error))
            return false;
    }
    return true;
}

int main(int argc, char **argv) {
    g_autoptr(GError) error = NULL;
    if (argc == 2 && save_all(argv[1], &error))
        return STATUS_OK;
    fprintf(stderr, "%s\n", error ? error->message : "usage: write_manual SHARE");
    return STATUS_ERROR;
}
