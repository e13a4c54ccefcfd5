// Between whole arrays and what each device holds, at the two ends of a run.
#include "executor/devices/devices-private.h"
#include "executor/devices/tiles-private.h"
#include "executor/trace/statistics.h"

#include <math.h>

typedef struct {
    HloMachine *machine;
    const HloInstruction *instruction;
    int array;
} Witness;

static double largest_gap(const HloLiteral *a, const HloLiteral *b) {
    HloType type = hlo_type_real_part(a->type);
    int64_t parts = a->elements * (hlo_type_is_complex(a->type) ? 2 : 1);
    double largest = 0;
    for (int64_t i = 0; i < parts; i++)
        largest = fmax(largest, hlo_error_between(hlo_element_get_double(type, a->data, i),
                                                  hlo_element_get_double(type, b->data, i)));
    return largest;
}

// Of all the disagreements on one array of one instruction, the widest is kept.
static void note_disagreement(void *data, const int devices[2], HloLiteral *const copies[2]) {
    const Witness *witness = data;
    if (hlo_literal_identical(copies[0], copies[1]))
        return;
    double gap = largest_gap(copies[0], copies[1]);
    GArray *all = witness->machine->disagreements;
    unsigned place = 0;
    for (; place < all->len; place++) {
        const HloDisagreement *known = &g_array_index(all, HloDisagreement, place);
        if (known->instruction != witness->instruction || known->array != witness->array)
            continue;
        if (known->largest_error >= gap)
            return;
        g_array_remove_index(all, place);
        break;
    }
    HloDisagreement found = {witness->instruction,
                             witness->array,
                             witness->machine->step_count,
                             {devices[0], devices[1]},
                             {hlo_literal_ref(copies[0]), hlo_literal_ref(copies[1])},
                             gap};
    g_array_insert_val(all, place, found);
}

HloLiteral *boundary_join(HloMachine *machine, const HloInstruction *instruction, int array,
                          const HloTiling *tiling, const HloShape *whole, HloInts devices,
                          HloLiteral *const *shards, GError **error) {
    Witness witness = {machine, instruction, array};
    Join join = {tiling, whole, devices, shards, note_disagreement, &witness};
    return tiles_join(&machine->runtime, &join, error);
}

HloLiteral *boundary_split_arguments(HloMachine *machine, const GPtrArray *arguments,
                                     GError **error) {
    const HloTopology *topology = machine->topology;
    int count = machine->devices.count, arrays = topology->arguments.count;
    g_autoptr(HloLiteral) shards = hlo_literal_new_tuple(NULL, arrays * count);
    for (int i = 0; i < arrays; i++)
        if (!tiles_place(&machine->runtime, &topology->arguments.at[i], count, arguments->pdata[i],
                         shards->members.at + (ptrdiff_t)i * count, error))
            return NULL;
    HloInstructionList parameters = machine->module->entry->parameters;
    HloLiteral *by_device = hlo_literal_new_tuple(NULL, count);
    g_autofree HloLiteral **own = g_new(HloLiteral *, arrays + 1);
    for (int number = 0; number < count; number++) {
        HloLiteral *values = by_device->members.at[number] =
            hlo_literal_new_tuple(NULL, parameters.count);
        for (int i = 0; i < arrays; i++)
            own[i] = shards->members.at[i * count + number];
        HloLiteral *const *next = own;
        for (int i = 0; i < parameters.count; i++)
            values->members.at[i] = hlo_literal_unflatten(parameters.at[i]->shape, &next);
    }
    return by_device;
}

static HloLiteral *join_result(void *data, int array, const HloPlacement *placement,
                               HloLiteral *const *shards, GError **error) {
    HloMachine *machine = data;
    int64_t numbers[HLO_MAX_DEVICES];
    return boundary_join(machine, machine->module->entry->root, array, &placement->tiling,
                         placement->whole, first_devices(machine->devices.count, numbers), shards,
                         error);
}

HloLiteral *boundary_join_results(HloMachine *machine, GError **error) {
    HloLiteral *roots[HLO_MAX_DEVICES];
    HLO_EACH (device, machine->devices)
        roots[device->number] = device->values[machine->module->entry->root->id];
    return shards_join_each(machine->topology, roots, join_result, machine, error);
}
