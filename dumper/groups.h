// Groups: the scope tree made fit to draw, so that every level is small and tells its structure.
//
// Scopes that add nothing are dropped, repeated blocks are gathered, and a level that is still too
// large is cut where few edges cross. Constants, tuple reads and the parameters of large
// computations are no members: they are *folded* into their users. docs/pictures.md has the rules.
#pragma once

#include "libgraph/scope.h"

typedef enum {
    HLO_GROUP_SCOPE,
    HLO_GROUP_CALL,   // `caller` and what it calls
    HLO_GROUP_REPEAT, // `repeats` blocks that are alike
    HLO_GROUP_BLOCK,  // one of those, where no scope names it
    HLO_GROUP_PART,   // a stretch of a large level
} HloGroupKind;

typedef struct HloGroup HloGroup;

// One of the two is set.
typedef struct {
    HloGroup *group;
    const HloInstruction *instruction;
} HloMember;

typedef struct {
    HloMember *at;
    int count, capacity;
} HloMemberList;

struct HloGroup {
    HloGroupKind kind;
    const char *title;   // "layer_3", "26 × layer" or "attention, norm"
    const char *summary; // what it holds, or ""
    HloGroup *parent;
    HloMemberList members;             // roughly in the order of the dataflow
    const HloScope *scope;             // NULL for a repeat, block or part
    const HloComputation *computation; // that it lies in; NULL for `unused`
    const HloInstruction *caller;      // of a call, and its last member
    HloOpcodeClass op_class;           // that marks it most
    int repeats;
    int size;   // the instructions under it, folded ones too
    int id;     // its place in `all`
    int number; // among its parent's groups
};

// It borrows the tree. Any thread may make or read it.
typedef struct {
    const HloScopeTree *tree;
    HloGroup *top; // the entry, and a group for what is unused
    struct {
        HloGroup **at;
        int count, capacity;
    } all; // each after its parent

    HloArena *arena;              // private, as is the rest
    const HloInstruction **hosts; // by instruction id, as is the next
    HloGroup **holders;
    HloGroup **scope_groups; // by scope id; NULL for a scope that was dropped
} HloGroups;

// `tree` is a nested one.
HloGroups *hlo_groups_new(const HloScopeTree *tree);
void hlo_groups_free(HloGroups *groups);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HloGroups, hlo_groups_free)

// The member whose box shows `instruction`: itself, unless it is folded.
const HloInstruction *hlo_groups_host(const HloGroups *groups, const HloInstruction *instruction);
// The group that directly holds that member.
const HloGroup *hlo_group_of(const HloGroups *groups, const HloInstruction *instruction);
// The innermost group that holds all of `scope`.
const HloGroup *hlo_group_of_scope(const HloGroups *groups, const HloScope *scope);
// Whether `inner` is `group` or lies under it.
bool hlo_group_contains(const HloGroup *group, const HloGroup *inner);

// Its scope's path, or else its parent's and a segment such as `part:2`. The caller frees it.
char *hlo_group_path(const HloGroup *group);
// By that path, or as hlo_scope_tree_find finds a scope. NULL where there is none.
const HloGroup *hlo_groups_find(const HloGroups *groups, const char *path);
