// The user's own code for `custom-call` instructions, in XLA's CPU calling conventions.
//
// Put a registry in HloRunOptions.custom_calls. A module only names targets: nothing is loaded or
// called that was not put in the registry.
#pragma once

#include "executor/runtime.h"

typedef struct XlaCustomCallStatus_ XlaCustomCallStatus;

// The instruction's api_version says which of these its target is. `in` has a pointer for each
// operand. An array is a pointer to its elements, and a tuple is a pointer to a list of pointers.
typedef void HloOriginalCall(void *out, const void **in);
typedef void HloStatusReturningCall(void *out, const void **in, XlaCustomCallStatus *status);
typedef void HloUnifiedCall(void *out, const void **in, const char *backend_config,
                            size_t config_length, XlaCustomCallStatus *status);

// A call has succeeded unless it says otherwise. These have XLA's names, so that a library built
// for XLA loads as it is. The message ends after `length` bytes or at a NUL.
void XlaCustomCallStatusSetFailure(XlaCustomCallStatus *status, const char *message, size_t length);
void XlaCustomCallStatusSetSuccess(XlaCustomCallStatus *status);

HloCustomCalls *hlo_custom_calls_new(void);
// Unloads its libraries, so it must outlive the runs that use it. NULL is allowed.
void hlo_custom_calls_free(HloCustomCalls *calls);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HloCustomCalls, hlo_custom_calls_free)

// Any of the three kinds of function, as HLO_CUSTOM_CALL(function).
typedef void HloAnyCall(void);
#define HLO_CUSTOM_CALL(function) ((HloAnyCall *)(function))

// Replaces an earlier function for `target`, and comes before those of libraries.
void hlo_custom_calls_add(HloCustomCalls *calls, const char *target, HloAnyCall *function);
// Makes a target of each function that the shared library at `path` itself exports.
bool hlo_custom_calls_load(HloCustomCalls *calls, const char *path, GError **error);
// NULL where there is none. `calls` may be NULL.
HloAnyCall *hlo_custom_calls_find(const HloCustomCalls *calls, const char *target);

// Whether it is a custom call whose target is not built in. Such a call may give another result
// each time, so a replay must substitute the recorded one.
bool hlo_instruction_calls_user_code(const HloInstruction *instruction);
