// Where a NaN, an infinity or any element came from.
#include "viewer/session/session-private.h"
#include "viewer/session/words.h"

enum { MOST_CLUES_OF_A_KIND = 40 };

typedef struct {
    Run *run;
    HloSeek seek;
    HloPosition from; // with HLO_SEEK_VALUE, the step of the element; else the result is meant
    int array;
    int64_t position;
    Finding *finding;
} Question;

static const char *noun(HloSeek seek) {
    static const char *const nouns[] = {[HLO_SEEK_NAN] = "NaN",
                                        [HLO_SEEK_INFINITY] = "infinity",
                                        [HLO_SEEK_ZERO] = "zero",
                                        [HLO_SEEK_VALUE] = "element"};
    return nouns[seek];
}

static Clue clue_at(const HloInstruction *instruction, int64_t step, char *note) {
    return (Clue){g_strdup(instruction->name), .note = note, .instruction = instruction,
                  .leads_to = INTERPRETED_STEP, .step = step};
}

static Clue clue_for_element(const HloElement *element) {
    Clue clue = clue_at(element->instruction, element->step, NULL);
    g_autofree char *name = clue.title, *index = words_for_index(element->index);
    clue.title = g_strconcat(name, index, NULL);
    return clue;
}

static void add_operand(Finding *finding, const HloElement *operand) {
    Clue clue = clue_for_element(operand);
    clue.note = g_strdup(operand->text);
    finding_add(finding, "Made From", clue);
}

// "log(-0.5) = nan, in iteration 37 (a reason)"
static char *tell_birth(const HloBirth *birth) {
    GString *text = g_string_new(birth->expression);
    g_autofree char *iterations = words_for_iterations(birth->iterations);
    if (birth->expression)
        g_string_append_printf(text, " = %s", birth->element.text);
    else
        g_string_append_printf(text, "%s is %s", birth->is_argument ? "The argument" : "It",
                               birth->element.text);
    if (iterations)
        g_string_append_printf(text, ", in %s", iterations);
    if (birth->chosen_by)
        g_string_append_printf(text, ", chosen by %s", birth->chosen_by->name);
    if (birth->reason)
        g_string_append_printf(text, " (%s)", birth->reason);
    return g_string_free(text, false);
}

static void add_birth(Finding *finding, const char *heading, const HloBirth *birth) {
    Clue clue = clue_for_element(&birth->element);
    clue.subtitle = birth->sources.count > 0 ? words_for_source(birth->sources.at[0]) : NULL;
    clue.text = tell_birth(birth);
    finding_add(finding, heading, clue);
}

static void add_path(Finding *finding, const HloOrigin *origin) {
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    HLO_EACH (waypoint, origin->path) {
        if (!g_hash_table_add(seen, (void *)waypoint.instruction))
            continue;
        g_ptr_array_add(finding->path, (void *)waypoint.instruction);
        if (finding->path->len > 1 && finding->path->len <= MOST_CLUES_OF_A_KIND)
            finding_add(finding, "Then Passes Through",
                        clue_at(waypoint.instruction, waypoint.step,
                                g_strdup(hlo_instruction_opcode_name(waypoint.instruction))));
    }
}

static void add_makers(Finding *finding, const char *heading, HloMakerList makers) {
    for (int i = 0; i < MIN(makers.count, MOST_CLUES_OF_A_KIND); i++) {
        HloMaker maker = makers.at[i];
        Clue clue = clue_at(maker.instruction, maker.first_step,
                            words_for_count(maker.steps, "step", "steps"));
        clue.subtitle = maker.source.file ? words_for_source(maker.source) : NULL;
        finding_add(finding, heading, clue);
    }
}

static Finding *describe_birth(const HloOrigin *origin) {
    const HloBirth *birth = origin->birth;
    const HloElement *element = &birth->element;
    const char *how = birth->is_argument              ? "came in as the argument"
                      : birth->seek == HLO_SEEK_VALUE ? "was computed by"
                                                      : "was born at";
    Finding *finding =
        finding_new("The %s %s %s", noun(birth->seek), how, element->instruction->name);
    finding->culprit = element->instruction;
    finding->has_source = birth->sources.count > 0;
    finding->step = element->step;
    finding->array = element->array;
    finding->position = element->position;

    add_birth(finding, NULL, birth);
    HLO_EACH (operand, birth->operands)
        add_operand(finding, &operand);
    HLO_EACH (cause, origin->causes)
        add_birth(finding, "Behind It", cause);
    add_makers(finding, "Others That Reach the Result", origin->others);
    add_path(finding, origin);
    return finding;
}

static bool question_work(Job *job, void *data, GError **error) {
    Question *question = data;
    g_autoptr(HloOrigin) origin =
        question->seek == HLO_SEEK_VALUE
            ? hlo_origin_of_element(question->from.trace, question->from.step.number,
                                    question->array, question->position, job_progress(job), error)
            : hlo_origin_of_result(question->run->trace, question->seek, job_progress(job), error);
    if (!origin)
        return false;
    question->finding = origin->birth
                            ? describe_birth(origin)
                            : finding_new("No %s reaches the result", noun(question->seek));
    add_makers(question->finding, "Harmless: Never Reach the Result", origin->harmless);
    if (origin->inexact)
        g_string_append(question->finding->text,
                        "Some recomputed values differ from the recorded ones.");
    return true;
}

static void question_done(void *owner, void *data) {
    ViewerSession *session = owner;
    session_set_finding(session, g_steal_pointer(&((Question *)data)->finding));
    if (session->finding->culprit)
        session_go_to_interpreted(session, session->finding->step);
}

static void question_free(void *data) {
    g_autofree Question *question = data;
    g_clear_pointer(&question->finding, finding_free);
    run_unref(question->run);
}

static const JobKind following = {.title = "Following it back",
                                  .work = question_work,
                                  .done = question_done,
                                  .free = question_free};

static void ask(ViewerSession *session, Question question) {
    question.run = run_ref(session->run);
    jobs_start(session->jobs, &following, session, g_memdup2(&question, sizeof question));
}

void session_find_origin(ViewerSession *session, HloSeek seek) {
    ask(session, (Question){.seek = seek});
}

void session_find_element_origin(ViewerSession *session, int array, int64_t position) {
    ask(session, (Question){.seek = HLO_SEEK_VALUE,
                            .from = session->reading->position,
                            .array = array,
                            .position = position});
}
