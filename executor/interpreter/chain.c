#include "executor/interpreter/chain-private.h"

#include "executor/arithmetic/flush-private.h"
#include "executor/kernels/elementwise/loops-private.h"
#include "executor/runtime/buffer_pool-private.h"

enum {
    MOST_LINKS = 512,
    LINKS_PER_STEP = 4, // itself and its operands
    BLOCK_ELEMENTS = 2048,
    STAGGER_BYTES = 320, // between blocks, or loads would wait for stores a page away
    // A chain that keeps more than this alive runs before another large array is made.
    MOST_WAITING_BYTES = 4 << 20,
};

// A broadcast as rows: either all are the source, or each repeats one element of it, in turn.
typedef struct {
    int64_t row_length, rows; // after so many, they repeat
    bool repeats_elements;
} Spread;

// A value in the chain.
typedef struct {
    enum { INPUT, BROADCAST, OPERATION } kind;
    HloLiteral *value; // NULL for a scalar that stands for an array
    int element_bytes;
    int operands[3], operand_count;
    HloElementwise operation;
    HloLiteral *source;
    Spread spread;

    // While the chain runs:
    int last_use;
    bool is_spare; // an input that nothing is going to read any more
    char *array;   // NULL where the value is in a block of each thread's
    int64_t block; // its offset there
} Link;

struct Chain {
    HloRuntime *runtime;
    int64_t elements, input_bytes;
    int count;
    char *blocks;
    int64_t block_bytes; // for each thread
    Link links[MOST_LINKS];
};

Chain *chain_new(HloRuntime *runtime) {
    Chain *chain = g_new(Chain, 1);
    chain->runtime = runtime;
    chain->count = 0;
    chain->input_bytes = 0;
    return chain;
}

void chain_clear(Chain *chain) {
    for (int i = 0; i < chain->count; i++) {
        buffer_pool_release(chain->runtime, chain->links[i].value);
        buffer_pool_release(chain->runtime, chain->links[i].source);
    }
    chain->count = 0;
    chain->input_bytes = 0;
}

void chain_free(Chain *chain) {
    if (chain)
        chain_clear(chain);
    g_free(chain);
}

// ---- Adding

// False unless the dimensions that the source fills are neighbours, and in their order.
static bool find_spread(const HloInstruction *broadcast, Spread *spread) {
    const HloShape *source = hlo_operand(broadcast, 0)->shape, *shape = broadcast->shape;
    HloInts places = hlo_attr_ints(broadcast, HLO_ATTR_DIMENSIONS);
    int64_t strides[HLO_MAX_RANK], inner = 0, covered = 1;
    hlo_row_major_strides(hlo_shape_dims(shape), strides);
    for (int d = source->rank - 1; d >= 0; covered *= source->dims[d--]) {
        if (source->dims[d] == 1)
            continue;
        inner = inner ?: strides[places.at[d]];
        if (strides[places.at[d]] != inner * covered)
            return false;
    }
    *spread = inner == 1 ? (Spread){covered, shape->elements / covered, false}
                         : (Spread){inner ?: shape->elements, covered, true};
    return true;
}

static bool keeps_its_bits(const HloInstruction *instruction) {
    const HloShape *shape = instruction->shape;
    if (instruction->opcode == HLO_OP_RESHAPE)
        return true;
    return instruction->opcode == HLO_OP_BITCAST_CONVERT && hlo_types[shape->type].bits >= 16 &&
           hlo_operand(instruction, 0)->shape->elements == shape->elements &&
           !hlo_type_is_complex(shape->type);
}

bool chain_takes(const HloInstruction *instruction) {
    if (instruction->shape->elements < POOL_SMALLEST_ARRAY ||
        !hlo_shape_is_array(instruction->shape))
        return false;
    if (instruction->opcode == HLO_OP_BROADCAST)
        return find_spread(instruction, &(Spread){0});
    return hlo_opcode_is_elementwise(instruction->opcode) || keeps_its_bits(instruction);
}

static int append(Chain *chain, const Link *link) {
    chain->links[chain->count] = *link;
    return chain->count++;
}

