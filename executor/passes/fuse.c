// Wraps everything that can be generated in fusions, so that each fusion is one kernel.
//
// Walking backwards, it decides for each instruction whether its value is stored, and then it is
// the root of a fusion, or is computed inside the fusions that read it. That depends on its
// *readings*: one for each fusion and each order of indices in which that would compute it.
#include "executor/passes/passes-private.h"

#include "executor/passes/fusible-private.h"
#include "libgraph/base/hash.h"
#include "libgraph/ir/clone.h"
#include "libgraph/semantics/update.h"

enum {
    MOST_READINGS = 4,
    MOST_INSTRUCTIONS = 256, // in one loop; LLVM's time grows faster than their number
    MOST_REPEATED_DEPTH = 3, // of cheap instructions that several readings each compute again
    FEW_ELEMENTS = 16,
    MOST_ROLLED_PIECES = 3,
    FIRST_CACHE = 32 << 10, // bytes
    HEAVY = 32,             // a weight that is worth a loop of its own
    MOST_WEIGHT = 224,      // that a loop holds; the rest of it is for scalars
};

typedef struct {
    uint64_t readings[MOST_READINGS];
    int reading_count; // one past the most stands for any more
    int depth, repeated_depth;
    int weight;       // the element-wise instructions that are computed for this one alone
    bool reread;      // some reading needs an element many times, as through a broadcast
    bool needs_array; // some user cannot compute it in passing
    FusionRole role;
    bool stored, inlined; // the decision; a broadcast can be both
} Demand;

typedef struct {
    Demand *demands; // by index
    int count;
    GHashTable *originals; // from a new fusion to its root, where that is also inlined
} Fusing;

static void add_reading(Demand *demand, uint64_t reading) {
    for (int i = 0; i < MIN(demand->reading_count, MOST_READINGS); i++)
        if (demand->readings[i] == reading)
            return;
    if (demand->reading_count < MOST_READINGS)
        demand->readings[demand->reading_count] = reading;
    demand->reading_count = MIN(demand->reading_count + 1, MOST_READINGS + 1);
}

static bool rereads(const HloInstruction *user, const HloInstruction *operand) {
    if (operand->shape->elements == 1) // it is computed once, outside the loops
        return false;
    switch (user->opcode) {
    case HLO_OP_BROADCAST: return user->shape->elements > operand->shape->elements;
    case HLO_OP_GATHER: return user->shape->elements > operand->shape->elements;
    case HLO_OP_SCATTER: // what it reads an element at a time is better computed in vectors first
        return operand == hlo_operand(user, 1) || !scattered_rows(user).are_long;
    case HLO_OP_REDUCE_WINDOW:
        HLO_EACH (dim, hlo_attr_window(user))
            if (dim.size > dim.stride)
                return true;
        return false;
    default: return false;
    }
}

static bool unrolls(const HloInstruction *instruction, FusionRole role) {
    return role == ROLE_ELEMENT &&
           (instruction->opcode == HLO_OP_REDUCE_WINDOW || instruction->opcode == HLO_OP_REDUCE ||
            instruction->opcode == HLO_OP_GATHER);
}

// An update needs its array. One that writes a small part is also told where, so that a recording
// can follow it without reading the rest.
static bool takes_from_outside(const HloInstruction *user, int place) {
    if (!updates_operand(user))
        return false;
    return place == 0 || (hlo_is_partial_update(user) && hlo_update_is_index(user, place) &&
                          hlo_operand(user, place)->opcode != HLO_OP_CONSTANT);
}

