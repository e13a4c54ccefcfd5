// The builder makes a module one operation at a time, inferring each shape.
//
//     g_autoptr(HloBuilder) b = hlo_builder_new("scale");
//     HloInstruction *x = hlo_build_parameter(b, hlo_builder_shape(b, "f32[4]"), "x");
//     HloInstruction *y = hlo_build_binary(b, HLO_OP_MULTIPLY, x, hlo_build_scalar(b, HLO_F32, 2));
//     g_autoptr(HloModule) module = hlo_builder_finish(b, y, &error);
//
// The builder keeps its first error for hlo_builder_finish. After one, calls do nothing and return
// stand-ins, never NULL, so nothing needs checking on the way. What it returns belongs to the
// module, and what it is given is copied. A builder belongs to one thread at a time.
#pragma once

#include "libgraph/ir.h"

typedef struct HloBuilder HloBuilder;

// ---- Modules and computations

// Starts a module and its entry computation, both called `name`.
HloBuilder *hlo_builder_new(const char *name);
void hlo_builder_free(HloBuilder *builder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HloBuilder, hlo_builder_free)

// Hands over the tidy, verified module whose result is `root`, or reports the first error. After
// this the builder can only be freed.
HloModule *hlo_builder_finish(HloBuilder *builder, HloInstruction *root, GError **error);
// The first error so far, or NULL.
const GError *hlo_builder_error(const HloBuilder *builder);

// Operations between these two go into a computation of their own, for others to call. Pairs nest.
void hlo_builder_begin(HloBuilder *builder, const char *name);
HloComputation *hlo_builder_end(HloBuilder *builder, HloInstruction *root);
// The computation that applies a binary `opcode` to two scalars. It is made once.
HloComputation *hlo_builder_reducer(HloBuilder *builder, HloOpcode opcode, HloType type);

// ---- Names, metadata and shapes

// Names the next instruction. Others are named after their opcode, and a comparison after its
// direction. A name that is taken gains a number, and what HLO text cannot spell becomes `_`.
void hlo_builder_name_next(HloBuilder *builder, const char *name);
// Gives `metadata` to the instructions from here on. NULL gives them none.
void hlo_builder_set_metadata(HloBuilder *builder, const HloMetadata *metadata);

// "f32[2,3]", "f32[2,3]{0,1}" or "(s32[], f32[<=8])". An array with no layout is row-major.
const HloShape *hlo_builder_shape(HloBuilder *builder, const char *text);
const HloShape *hlo_builder_array_shape(HloBuilder *builder, HloType type, HloInts dims);
const HloShape *hlo_builder_tuple_shape(HloBuilder *builder, const HloShape *const *members,
                                        int count);

// ---- Sources

// It takes the computation's next number. `name` may be NULL.
HloInstruction *hlo_build_parameter(HloBuilder *builder, const HloShape *shape, const char *name);
// Takes a reference to `literal`.
HloInstruction *hlo_build_constant(HloBuilder *builder, HloLiteral *literal);
HloInstruction *hlo_build_scalar(HloBuilder *builder, HloType type, double value);
HloInstruction *hlo_build_iota(HloBuilder *builder, HloType type, HloInts dims, int64_t dimension);

// ---- Element-wise operations. Among arrays, a scalar is broadcast.

// These two also serve any other opcode that needs only its operands, such as `copy`.
HloInstruction *hlo_build_unary(HloBuilder *builder, HloOpcode opcode, HloInstruction *x);
HloInstruction *hlo_build_binary(HloBuilder *builder, HloOpcode opcode, HloInstruction *x,
                                 HloInstruction *y);
HloInstruction *hlo_build_compare(HloBuilder *builder, HloDirection direction, HloInstruction *x,
                                  HloInstruction *y);
HloInstruction *hlo_build_select(HloBuilder *builder, HloInstruction *condition,
                                 HloInstruction *if_true, HloInstruction *if_false);
HloInstruction *hlo_build_clamp(HloBuilder *builder, HloInstruction *least, HloInstruction *x,
                                HloInstruction *most);
HloInstruction *hlo_build_convert(HloBuilder *builder, HloInstruction *x, HloType type);

// ---- Moving elements. HLO_OPERANDS(a, b) spreads into a list and its count.

// `places` says where in `dims` each dimension of `x` goes.
HloInstruction *hlo_build_broadcast(HloBuilder *builder, HloInstruction *x, HloInts dims,
                                    HloInts places);
HloInstruction *hlo_build_reshape(HloBuilder *builder, HloInstruction *x, HloInts dims);
HloInstruction *hlo_build_transpose(HloBuilder *builder, HloInstruction *x, HloInts order);
HloInstruction *hlo_build_reverse(HloBuilder *builder, HloInstruction *x, HloInts dimensions);
HloInstruction *hlo_build_concatenate(HloBuilder *builder, HloInstruction *const *parts, int count,
                                      int64_t dimension);