static int link_scalar(Chain *chain, HloLiteral *scalar) {
    for (int i = chain->count - 1; i >= 0; i--)
        if (!chain->links[i].value && hlo_literal_identical(chain->links[i].source, scalar))
            return i;
    return append(chain,
                  &(Link){BROADCAST, .element_bytes = hlo_type_bytes(scalar->type),
                          .source = hlo_literal_ref(scalar), .spread = {chain->elements, 1, true}});
}

static int link_operand(Chain *chain, HloLiteral *operand) {
    if (operand->rank == 0)
        return link_scalar(chain, operand);
    for (int i = chain->count - 1; i >= 0; i--)
        if (chain->links[i].value == operand)
            return i;
    chain->input_bytes += hlo_literal_bytes(operand);
    return append(chain, &(Link){INPUT, hlo_literal_ref(operand), hlo_type_bytes(operand->type)});
}

HloLiteral *chain_add(Chain *chain, HloKernel *kernel, HloLiteral *const *operands,
                      GError **error) {
    const HloInstruction *instruction = kernel->instruction;
    const HloShape *shape = instruction->shape;
    bool is_broadcast = instruction->opcode == HLO_OP_BROADCAST;
    bool must_run = chain->count > MOST_LINKS - LINKS_PER_STEP ||
                    chain->elements != shape->elements || (is_broadcast && !operands[0]->data);
    if (keeps_its_bits(instruction) && operands[0]->data) // a view costs nothing
        return hlo_kernel_execute(kernel, chain->runtime, operands, 0, error);
    if (must_run && !chain_run(chain, error))
        return NULL;
    chain->elements = shape->elements;

    Link link = {OPERATION, hlo_literal_new_promise(shape->type, hlo_shape_dims(shape)),
                 hlo_type_bytes(shape->type)};
    if (is_broadcast) {
        link.kind = BROADCAST;
        link.source = hlo_literal_ref(operands[0]);
        find_spread(instruction, &link.spread);
    } else {
        link.operation = keeps_its_bits(instruction) ? hlo_elementwise_copy(shape->type)
                                                     : *hlo_elementwise_of(kernel);
        for (; link.operand_count < link.operation.arity; link.operand_count++)
            link.operands[link.operand_count] = link_operand(chain, operands[link.operand_count]);
    }
    append(chain, &link);
    return hlo_literal_ref(link.value);
}

bool chain_make_way(Chain *chain, const HloInstruction *instruction, HloLiteral *const *operands,
                    GError **error) {
    HloOpcode opcode = instruction->opcode;
    if (chain->count == 0 || opcode == HLO_OP_TUPLE || opcode == HLO_OP_GET_TUPLE_ELEMENT)
        return true;
    bool can_wait =
        chain->input_bytes <= MOST_WAITING_BYTES || instruction->shape->bytes < POOL_SMALLEST_ARRAY;
    for (int i = 0; i < instruction->operands.count; i++)
        can_wait &= operands[i]->data != NULL; // which a tuple's is not either
    return can_wait || chain_run(chain, error);
}

// ---- Finding a place for each value

static bool is_constant(const Link *link) {
    return link->kind == BROADCAST && link->source->elements == 1 && !link->array;
}

// A result takes the memory of an input that has been read for the last time, if there is one.
static bool keep_promise(Chain *chain, Link *result, GError **error) {
    HloLiteral *promise = result->value;
    for (Link *link = chain->links; link != result && !promise->data; link++) {
        if (link->is_spare && link->value->type == promise->type) {
            link->is_spare = false;
            hlo_literal_fulfil(promise, link->value);
        }
    }
    if (!promise->data) {
        g_autoptr(HloLiteral) array =
            buffer_pool_take(chain->runtime, promise->type, hlo_literal_dims(promise), error);
        if (!array)
            return false;
        hlo_literal_fulfil(promise, array);
    }
    result->array = promise->data;
    return true;
}

