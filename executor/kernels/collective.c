// Collectives on the one device that there is, where each passes its operands on.
#include "executor/kernels/arrays-private.h"
#include "executor/kernels/families-private.h"

static HloLiteral *operands_as_value(const HloShape *shape, HloLiteral *const *operands,
                                     int count) {
    return shape->type == HLO_TUPLE && (count > 1 || operands[0]->type != HLO_TUPLE)
               ? hlo_literal_new_tuple(operands, count)
               : hlo_literal_ref(operands[0]);
}

// Whether a list of devices, such as "{{0,1}}", "[2,4]<=[8]" or "mesh['x'=4] {'x'}", has any but
// the first. The two compact forms open with sizes.
static bool names_other_devices(const char *list) {
    bool has_sizes = list[0] != '{', quoted = false;
    for (const char *c = list; *c && !(has_sizes && !quoted && *c == ']'); c++) {
        quoted ^= *c == '\'';
        if (!quoted && g_ascii_isdigit(*c) && g_ascii_strtoull(c, NULL, 10) > has_sizes)
            return true;
    }
    return false;
}

// A device that no pair names as a target receives zeros.
static HloLiteral *receive(const HloInstruction *instruction, const HloShape *shape,
                           HloLiteral *const *operands, GError **error) {
    const char *pairs = hlo_attr_text(instruction, HLO_ATTR_SOURCE_TARGET_PAIRS);
    return pairs && !strchr(pairs, '0')
               ? hlo_literal_new_zeros(shape, error)
               : operands_as_value(shape, operands, instruction->operands.count);
}

static HloLiteral *exchange(HloKernel *kernel, HloRuntime *runtime, HloLiteral *const *operands,
                            GError **error) {
    return receive(kernel->instruction, kernel->instruction->shape, operands, error);
}

// The value of an operation in flight is (sources, destinations, context...).
static HloLiteral *start(HloKernel *kernel, HloRuntime *runtime, HloLiteral *const *operands,
                         GError **error) {
    const HloInstruction *instruction = kernel->instruction;
    const HloShape *const *shapes = instruction->shape->members.at;
    g_autoptr(HloLiteral) value = hlo_literal_new_tuple(NULL, instruction->shape->members.count);
    value->members.at[0] = operands_as_value(shapes[0], operands, instruction->operands.count);
    for (int i = 1; i < value->members.count; i++)
        if (!(value->members.at[i] = i == 1 ? receive(instruction, shapes[i], operands, error)
                                            : hlo_literal_new_zeros(shapes[i], error)))
            return NULL;
    return g_steal_pointer(&value);
}

static bool give_zero(HloKernel *kernel, HloRuntime *runtime, HloLiteral *const *operands,
                      HloLiteral *result, GError **error) {
    memset(result->data, 0, hlo_literal_bytes(result));
    return true;
}

static bool exchange_rows(HloKernel *kernel, HloRuntime *runtime, HloLiteral *const *operands,
                          HloLiteral *result, GError **error) {
    enum { INPUT, OUTPUT, INPUT_OFFSETS, SEND_SIZES, OUTPUT_OFFSETS };
    const HloLiteral *input = operands[INPUT];
    int64_t row = hlo_size_product((HloInts){input->dims + 1, input->rank - 1});
    hlo_copy_unless_same(runtime, result, operands[OUTPUT]);
    for (int64_t i = 0; i < operands[SEND_SIZES]->elements; i++) {
        int64_t from = hlo_read_index(operands[INPUT_OFFSETS], i);
        int64_t to = hlo_read_index(operands[OUTPUT_OFFSETS], i);
        int64_t count = hlo_read_index(operands[SEND_SIZES], i);
        if (from < 0 || to < 0 || count < 0 || count > input->dims[0] - from ||
            count > result->dims[0] - to)
            return hlo_instruction_fail(kernel->instruction, error, HLO_ERROR_INVALID,
                                        "transfer %" PRId64 " moves %" PRId64 " rows from %" PRId64
                                        " to %" PRId64 ", which is outside the arrays",
                                        i, count, from, to);
        memcpy(hlo_element_address(result, to * row), hlo_element_address(input, from * row),
               count * row * hlo_type_bytes(input->type));
    }
    return true;
}

static bool header_counts_several(const HloInstruction *instruction, const char *name) {
    const char *count = hlo_module_attribute(instruction->parent->module, name);
    return count && g_ascii_strtoull(count, NULL, 10) > 1;
}

static bool changes_size(const HloInstruction *instruction) {
    const HloShape *result = instruction->shape;
    if (instruction->opcode == HLO_OP_ALL_GATHER_START)
        result = result->members.at[1];
    else if (instruction->opcode != HLO_OP_ALL_GATHER &&
             instruction->opcode != HLO_OP_REDUCE_SCATTER)
        return false;
    for (int i = 0; i < instruction->operands.count; i++)
        if (!hlo_shape_compatible(result->type == HLO_TUPLE ? result->members.at[i] : result,
                                  hlo_operand(instruction, i)->shape))
            return true;
    return false;
}

static bool spans_devices(const HloInstruction *instruction) {
    const char *groups = hlo_attr_text(instruction, HLO_ATTR_REPLICA_GROUPS);
    const char *pairs = hlo_attr_text(instruction, HLO_ATTR_SOURCE_TARGET_PAIRS);
    HloOpcode opcode = instruction->opcode;
    return opcode != HLO_OP_COPY_START &&
           ((opcode != HLO_OP_REPLICA_ID && header_counts_several(instruction, "num_partitions")) ||
            (opcode != HLO_OP_PARTITION_ID &&
             header_counts_several(instruction, "replica_count")) ||
            (groups && names_other_devices(groups)) || (pairs && names_other_devices(pairs)) ||
            changes_size(instruction));
}

bool hlo_select_collective(HloKernel *kernel, const HloRunOptions *options, GError **error) {
    const HloInstruction *instruction = kernel->instruction;
    if (spans_devices(instruction))
        return hlo_instruction_fail(
            instruction, error, HLO_ERROR_UNSUPPORTED,
            "this %s needs other devices, as the module is already split over several; run a dump "
            "from before partitioning, such as before_optimizations, or lower it for one device",
            hlo_instruction_opcode_name(instruction));
    switch (instruction->opcode) {
    case HLO_OP_PARTITION_ID:
    case HLO_OP_REPLICA_ID: kernel->fill = give_zero; break;
    case HLO_OP_RAGGED_ALL_TO_ALL:
        kernel->fill = exchange_rows;
        kernel->overwrites = 1U << 1;
        break;
    case HLO_OP_ALL_GATHER_START:
    case HLO_OP_COLLECTIVE_PERMUTE_START:
    case HLO_OP_COPY_START: kernel->make = start; break;
    default: kernel->make = exchange;
    }
    return true;
}