static void pass_demand_on(const HloInstruction *user, const Demand *from, int place, Demand *to) {
    const HloInstruction *operand = hlo_operand(user, place);
    bool stays_an_alias = user->opcode == HLO_OP_RESHAPE && from->stored;
    if (from->role == ROLE_LIBRARY || stays_an_alias || takes_from_outside(user, place)) {
        to->needs_array = true;
        return;
    }
    bool same_indices = works_by_element(user) || user->opcode == HLO_OP_RESHAPE;
    bool is_uniform = operand->shape->elements == 1;
    uint64_t turn = same_indices ? 0 : hlo_hash_mix(user->id, place) & ~UINT64_C(0xffffffff);
    // A reading is its fusion's loop in the low half, and the movements since then in the high.
    uint64_t kept = is_uniform ? 0xffffffff : UINT64_MAX;
    uint64_t loop =
        (uint32_t)hlo_hash_mix(user->id, user->opcode == HLO_OP_CONCATENATE ? place : 0);
    if (from->stored)
        add_reading(to, (turn + loop) & kept);
    for (int i = 0; from->inlined && i < MIN(from->reading_count, MOST_READINGS); i++)
        add_reading(to, (turn + from->readings[i]) & kept);
    to->reread |= rereads(user, operand) || (from->inlined && from->reread && !is_uniform);
    // Unrolled loops inside one another would multiply, so each takes up most of the depth.
    int depth =
        (from->inlined ? from->depth : 0) + (unrolls(user, from->role) ? MOST_FUSION_DEPTH / 2 : 1);
    to->depth = MAX(to->depth, depth);
    if (!from->inlined)
        return;
    if (from->reading_count > MOST_READINGS)
        to->reading_count = from->reading_count;
    to->repeated_depth = MAX(to->repeated_depth, from->repeated_depth + (from->reading_count > 1 &&
                                                                         from->role != ROLE_VIEW));
}

static int64_t bytes_read(const HloInstruction *operand) {
    while (operand->operands.count == 1 && fusion_role(operand) == ROLE_VIEW)
        operand = hlo_operand(operand, 0);
    return operand->opcode == HLO_OP_IOTA ? 0 : operand->shape->bytes;
}

// Quick to compute, from about as many bytes as its stored value would have.
static bool is_cheaper_than_storing(const HloInstruction *instruction) {
    switch (instruction->opcode) {
    case HLO_OP_ABS:
    case HLO_OP_ADD:
    case HLO_OP_AND:
    case HLO_OP_BITCAST_CONVERT:
    case HLO_OP_COMPARE:
    case HLO_OP_CONVERT:
    case HLO_OP_MAXIMUM:
    case HLO_OP_MINIMUM:
    case HLO_OP_MULTIPLY:
    case HLO_OP_NEGATE:
    case HLO_OP_NOT:
    case HLO_OP_OR:
    case HLO_OP_SELECT:
    case HLO_OP_SUBTRACT: break;
    default: return false;
    }
    int64_t bytes = 0;
    HLO_EACH (operand, instruction->operands)
        bytes = hlo_size_add(bytes, bytes_read(operand));
    return instruction->shape->elements <= FEW_ELEMENTS ||
           bytes <= instruction->shape->bytes + instruction->shape->bytes / 2;
}

// Counts the instruction into each loop that reads it. False where one is full, or will be before
// a heavy calculation is all in. A cut here stores one value, but a cut through the middle of that
// would store every value that its two sides share, all the way back.
static bool find_room(GHashTable *sizes, const Demand *demand) {
    bool has_room = true;
    for (int i = 0; i < MIN(demand->reading_count, MOST_READINGS); i++) {
        void *loop = GUINT_TO_POINTER((uint32_t)demand->readings[i]);
        int size = GPOINTER_TO_INT(g_hash_table_lookup(sizes, loop)) + 1;
        g_hash_table_insert(sizes, loop, GINT_TO_POINTER(size));
        bool needs_own_loop = demand->weight >= HEAVY && demand->weight <= MOST_WEIGHT &&
                              size + demand->weight > MOST_WEIGHT;
        has_room &= size <= MOST_INSTRUCTIONS && !needs_own_loop;
    }
    return has_room;
}

