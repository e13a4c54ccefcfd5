// The backward walk. All the elements on their way are marked in the arrays that hold them, and
// steps are taken latest first. So each array is visited once, however many paths lead to it, and
// only the arrays at the walk's front are in memory.
//
// An element's mark is a *trail*: the number of a record that says where the walk came from.
// Elements that have come the same way share one.
#include "debugger/origin/origin-private.h"

typedef uint32_t Mark;
enum { UNMARKED = 0 };

typedef struct {
    int64_t step;       // which read the marked array; for a first trail, the step that holds it
    int operand, array; // a first trail has no operand
    Mark previous;      // UNMARKED for a first trail
    int64_t position;   // in that step's value, of one element that came this way
} Trail;

// An array with marked elements that is still to be visited.
typedef struct {
    StepArray made;
    int64_t elements;
    Mark *marks;
    int64_t marked;
} Front;

// Where the elements of one input go.
typedef struct {
    enum { UNASKED, UNWANTED, WANTED } interest;
    bool all_sought; // so that its value need not be read
    Front *front;
    GHashTable *trails; // by the mark of the element that they feed
    Mark last_fed, last_trail;
} Outlet;

typedef struct {
    Inquiry *inquiry;
    HloSeek seek;
    GTree *fronts;
    GArray *trails;

    Outlet *outlets;  // of the step being visited
    int64_t position; // of the element being fed
    Mark mark;

    Finding *finding;
    Mark found_mark;
    GHashTable *makers; // by instruction: its place in the finding's, plus 1
} Sweep;

int64_t count_sought(HloSeek seek, HloStatistics statistics) {
    return seek == HLO_SEEK_NAN        ? statistics.nans
           : seek == HLO_SEEK_INFINITY ? statistics.infinities
           : seek == HLO_SEEK_ZERO     ? statistics.zeros
                                       : statistics.elements;
}

static bool is_sought(HloSeek seek, double number) {
    return seek == HLO_SEEK_NAN        ? isnan(number)
           : seek == HLO_SEEK_INFINITY ? isinf(number)
                                       : seek == HLO_SEEK_VALUE || number == 0;
}

// ---- Fronts

static int latest_first(const void *left, const void *right, void *data) {
    const StepArray *a = left, *b = right;
    return a->step.number != b->step.number ? (a->step.number > b->step.number ? -1 : 1)
                                            : b->array - a->array;
}

static void front_free(Front *front) {
    g_free(front->marks);
    g_free(front);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Front, front_free)

// The front of the step that made the array at `at`, which has that many elements.
static Front *find_front(Sweep *sweep, StepArray at, int64_t elements) {
    if (!find_source(sweep->inquiry, &at, NULL))
        return NULL;
    Front *front = g_tree_lookup(sweep->fronts, &at);
    if (!front) {
        front = g_new(Front, 1);
        *front = (Front){at, elements};
        g_tree_insert(sweep->fronts, &front->made, front);
    }
    return front;
}

static Mark add_trail(Sweep *sweep, Trail trail) {
    g_array_append_val(sweep->trails, trail);
    return sweep->trails->len - 1;
}

static bool needs_mark(Front *front, int64_t position) {
    if (!front->marks)
        front->marks = g_new0(Mark, front->elements);
    return position < front->elements && front->marks[position] == UNMARKED;
}

static void set_mark(Front *front, int64_t position, Mark mark) {
    front->marks[position] = mark;
    front->marked++;
}

static void mark_rest(Front *front, Mark mark) {
    if (!front->marks)
        front->marks = g_new0(Mark, front->elements);
    for (int64_t i = 0, count = front->marked < front->elements ? front->elements : 0; i < count;
         i++)
        front->marks[i] = front->marks[i] ?: mark;
    front->marked = front->elements;
}

// ---- The visitor

static bool wants(Mapping *mapping, int input) {
    StepView *view = (StepView *)mapping;
    Sweep *sweep = view->data;
    // A comparison that is false owes nothing to a 0 that it compared.
    if (mapping->relation == RELATION_COMPUTES &&
        (sweep->seek == HLO_SEEK_VALUE || mapping->instruction->opcode == HLO_OP_COMPARE))
        return false;
    Outlet *outlet = &sweep->outlets[input];
    if (outlet->interest == UNASKED) {
        const HloTraceStep *operand = step_view_operand(view, input);
        int64_t sought = operand ? count_sought(sweep->seek, operand->statistics) : 0;
        outlet->interest = sought > 0 ? WANTED : UNWANTED;
        outlet->all_sought = sought > 0 && sought == operand->statistics.elements;
    }
    return outlet->interest == WANTED;
}

