// Runs the stages of a dump in order, and names the first whose result departs from the first's.
#pragma once

#include "debugger/parting.h"
#include "libgraph/dump_folder.h"

typedef enum {
    HLO_BISECT_SOUND,      // every stage gives the same result
    HLO_BISECT_INCOMPLETE, // so does each that can run, but some cannot
    HLO_BISECT_BELOW_HLO,  // the stages agree, and XLA's own result does not
    HLO_BISECT_HIDDEN,     // XLA's result departs, and the last stages cannot run to say why
    // The rest blame a stage. The referee is a run with every float widened to f64.
    HLO_BISECT_ROUNDING,   // for the referee, it agrees with the stage before
    HLO_BISECT_FINITENESS, // likewise, and a finite value became infinite or NaN, or the reverse
    HLO_BISECT_MISCOMPILE, // it differs for the referee too
    HLO_BISECT_UNREFEREED, // the referee cannot run it
} HloBisectVerdict;

// "sound", "below-hlo", "miscompile" and so on.
const char *hlo_bisect_verdict_name(HloBisectVerdict verdict);

typedef enum {
    HLO_STAGE_NOT_REACHED,
    HLO_STAGE_REFERENCE, // the first that can run
    HLO_STAGE_AGREES,
    HLO_STAGE_REPEATS, // the one before it, which agrees
    HLO_STAGE_UNCHECKED,
    HLO_STAGE_DEPARTS,
} HloStageOutcome;

// "not-reached", "reference", "agrees", "repeats", "unchecked" or "departs".
const char *hlo_stage_outcome_name(HloStageOutcome outcome);

typedef struct {
    HloStageOutcome outcome;
    const char *file;    // the base name of the form that was read
    const char *problem; // why it is unchecked, or NULL
} HloStageCheck;

typedef struct {
    HloRunOptions run;         // its `cancelled` ends the search with an error
    HloTolerance tolerance;    // or HLO_TOLERANCE_BY_TYPE
    const GPtrArray *expected; // the arrays that XLA computed from these arguments, or NULL
    HloDumpProgress progress;
} HloBisectOptions;

// It borrows the dump.
typedef struct {
    const HloDumpModule *dump;
    HloBisectVerdict verdict;
    HloStageCheck *stages; // as the dump's
    int guilty;            // or -1
    int last_sound;        // the last that agrees; any between it and the guilty one are unchecked
    bool checked_xla;      // whether `expected` was compared

    // With a guilty stage, or where XLA's result departs; else the second is NULL.
    GPtrArray *results[HLO_SIDES]; // the reference's, and those that depart from them
    HloMismatch mismatch;
    double errors[HLO_SIDES];    // the largest of each in that array against the referee, or NaN
    const char *referee_problem; // why it could not run, or NULL

    // With a guilty stage:
    HloModule *modules[HLO_SIDES]; // the last sound stage, and the guilty one
    HloDiff *diff;
    HloParting *parting;

    HloArena *arena; // private
} HloBisection;

// Fails where no stage can run. `arguments` are flattened arrays.
HloBisection *hlo_bisect(const HloDumpModule *dump, const GPtrArray *arguments,
                         const HloBisectOptions *options, GError **error);
void hlo_bisection_free(HloBisection *bisection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HloBisection, hlo_bisection_free)

void hlo_report_add_bisection(HloReport *report, const HloBisection *bisection);
