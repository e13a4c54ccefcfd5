// The files that the welcome page offers. Lists are of paths, and the caller releases them.
#pragma once

#include "viewer/session/request.h"

// The modules and dump folders in share/hloscope/samples, beside the folder of the program.
GPtrArray *files_list_samples(void);
// The comment on a sample's first line, or else what kind of thing it is. The caller frees it.
char *files_describe_sample(const char *path);
// NAME.npz beside NAME.hlo, or args.npz in a folder; else random arguments.
RunRequest *files_sample_request(const char *path);

// Newest first, and only those that still exist.
GPtrArray *files_list_recent(unsigned most);
void files_add_recent(const char *path);