// Whether the result owes its kind to this feeder.
static bool accounts_for(StepView *view, const Sweep *sweep, int input, int64_t position) {
    Relation relation = view->mapping.relation;
    bool must_equal = relation == RELATION_SELECTS && sweep->seek != HLO_SEEK_NAN;
    if (relation == RELATION_MOVES || (sweep->outlets[input].all_sought && !must_equal))
        return true;
    const HloLiteral *value = step_view_value(&view->mapping, input);
    if (!value || position >= value->elements)
        return false;
    double number = hlo_statistics_element(value, position);
    if (!must_equal)
        return is_sought(sweep->seek, number);
    const HloLiteral *result = step_view_result_array(view);
    return result && number == hlo_statistics_element(result, sweep->position);
}

static Front *front_of_input(StepView *view, int input) {
    Sweep *sweep = view->data;
    Outlet *outlet = &sweep->outlets[input];
    const Input *from = &view->mapping.inputs[input];
    if (!outlet->front && step_view_operand(view, input))
        outlet->front = find_front(sweep, (StepArray){view->facts[input].step, from->array},
                                   hlo_size_product(from->dims));
    return outlet->front;
}

static Mark extend_trail(StepView *view, int input) {
    Sweep *sweep = view->data;
    Outlet *outlet = &sweep->outlets[input];
    if (outlet->last_fed == sweep->mark)
        return outlet->last_trail;
    if (!outlet->trails)
        outlet->trails = g_hash_table_new(NULL, NULL);
    void *key = GUINT_TO_POINTER(sweep->mark);
    outlet->last_fed = sweep->mark;
    outlet->last_trail = GPOINTER_TO_UINT(g_hash_table_lookup(outlet->trails, key));
    if (outlet->last_trail == UNMARKED) {
        const Input *from = &view->mapping.inputs[input];
        outlet->last_trail = add_trail(sweep, (Trail){view->made.step.number, from->operand,
                                                      from->array, sweep->mark, sweep->position});
        g_hash_table_insert(outlet->trails, key, GUINT_TO_POINTER(outlet->last_trail));
    }
    return outlet->last_trail;
}

static bool take(Mapping *mapping, int input, int64_t position) {
    StepView *view = (StepView *)mapping;
    if (position < 0 || !wants(mapping, input) || !accounts_for(view, view->data, input, position))
        return false;
    Front *front = front_of_input(view, input);
    if (front && needs_mark(front, position))
        set_mark(front, position, extend_trail(view, input));
    return true;
}

// ---- Visiting a step

static void note_maker(Sweep *sweep, const HloTraceStep *step) {
    HloMakerList *makers = &sweep->finding->makers;
    int place = GPOINTER_TO_INT(g_hash_table_lookup(sweep->makers, step->instruction));
    if (!place) {
        HLO_APPEND(sweep->inquiry->arena, *makers, ((HloMaker){step->instruction, HLO_NO_STEP}));
        place = makers->count;
        g_hash_table_insert(sweep->makers, (void *)step->instruction, GINT_TO_POINTER(place));
    }
    HloMaker *maker = &makers->at[place - 1];
    maker->steps += maker->first_step != step->number;
    maker->first_step = step->number;
}

// Steps come latest first, so each birth is the earliest so far. But an argument was there before
// any step, wherever its parameter stands.
static void note_birth(Sweep *sweep, const Front *front) {
    Finding *finding = sweep->finding;
    if (sweep->found_mark != UNMARKED && latest_first(&front->made, &finding->made, NULL) == 0)
        return;
    note_maker(sweep, &front->made.step);
    if (sweep->found_mark != UNMARKED && is_argument(&finding->made.step) &&
        !is_argument(&front->made.step))
        return;
    finding->made = front->made;
    finding->position = sweep->position;
    sweep->found_mark = sweep->mark;
}