// A constant's block is filled ahead of the others, so it shares with none.
static void find_block(Chain *chain, int place) {
    Link *link = &chain->links[place];
    for (int i = place - 1; i >= 0 && !is_constant(link); i--) {
        Link *earlier = &chain->links[i];
        if (!earlier->array && !is_constant(earlier) && earlier->last_use < place &&
            earlier->element_bytes == link->element_bytes) {
            link->block = earlier->block;
            earlier->last_use = MOST_LINKS;
            return;
        }
    }
    link->block = chain->block_bytes;
    chain->block_bytes += (int64_t)BLOCK_ELEMENTS * link->element_bytes + STAGGER_BYTES;
}

static bool place_values(Chain *chain, GError **error) {
    Link *links = chain->links;
    for (int i = 0; i < chain->count; i++) {
        links[i].last_use = i;
        for (int j = 0; j < links[i].operand_count; j++)
            links[links[i].operands[j]].last_use = i;
    }
    chain->block_bytes = 0;
    for (int i = 0; i < chain->count; i++) {
        Link *link = &links[i];
        for (int j = 0; j < link->operand_count; j++) {
            Link *operand = &links[link->operands[j]];
            if (operand->kind == INPUT && operand->last_use == i)
                operand->is_spare = hlo_literal_is_exclusive(operand->value);
        }
        if (link->kind == INPUT)
            link->array = link->value->data;
        else if (!link->value || hlo_literal_is_exclusive(link->value))
            find_block(chain, i);
        else if (!keep_promise(chain, link, error))
            return false;
    }
    return true;
}

// ---- Running

static void fill_spread(const Link *link, char *to, int64_t position, int64_t count) {
    Spread spread = link->spread;
    const int64_t strides[] = {spread.repeats_elements, !spread.repeats_elements};
    while (count > 0) {
        int64_t row = position / spread.row_length % spread.rows;
        int64_t column = position % spread.row_length;
        int64_t width = MIN(spread.row_length - column, count);
        int64_t height = width < spread.row_length ? 1 : MIN(count / width, spread.rows - row);
        hlo_copy_strided(NULL, to, NULL,
                         hlo_element_address(link->source, spread.repeats_elements ? row : column),
                         strides, HLO_INTS(height, width), link->element_bytes);
        to += height * width * link->element_bytes;
        position += height * width;
        count -= height * width;
    }
}

static inline char *address_of(const Link *link, char *blocks, int64_t position) {
    return link->array ? link->array + position * link->element_bytes : blocks + link->block;
}

static void run_range(void *data, int64_t begin, int64_t end, int worker) {
    const Chain *chain = data;
    if (!hlo_runtime_may_go_on(chain->runtime, NULL))
        return;
    char *blocks = chain->blocks + worker * chain->block_bytes;
    for (int64_t position = begin; position < end; position += BLOCK_ELEMENTS) {
        int64_t count = MIN(BLOCK_ELEMENTS, end - position);
        for (const Link *link = chain->links; link != chain->links + chain->count; link++) {
            char *out = address_of(link, blocks, position);
            const void *in[3];
            for (int i = 0; i < link->operand_count; i++)
                in[i] = address_of(&chain->links[link->operands[i]], blocks, position);
            if (link->kind == OPERATION)
                hlo_elementwise_run(&link->operation, out, in, count);
            else if (link->kind == BROADCAST && (position == begin || !is_constant(link)))
                fill_spread(link, out, position, count);
        }
    }
}

bool chain_run(Chain *chain, GError **error) {
    if (chain->count == 0)
        return true;
    HloRuntime *runtime = chain->runtime;
    if (!place_values(chain, error))
        return false;
    g_auto(HloScratch) scratch = hlo_scratch_open(runtime);
    chain->blocks =
        hlo_scratch_take(&scratch, hlo_thread_count(runtime) * chain->block_bytes, error);
    if (!chain->blocks)
        return false;
    g_auto(FloatMode) outer = float_mode_enter(runtime->options.arithmetic);
    hlo_split_work(runtime, chain->elements, HLO_GRAIN, run_range, chain);
    chain_clear(chain);
    return hlo_runtime_may_go_on(runtime, error);
}