HloInstruction *hlo_build_slice(HloBuilder *builder, HloInstruction *x, HloSlice slice);
HloInstruction *hlo_build_pad(HloBuilder *builder, HloInstruction *x, HloInstruction *value,
                              HloPadding padding);
// `starts` has a scalar for each dimension.
HloInstruction *hlo_build_dynamic_slice(HloBuilder *builder, HloInstruction *x,
                                        HloInstruction *const *starts, int count, HloInts sizes);
HloInstruction *hlo_build_dynamic_update_slice(HloBuilder *builder, HloInstruction *x,
                                               HloInstruction *update,
                                               HloInstruction *const *starts, int count);

// The fields are the attributes of the same names.
typedef struct {
    HloInts offset_dims, collapsed_slice_dims, start_index_map;
    HloInts operand_batching_dims, start_indices_batching_dims;
    int64_t index_vector_dim;
    HloInts slice_sizes;
} HloGatherSpec;

HloInstruction *hlo_build_gather(HloBuilder *builder, HloInstruction *x, HloInstruction *indices,
                                 const HloGatherSpec *spec);

HloInstruction *hlo_build_get_dimension_size(HloBuilder *builder, HloInstruction *x,
                                             int64_t dimension);
HloInstruction *hlo_build_set_dimension_size(HloBuilder *builder, HloInstruction *x,
                                             HloInstruction *size, int64_t dimension);

// ---- Reductions and products

HloInstruction *hlo_build_reduce(HloBuilder *builder, HloInstruction *x, HloInstruction *initial,
                                 HloComputation *reducer, HloInts dimensions);
// In a window, a stride or dilation left at 0 means 1.
HloInstruction *hlo_build_reduce_window(HloBuilder *builder, HloInstruction *x,
                                        HloInstruction *initial, HloComputation *reducer,
                                        HloWindow window);

typedef struct {
    HloInts lhs_contracting_dims, rhs_contracting_dims, lhs_batch_dims, rhs_batch_dims;
} HloDotSpec;

// NULL `spec` contracts the last dimension of `x` with the first of `y`.
HloInstruction *hlo_build_dot(HloBuilder *builder, HloInstruction *x, HloInstruction *y,
                              const HloDotSpec *spec);

typedef struct {
    HloDimLabels labels;
    HloWindow window;
    int64_t feature_group_count, batch_group_count; // 0 means 1
} HloConvolutionSpec;

HloInstruction *hlo_build_convolution(HloBuilder *builder, HloInstruction *x,
                                      HloInstruction *kernel, const HloConvolutionSpec *spec);

// ---- Tuples and control flow

HloInstruction *hlo_build_tuple(HloBuilder *builder, HloInstruction *const *members, int count);
HloInstruction *hlo_build_get_tuple_element(HloBuilder *builder, HloInstruction *tuple, int index);
HloInstruction *hlo_build_call(HloBuilder *builder, HloComputation *callee,
                               HloInstruction *const *arguments, int count);
HloInstruction *hlo_build_map(HloBuilder *builder, HloComputation *callee,
                              HloInstruction *const *arrays, int count);
HloInstruction *hlo_build_while(HloBuilder *builder, HloComputation *condition,
                                HloComputation *body, HloInstruction *initial);
// `choice` is a pred, whose true picks the first of two branches, or a branch's number as an s32.
// Each branch has one argument.
HloInstruction *hlo_build_conditional(HloBuilder *builder, HloInstruction *choice,
                                      HloComputation *const *branches,
                                      HloInstruction *const *arguments, int count);

// ---- Custom calls

typedef struct {
    const char *target;
    const HloShape *shape;        // of the result: an array or a tuple
    const char *backend_config;   // or NULL
    size_t backend_config_length; // 0: up to its NUL
    bool has_side_effect;
    const HloShape *const *operand_layouts; // a shape for each operand, or NULL to leave them free
    HloApiVersion api_version;              // HLO_API_UNSPECIFIED means the original
} HloCustomCallSpec;

HloInstruction *hlo_build_custom_call(HloBuilder *builder, const HloCustomCallSpec *spec,
                                      HloInstruction *const *operands, int count);

// ---- Any other operation

// Start it, give it attributes with hlo_attr_set_* and callees with hlo_instruction_add_called,
// then complete it. `shape` is NULL unless hlo_infer_shape needs it.
HloInstruction *hlo_build_start(HloBuilder *builder, HloOpcode opcode, const HloShape *shape,
                                HloInstruction *const *operands, int count);
HloInstruction *hlo_build_complete(HloBuilder *builder, HloInstruction *started);