static void feed_marked(Sweep *sweep, StepView *view, Front *front, int64_t position) {
    if (position >= front->elements || front->marks[position] == UNMARKED)
        return;
    sweep->position = position;
    sweep->mark = front->marks[position];
    if (!view->mapping.feed(&view->mapping, position))
        note_birth(sweep, front);
    front->marks[position] = UNMARKED;
    front->marked--;
}

// A loop may update a large array a row at a time. Only the row is looked at; the other marks pass
// to the array before the update as they are.
static void visit_update(Sweep *sweep, StepView *view, Front *front) {
    const Mapping *mapping = &view->mapping;
    HloInts update = mapping->inputs[1].dims;
    int64_t offset[HLO_MAX_RANK] = {0}, index[HLO_MAX_RANK];
    for (int64_t left = hlo_size_product(update); left > 0; left--) {
        for (int d = 0; d < update.count; d++)
            index[d] = update_corner(mapping)[d] + offset[d];
        feed_marked(sweep, view, front, hlo_index_to_position(mapping->dims, index));
        hlo_index_next(update, offset);
    }
    Front *earlier = front->marked > 0 ? front_of_input(view, 0) : NULL;
    if (earlier && !earlier->marks && earlier->elements == front->elements) {
        earlier->marks = g_steal_pointer(&front->marks);
        earlier->marked = front->marked;
    }
    for (int64_t i = 0; earlier && front->marks && i < front->elements; i++)
        if (front->marks[i] != UNMARKED && needs_mark(earlier, i))
            set_mark(earlier, i, front->marks[i]);
}

// Whether each element of each operand feeds some element of the result, a reduction's start aside.
static bool reads_everything(const HloInstruction *instruction) {
    switch (instruction->opcode) {
    case HLO_OP_BROADCAST:
    case HLO_OP_CONCATENATE:
    case HLO_OP_DOT:
    case HLO_OP_REDUCE:
    case HLO_OP_RESHAPE:
    case HLO_OP_TRANSPOSE: return true;
    case HLO_OP_SELECT: return false;
    default: return hlo_opcode_is_elementwise(instruction->opcode);
    }
}

static bool has_one_mark(const Front *front) {
    return front->marked == front->elements &&
           memcmp(front->marks, front->marks + 1, (front->elements - 1) * sizeof(Mark)) == 0;
}

// Some steps after a NaN is born, whole arrays hold nothing else. Those need no index mapping.
// Returns false where the step is not of that kind.
static bool visit_whole(Sweep *sweep, StepView *view, const Front *front) {
    Mapping *mapping = &view->mapping;
    if (sweep->seek != HLO_SEEK_NAN || !reads_everything(mapping->instruction) ||
        !has_one_mark(front))
        return false;
    bool is_fed = false;
    for (int input = 0; input < mapping->input_count; input++) {
        if (!wants(mapping, input))
            continue;
        bool is_start =
            mapping->instruction->opcode == HLO_OP_REDUCE && input >= mapping->input_count / 2;
        if (is_start || !sweep->outlets[input].all_sought)
            return false;
        is_fed = true;
    }
    sweep->position = 0;
    sweep->mark = front->marks[0];
    for (int input = 0; input < mapping->input_count; input++) {
        Front *earlier = wants(mapping, input) ? front_of_input(view, input) : NULL;
        if (earlier)
            mark_rest(earlier, extend_trail(view, input));
    }
    return is_fed;
}

static void visit(Sweep *sweep, Front *front) {
    static const Visitor visitor = {step_view_value, wants, take};
    g_auto(StepView) view = {0};
    if (front->marked == 0 || !step_view_init(&view, sweep->inquiry, front->made, &visitor, sweep))
        return;
    Mapping *mapping = &view.mapping;
    sweep->outlets = HLO_NEW(mapping->arena, Outlet, mapping->input_count);
    front->elements = MIN(front->elements, hlo_size_product(mapping->dims));
    if (mapping->instruction->opcode == HLO_OP_DYNAMIC_UPDATE_SLICE)
        visit_update(sweep, &view, front);
    else if (!visit_whole(sweep, &view, front))
        for (int64_t position = 0; front->marked > 0 && position < front->elements; position++)
            feed_marked(sweep, &view, front, position);
    for (int input = 0; input < mapping->input_count; input++)
        g_clear_pointer(&sweep->outlets[input].trails, g_hash_table_unref);
}

// ---- The whole sweep

