// What the commands that compare modules share.
#pragma once

#include "cli/command.h"
#include "cli/json.h"
#include "debugger/parting.h"
#include "libgraph/dump_folder.h"

// Adds --rtol and --atol, which set the fields of `tolerance`. Those not given go by the type.
void comparing_add_tolerance(Invocation *call, HloTolerance *tolerance);
bool comparing_check_tolerance(HloTolerance tolerance, GError **error);

// Shows on stderr, where that is a terminal, the stage that is being worked on.
HloDumpProgress comparing_progress(void);
// Takes that line away again.
void comparing_end_progress(void);

// On stdout, in colour where that is wanted.
void comparing_print(const HloReport *report);

json_t *json_dump_modules(const HloDumpFolder *folder);
void json_set_diff_counts(json_t *object, const HloDiffCounts *counts);
json_t *json_rewrite(const HloDiff *diff, int rewrite);
// Null where `mismatch` is of nothing but the number of arrays.
json_t *json_mismatch(const HloMismatch *mismatch);
// Sets `first_difference` and `rewrite`; `parting` may be NULL.
void json_set_parting(json_t *object, const HloParting *parting);