// A few slices of one array, as in a roll. Choosing among them costs less than storing them,
// unless that stays in the first cache.
static bool is_roll(const HloInstruction *instruction) {
    if (instruction->opcode != HLO_OP_CONCATENATE || instruction->shape->bytes < FIRST_CACHE ||
        instruction->operands.count > MOST_ROLLED_PIECES)
        return false;
    const HloInstruction *source = NULL;
    HLO_EACH (piece, instruction->operands) {
        const HloInstruction *whole = piece->opcode == HLO_OP_SLICE ? hlo_operand(piece, 0) : piece;
        if (source && whole != source)
            return false;
        source = whole;
    }
    return true;
}

static void decide(const HloInstruction *instruction, Demand *demand, GHashTable *sizes) {
    HloOpcode opcode = instruction->opcode;
    demand->role = fusion_role(instruction);
    if (demand->role == ROLE_ROOT && is_roll(instruction))
        demand->role = ROLE_ELEMENT;
    demand->needs_array |= hlo_instruction_is_root(instruction);
    bool is_leaf = opcode == HLO_OP_CONSTANT || opcode == HLO_OP_IOTA;
    if (demand->role == ROLE_VIEW && (is_leaf || demand->depth < MOST_FUSION_DEPTH))
        demand->inlined = !demand->needs_array || is_leaf || opcode == HLO_OP_BROADCAST;
    else if (demand->role == ROLE_ELEMENT && !demand->needs_array && !demand->reread &&
             demand->depth < MOST_FUSION_DEPTH)
        demand->inlined =
            demand->reading_count == 1 ||
            (demand->reading_count <= MOST_READINGS &&
             demand->repeated_depth < MOST_REPEATED_DEPTH && is_cheaper_than_storing(instruction));
    // An overlapping window reads a pad many times, but a pad only decides what to read.
    if (opcode == HLO_OP_PAD && demand->role == ROLE_ELEMENT && !demand->needs_array &&
        demand->depth < MOST_FUSION_DEPTH)
        demand->inlined = demand->reading_count == 1;
    if (demand->inlined && demand->role == ROLE_ELEMENT)
        demand->inlined = find_room(sizes, demand);
    demand->stored = !demand->inlined || demand->needs_array;
}

// Where the paths from two instructions meet, or `none` if not soon.
static int find_meeting(const int *meetings, int a, int b, int none) {
    for (int steps = 0; a != b && MAX(a, b) != none && steps < MOST_INSTRUCTIONS; steps++) {
        int *earlier = a < b ? &a : &b;
        *earlier = meetings[*earlier];
    }
    return a == b ? a : none;
}

// An instruction adds to the weight of the one in which all its uses meet: its post-dominator.
static void weigh(const HloComputation *computation, Demand *demands) {
    int count = computation->instructions.count;
    g_autofree int *meetings = g_new(int, count);
    for (int i = count - 1; i >= 0; i--) {
        const HloInstruction *instruction = computation->instructions.at[i];
        bool passes_on = works_by_element(instruction) && instruction->users.count > 0;
        meetings[i] = passes_on ? instruction->users.at[0]->index : count;
        HLO_EACH (user, instruction->users)
            meetings[i] = find_meeting(meetings, meetings[i], user->index, count);
    }
    for (int i = 0; i < count; i++)
        if (meetings[i] < count)
            demands[meetings[i]].weight += demands[i].weight + 1;
}

static const Demand *demand_of(const Fusing *fusing, const HloInstruction *instruction) {
    static const Demand of_new_fusion = {.stored = true};
    return instruction->index < fusing->count ? &fusing->demands[instruction->index]
                                              : &of_new_fusion;
}

typedef struct {
    HloComputation *computation;
    GHashTable *copies, *parameters;
    GPtrArray *operands;
} Body;

