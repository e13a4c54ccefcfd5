// The attributes of instructions, from the table in attribute.def. Those that execution needs are
// typed; any other is kept as text. Called computations and control edges are not attributes.
#pragma once

#include "libgraph/shape.h"

typedef struct HloInstruction HloInstruction;

typedef enum {
#define HLO_ATTRIBUTE(id, ...) HLO_ATTR_##id,
#include "libgraph/attribute.def"
#undef HLO_ATTRIBUTE
    HLO_ATTR_COUNT
} HloAttrKey;

typedef enum {
    HLO_VALUE_INT,
    HLO_VALUE_BOOL,
    HLO_VALUE_WORD, // one of the enums below, or HloDirection
    HLO_VALUE_FLOAT,
    HLO_VALUE_INTS,
    HLO_VALUE_SLICE,
    HLO_VALUE_PADDING,
    HLO_VALUE_WINDOW,
    HLO_VALUE_DIM_LABELS,
    HLO_VALUE_STRING, // any bytes, quoted in text
    HLO_VALUE_TEXT,   // as written
} HloValueKind;

typedef enum {
    HLO_COMPARE_FLOAT,
    HLO_COMPARE_TOTAL_ORDER,
    HLO_COMPARE_SIGNED,
    HLO_COMPARE_UNSIGNED
} HloComparisonType;
typedef enum {
    HLO_FUSION_LOOP,
    HLO_FUSION_INPUT,
    HLO_FUSION_OUTPUT,
    HLO_FUSION_CUSTOM
} HloFusionKind;
// These have the numbers of XLA's protos.
typedef enum { HLO_FFT, HLO_IFFT, HLO_RFFT, HLO_IRFFT } HloFftType;
typedef enum { HLO_NO_TRANSPOSE = 1, HLO_TRANSPOSE, HLO_ADJOINT } HloTransposeKind;
typedef enum { HLO_RNG_UNIFORM = 1, HLO_RNG_NORMAL } HloDistribution;
typedef enum { HLO_RNG_DEFAULT, HLO_RNG_THREE_FRY, HLO_RNG_PHILOX } HloRngAlgorithm;
typedef enum {
    HLO_API_UNSPECIFIED,
    HLO_API_ORIGINAL,
    HLO_API_STATUS_RETURNING,
    HLO_API_STATUS_RETURNING_UNIFIED,
    HLO_API_TYPED_FFI,
} HloApiVersion;

// These four hold only int64_t, so that they compare and hash as bytes.
typedef struct {
    int64_t start, limit, stride;
} HloSliceDim;

typedef struct {
    int64_t low, high, interior;
} HloPaddingDim;

typedef struct {
    int64_t size, stride, pad_low, pad_high;
    int64_t base_dilation, window_dilation; // `lhs_dilate` and `rhs_dilate` in text
    int64_t reversed;
} HloWindowDim;

enum { HLO_MAX_SPATIAL_DIMS = 10 }; // text names each by one digit

// Which dimension of a convolution's operands and result plays which part. Unused places are 0.
typedef struct {
    int64_t input_batch, input_feature;
    int64_t kernel_input_feature, kernel_output_feature;
    int64_t output_batch, output_feature;
    int64_t spatial_count;
    int64_t input_spatial[HLO_MAX_SPATIAL_DIMS];
    int64_t kernel_spatial[HLO_MAX_SPATIAL_DIMS];
    int64_t output_spatial[HLO_MAX_SPATIAL_DIMS];
} HloDimLabels;

typedef struct {
    const HloSliceDim *at;
    int count;
} HloSlice;
typedef struct {
    const HloPaddingDim *at;
    int count;
} HloPadding;
typedef struct {
    const HloWindowDim *at;
    int count;
} HloWindow;

typedef struct {
    HloAttrKey key;
    int count;        // of the items or bytes behind `items`
    const char *name; // of an HLO_ATTR_UNKNOWN
    union {
        int64_t integer; // INT, BOOL and WORD
        double real;
        const void *items; // strings and text also end in a NUL
    };
} HloAttribute;

enum { HLO_MAX_ATTR_WORDS = 6 };

typedef struct {
    const char *name;
    HloValueKind kind;
    int64_t absent;
    bool is_note;
    const char *words[HLO_MAX_ATTR_WORDS + 1]; // ends with NULL
} HloAttrInfo;

extern const HloAttrInfo hlo_attrs[HLO_ATTR_COUNT];

// Knows former spellings too. HLO_ATTR_UNKNOWN for any other.
HloAttrKey hlo_attr_from_name(const char *name, size_t length);
const char *hlo_attr_name(const HloAttribute *attribute);

// NULL where the instruction lacks it.
const HloAttribute *hlo_attr_find(const HloInstruction *instruction, HloAttrKey key);
const char *hlo_attr_unknown(const HloInstruction *instruction, const char *name);

// A field of `window={...}` that hloscope does not know is an unknown attribute with this prefix.
#define HLO_WINDOW_FIELD_PREFIX "window."

// Whether attribute.def gives the attribute, with this value, to the instruction's opcode.
bool hlo_attr_is_understood(const HloInstruction *instruction, const HloAttribute *attribute);

// Typed values. An absent one reads as its row says, as an empty list, or as NULL.
int64_t hlo_attr_int(const HloInstruction *instruction, HloAttrKey key); // INT, BOOL or WORD
double hlo_attr_float(const HloInstruction *instruction, HloAttrKey key);
HloInts hlo_attr_ints(const HloInstruction *instruction, HloAttrKey key);
const char *hlo_attr_text(const HloInstruction *instruction, HloAttrKey key); // STRING or TEXT
HloSlice hlo_attr_slice(const HloInstruction *instruction);
HloPadding hlo_attr_padding(const HloInstruction *instruction);
HloWindow hlo_attr_window(const HloInstruction *instruction);
const HloDimLabels *hlo_attr_dim_labels(const HloInstruction *instruction);

// Setters copy the value into the instruction's module, and replace any that it had.
void hlo_attr_set(HloInstruction *instruction, const HloAttribute *attribute);
void hlo_attr_set_int(HloInstruction *instruction, HloAttrKey key, int64_t value);
void hlo_attr_set_float(HloInstruction *instruction, HloAttrKey key, double value);
void hlo_attr_set_ints(HloInstruction *instruction, HloAttrKey key, HloInts value);
void hlo_attr_set_text(HloInstruction *instruction, HloAttrKey key, const char *value);
void hlo_attr_set_slice(HloInstruction *instruction, HloSlice slice);
void hlo_attr_set_padding(HloInstruction *instruction, HloPadding padding);
void hlo_attr_set_window(HloInstruction *instruction, HloWindow window);
void hlo_attr_set_dim_labels(HloInstruction *instruction, const HloDimLabels *labels);
void hlo_attr_set_unknown(HloInstruction *instruction, const char *name, const char *text);
void hlo_attr_remove(HloInstruction *instruction, HloAttrKey key);

// Whether the attributes say the same of what is computed. Notes do not count, nor does writing
// out a value that absence implies, nor a backend_config outside a custom call.
bool hlo_attrs_equal(const HloInstruction *a, const HloInstruction *b);
// Agrees with hlo_attrs_equal.
uint64_t hlo_attrs_hash(const HloInstruction *instruction);
// Of those, with the opcode, the shape, and a constant's value or a parameter's number.
uint64_t hlo_operation_hash(const HloInstruction *instruction);