static void mark_start(Sweep *sweep, StepArray at, const HloLiteral *array, int64_t position) {
    int64_t end = position == EVERY_ELEMENT ? array->elements : position + 1;
    Front *front = NULL;
    Mark trail = add_trail(sweep, (Trail){at.step.number, .array = at.array});
    for (int64_t i = MAX(position, 0); i < end; i++) {
        if (position == EVERY_ELEMENT && !is_sought(sweep->seek, hlo_statistics_element(array, i)))
            continue;
        if (!front && !(front = find_front(sweep, at, array->elements)))
            return;
        if (needs_mark(front, i))
            set_mark(front, i, trail);
    }
}

// Goes over one trail again, to list the steps that it passed, from its far end.
static bool retrace(Inquiry *inquiry, Trail trail, Finding *finding) {
    GArray *path = finding->path;
    StepArray at = {.array = trail.array};
    g_autoptr(GArray) passed = g_array_new(false, false, sizeof(HloWaypoint));
    if (!hlo_trace_step(inquiry->trace, trail.step, &at.step, &inquiry->error))
        return false;
    if (trail.previous != UNMARKED) {
        if (at.step.instruction->opcode == HLO_OP_SELECT && !finding->choice.step) {
            finding->choice.step = trail.step;
            finding->choice.position = trail.position;
        }
        g_array_append_vals(passed, &(HloWaypoint){trail.step, at.step.instruction}, 1);
        if (!find_step_before(inquiry, hlo_operand(at.step.instruction, trail.operand), trail.step,
                              &at.step))
            return false;
    }
    if (!find_source(inquiry, &at, passed))
        return false;
    for (unsigned i = passed->len; i-- > 0;) {
        HloWaypoint waypoint = g_array_index(passed, HloWaypoint, i);
        if (waypoint.step > g_array_index(path, HloWaypoint, path->len - 1).step)
            g_array_append_val(path, waypoint);
    }
    return true;
}

static int by_first_step(const void *left, const void *right) {
    const HloMaker *a = left, *b = right;
    return (a->first_step > b->first_step) - (a->first_step < b->first_step);
}

static void conclude(Sweep *sweep) {
    Finding *finding = sweep->finding;
    qsort(finding->makers.at, finding->makers.count, sizeof(HloMaker), by_first_step);
    finding->path = g_array_new(false, false, sizeof(HloWaypoint));
    HloWaypoint birth = {finding->made.step.number, finding->made.step.instruction};
    g_array_append_val(finding->path, birth);
    for (Mark mark = sweep->found_mark; mark != UNMARKED;) {
        Trail trail = g_array_index(sweep->trails, Trail, mark);
        if (!retrace(sweep->inquiry, trail, finding))
            return;
        finding->start_array = trail.array;
        mark = trail.previous;
    }
}

bool sweep(Inquiry *inquiry, HloSeek seek, StepArray start, int64_t position, Finding *finding) {
    g_autoptr(GTree) fronts = g_tree_new_full(latest_first, NULL, NULL, (GDestroyNotify)front_free);
    g_autoptr(GArray) trails = g_array_new(false, false, sizeof(Trail));
    g_autoptr(GHashTable) makers = g_hash_table_new(NULL, NULL);
    Sweep state = {inquiry, seek, fronts, trails, .finding = finding, .makers = makers};
    add_trail(&state, (Trail){0}); // in the place of UNMARKED

    g_autoptr(GPtrArray) arrays = fetch_arrays(inquiry, start.step.number);
    for (int array = 0; arrays && array < (int)arrays->len; array++)
        if (position == EVERY_ELEMENT || array == start.array)
            mark_start(&state, (StepArray){start.step, array}, arrays->pdata[array], position);

    while (!inquiry->error && g_tree_nnodes(fronts) > 0) {
        g_autoptr(Front) front = g_tree_node_value(g_tree_node_first(fronts));
        g_tree_steal(fronts, &front->made);
        if (hlo_progress_update(inquiry->progress, start.step.number - front->made.step.number,
                                start.step.number + 1, &inquiry->error))
            visit(&state, front);
    }
    if (!inquiry->error && state.found_mark != UNMARKED)
        conclude(&state);
    return !inquiry->error;
}

void finding_clear(Finding *finding) {
    g_clear_pointer(&finding->path, g_array_unref);
}