static HloInstruction *pass_in(Body *body, HloInstruction *outside) {
    HloInstruction *parameter = g_hash_table_lookup(body->parameters, outside);
    if (!parameter) {
        g_autofree char *name = g_strconcat(outside->name, "_in", NULL);
        parameter =
            hlo_computation_add_parameter(body->computation, outside->shape,
                                          hlo_module_unique_name(body->computation->module, name));
        g_hash_table_insert(body->parameters, outside, parameter);
        g_ptr_array_add(body->operands, outside);
    }
    return parameter;
}

static HloInstruction *copy_in(const Fusing *fusing, Body *body, HloInstruction *original) {
    HloInstruction *copy = g_hash_table_lookup(body->copies, original);
    if (copy)
        return copy;
    g_autofree HloInstruction **operands = g_new(HloInstruction *, original->operands.count);
    for (int i = 0; i < original->operands.count; i++) {
        HloInstruction *operand = hlo_operand(original, i),
                       *unfused = g_hash_table_lookup(fusing->originals, operand);
        bool inlined =
            !takes_from_outside(original, i) && (unfused || demand_of(fusing, operand)->inlined);
        operands[i] =
            inlined ? copy_in(fusing, body, unfused ? unfused : operand) : pass_in(body, operand);
    }
    copy = hlo_instruction_clone(body->computation, original, operands);
    copy->name = original->name;
    g_hash_table_insert(body->copies, original, copy);
    return copy;
}

static HloInstruction *make_fusion(HloInstruction *root, void *data) {
    const Fusing *fusing = data;
    const Demand *demand = demand_of(fusing, root);
    if (!demand->stored || demand->role == ROLE_LIBRARY || root->opcode == HLO_OP_RESHAPE ||
        root->opcode == HLO_OP_CONSTANT)
        return NULL;
    HloModule *module = root->parent->module;
    g_autofree char *inner_name = g_strconcat("fused_", root->name, NULL),
                    *name = g_strconcat(root->name, "_fusion", NULL);
    g_autoptr(GHashTable) copies = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) parameters = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) operands = g_ptr_array_new();
    Body body = {hlo_module_add_computation(module, hlo_module_unique_name(module, inner_name)),
                 copies, parameters, operands};
    body.computation->root = copy_in(fusing, &body, root);

    HloInstruction *fusion = hlo_computation_add(
        root->parent, HLO_OP_FUSION, root->shape, hlo_module_unique_name(module, name),
        (HloInstruction **)operands->pdata, (int)operands->len);
    fusion->metadata = root->metadata;
    hlo_instruction_add_called(fusion, body.computation);
    hlo_attr_set_int(fusion, HLO_ATTR_FUSION_KIND,
                     root->opcode == HLO_OP_REDUCE ? HLO_FUSION_INPUT : HLO_FUSION_LOOP);
    if (demand->inlined)
        g_hash_table_insert(fusing->originals, fusion, root);
    return fusion;
}

static void fuse_computation(HloComputation *computation, const Roles *roles) {
    remove_dead_instructions(computation, roles);
    int count = computation->instructions.count;
    g_autofree Demand *demands = g_new0(Demand, count);
    g_autoptr(GHashTable) sizes = g_hash_table_new(NULL, NULL);
    weigh(computation, demands);
    for (int i = count - 1; i >= 0; i--) {
        const HloInstruction *instruction = computation->instructions.at[i];
        decide(instruction, &demands[i], sizes);
        for (int place = 0; place < instruction->operands.count; place++)
            pass_demand_on(instruction, &demands[i], place,
                           &demands[hlo_operand(instruction, place)->index]);
    }
    g_autoptr(GHashTable) originals = g_hash_table_new(NULL, NULL);
    rewrite_computation(computation, roles, make_fusion, &(Fusing){demands, count, originals});
}

bool pass_fuse(HloModule *module, GError **error) {
    g_auto(Roles) roles = roles_find(module);
    for (int id = 0; id < roles.count; id++)
        if (roles.is_stepped[id])
            fuse_computation(module->computations.at[id], &roles);
    return true;
}
