// The scope tree, which gives every instruction of a module one path, such as
// `main/jit(f)/layer_0/while.7/body.3/attention/dot.12`. GraphDef names, DOT nodes, the viewer and
// breakpoints all use it.
//
// A path is the computation, the scopes of `op_name`, and the instruction's name. A called
// computation nests under its first caller, and leaves out the scopes that the caller already
// gave; an uncalled one nests under `unused`. An instruction with no scope takes its first user's.
// A parameter's name ends in its number, and many parameters get a scope of their own.
//
// Paths are valid UTF-8 and no two instructions share one. They hold no white space and none of
// %<>[]:^'"\ . A scope shares its path only with the instruction whose callees it holds.
#pragma once

#include "libgraph/ir.h"

typedef enum {
    HLO_SCOPE_ROOT, // has no name, and is no part of a path
    HLO_SCOPE_COMPUTATION,
    HLO_SCOPE_NAMED,  // a segment of `op_name`
    HLO_SCOPE_CALLER, // holds the computations that nest under `caller`
    HLO_SCOPE_PARAMETERS,
    HLO_SCOPE_UNUSED,
} HloScopeKind;

// Scopes go no deeper than this, so a walk of the tree may recurse.
enum {
    HLO_MAX_NAMED_DEPTH = 64,
    HLO_MAX_SCOPE_DEPTH = HLO_MAX_NAMED_DEPTH + 2 * HLO_MAX_CALL_DEPTH + 4
};

typedef struct HloScope HloScope;

typedef struct {
    HloScope **at;
    int count, capacity;
} HloScopeList;

struct HloScope {
    const char *name;  // the last segment of its path
    const char *label; // the same as the user wrote it, made valid UTF-8
    HloScopeKind kind;
    HloScope *parent;
    HloScopeList children;
    HloInstructionList instructions;   // directly in it, in their computation's order
    const HloComputation *computation; // that it is or lies in; NULL for the root and `unused`
    const HloInstruction *caller;      // of an HLO_SCOPE_CALLER, whose parent holds it
    int id;                            // its place in the tree's `scopes`
    int depth;                         // 0 for the root
    int size;                          // the instructions in it and under it
};

// It borrows the module, which must not change meanwhile. Any thread may read it.
typedef struct {
    const HloModule *module;
    HloScope *root;
    HloScopeList scopes; // each after its parent

    HloArena *arena;               // private, as is the rest
    GHashTable *members;           // by scope and name
    HloScope **instruction_scopes; // by id, as are the next two
    const char **instruction_names;
    HloScope **computation_scopes;
} HloScopeTree;

typedef enum {
    HLO_SCOPES_NESTED,
    HLO_SCOPES_FLAT, // every computation is a child of the root
} HloScopeNesting;

HloScopeTree *hlo_scope_tree_new(const HloModule *module, HloScopeNesting nesting);
void hlo_scope_tree_free(HloScopeTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HloScopeTree, hlo_scope_tree_free)

// The scope that directly holds `instruction`.
const HloScope *hlo_scope_of(const HloScopeTree *tree, const HloInstruction *instruction);
const HloScope *hlo_scope_of_computation(const HloScopeTree *tree,
                                         const HloComputation *computation);
// Whether `inner` is `scope` or lies under it.
bool hlo_scope_contains(const HloScope *scope, const HloScope *inner);

// The caller frees these.
char *hlo_scope_path(const HloScope *scope);
char *hlo_instruction_path(const HloScopeTree *tree, const HloInstruction *instruction);

// By whole path. NULL where there is none.
HloInstruction *hlo_scope_tree_find_instruction(const HloScopeTree *tree, const char *path);
// By whole path, or else the outermost scope whose path ends in these segments, so that
// `layer_3/attention` is enough. A label does for a name. NULL where there is none.
const HloScope *hlo_scope_tree_find(const HloScopeTree *tree, const char *path);
