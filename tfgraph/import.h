// Compiles a TensorFlow GraphDef, with its function library, to HLO. Each instruction has its
// node's name as `op_name` and its op as `op_type`.
#pragma once

#include "libgraph/ir.h"

// A tensor that the caller supplies, in place of whatever computes it in the graph.
typedef struct {
    const char *name;      // "node" or "node:output"
    const HloShape *shape; // it becomes the next parameter; or else
    HloLiteral *value;     // it is known at compile time
} HloTfFeed;

// Runs a module that has no parameters, and returns a new reference to its result.
typedef HloLiteral *HloTfEvaluator(const HloModule *module, void *data, GError **error);

typedef struct {
    // Where no feed has a shape, the placeholders are the parameters, in the order of the file.
    const HloTfFeed *feeds;
    int feed_count;
    // Tensors to return, and nodes to run for their effects. Each list ends with NULL, or is NULL.
    // With neither, the graph's results are the first outputs of the nodes that nothing uses.
    const char *const *fetches, *const *targets;
    // Computes the operands that must be known at compile time. Without it they must be constants.
    HloTfEvaluator *evaluate;
    void *evaluator_data;
} HloTfImportOptions;

// The result is the one fetch, or else a tuple of them. The file is binary or text.
HloModule *hlo_tf_import(const char *path, const HloTfImportOptions *options, GError **error);
// The same from memory. `data` has a NUL after its `length` bytes, and `origin` names it.
HloModule *hlo_tf_import_data(const char *data, size_t length, const char *origin,
                              const HloTfImportOptions *options, GError **error);

// The ops that can be imported, in alphabetical order. The caller frees the array, which ends with
// NULL, but not the names.
const char **hlo_tf_list_ops(void);
