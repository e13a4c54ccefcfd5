// Sets of devices: meshes, replica groups, and pairs of source and target.
//
//   iota := '[' sizes ']' [ 'T' '(' order ')' ]
//   mesh := 'mesh' '[' { name '=' size } ']' [ ',' 'device_ids' '=' '(' ( iota | ids ) ')' ]
//         | 'maximal_mesh' '[' 'device_id' '=' id ']'
//   axis := name [ ':' '(' size-before ')' size ]
//   groups := '{' { '{' ids '}' } '}' | '[' groups ',' size ']' '<=' iota | mesh '{' { axis } '}'
#include "libgraph/proto/convert-private.h"
#include "libgraph/text/printer-private.h"

static bool counts_up(HloInts ints) {
    for (int i = 0; i < ints.count; i++)
        if (ints.at[i] != i)
            return false;
    return true;
}

static void spell_iota(GString *out, HloInts dims, HloInts order) {
    spell_ints(out, "[]", dims);
    if (order.count > 1)
        spell_ints(g_string_append_c(out, 'T'), "()", order);
}

static bool encode_iota(Encoder *e, Xla__IotaTransform *iota) {
    if (!encode_ints(e, "[]", INTO(iota, reshape_dims)))
        return false;
    if (scan_accept(&e->parser.scan, 'T'))
        return encode_ints(e, "()", INTO(iota, transpose_perm));
    for (size_t d = 0; d < iota->n_reshape_dims; d++)
        HLO_MESSAGE_ADD(e->arena, iota, transpose_perm) = (int64_t)d;
    return true;
}

void spell_narrow_iota(GString *out, HloInts dims, size_t count, const int32_t *order) {
    g_autofree int64_t *wide = g_new(int64_t, count);
    for (size_t d = 0; d < count; d++)
        wide[d] = order[d];
    spell_iota(g_string_append(out, "<="), dims, (HloInts){wide, (int)count});
}

bool encode_narrow_iota(Encoder *e, size_t *rank, int64_t **dims, size_t *count, int32_t **order) {
    Xla__IotaTransform iota = XLA__IOTA_TRANSFORM__INIT;
    Scanner *s = &e->parser.scan;
    if (!scan_accept(s, '<') || !scan_accept(s, '=') || !encode_iota(e, &iota))
        return false;
    *rank = iota.n_reshape_dims;
    *dims = iota.reshape_dims;
    *count = iota.n_transpose_perm;
    *order = HLO_NEW(e->arena, int32_t, *count);
    for (size_t d = 0; d < *count; d++)
        (*order)[d] = (int32_t)iota.transpose_perm[d];
    return true;
}

// Single quotes do not hide brackets from a reader that only looks for the value's end.
static void spell_axis_name(GString *out, const char *name) {
    g_string_append_c(out, '\'');
    for (; *name; name++)
        if (g_ascii_isprint(*name) && !strchr("'\"\\()[]{}", *name))
            g_string_append_c(out, *name);
        else
            g_string_append_printf(out, "\\%03o", (unsigned char)*name);
    g_string_append_c(out, '\'');
}

void spell_mesh(GString *out, const Xla__Mesh *mesh) {
    if (mesh->n_axes == 0 && mesh->n_device_ids == 1) {
        g_string_append_printf(out, "maximal_mesh[device_id=%" PRId64 "]", mesh->device_ids[0]);
        return;
    }
    g_string_append(out, "mesh[");
    for (size_t i = 0; i < mesh->n_axes; i++) {
        spell_axis_name(spell_joint(out, i, "", ","), mesh->axes[i]->name);
        print_int(g_string_append_c(out, '='), mesh->axes[i]->size);
    }
    g_string_append_c(out, ']');
    const Xla__IotaTransform *iota = mesh->iota_transform;
    if (iota && !counts_up(INTS_OF(iota, transpose_perm))) {
        spell_iota(g_string_append(out, ", device_ids=("), INTS_OF(iota, reshape_dims),
                   INTS_OF(iota, transpose_perm));
        g_string_append_c(out, ')');
    } else if (mesh->n_device_ids > 0) {
        spell_ints(g_string_append(out, ", device_ids="), "()", INTS_OF(mesh, device_ids));
    }
}

static bool encode_device_ids(Encoder *e, Xla__Mesh *mesh) {
    Scanner *s = &e->parser.scan, ahead = *s;
    if (!scan_accept(&ahead, ',') || !accept_key(&ahead, "device_ids"))
        return true;
    *s = ahead;
    return scan_accept(s, '(') &&
           (scan_peek(s) == '['
                ? encode_iota(e, mesh->iota_transform = NEW_MESSAGE(e, iota_transform))
                : encode_ints(e, "", INTO(mesh, device_ids))) &&
           scan_accept(s, ')');
}

bool encode_mesh(Encoder *e, Xla__Mesh **mesh) {
    Scanner *s = &e->parser.scan;
    *mesh = NEW_MESSAGE(e, mesh);
    if (scan_accept_word(s, "maximal_mesh"))
        return scan_accept(s, '[') && accept_key(s, "device_id") &&
               encode_ints(e, "", INTO(*mesh, device_ids)) && scan_accept(s, ']');
    if (!scan_accept_word(s, "mesh"))
        return false;
    FOR_EACH_ITEM (s, "[]") {
        Xla__MeshAxis *axis = ADD_MESSAGE(e, *mesh, axes, mesh_axis);
        if ((*mesh)->n_axes > HLO_MAX_RANK || !encode_string(e, &axis->name) ||
            !scan_accept(s, '=') || !scan_int64(s, &axis->size))
            return false;
    }
    return encode_device_ids(e, *mesh);
}

void spell_axes(GString *out, const Xla__Mesh *mesh, size_t count, Xla__AxisRef *const *axes,
                const char *between) {
    for (size_t i = 0; i < count; i++) {
        uint64_t place = axes[i]->mesh_axis_index;
        spell_axis_name(spell_joint(out, i, "", between),
                        place < mesh->n_axes ? mesh->axes[place]->name : "?");
        const Xla__SubAxis *part = axes[i]->sub_axis_info;
        if (part)
            g_string_append_printf(out, ":(%" PRId64 ")%" PRId64, part->pre_size, part->size);
    }
}

bool encode_axis(Encoder *e, const Xla__Mesh *mesh, Xla__AxisRef *axis) {
    Scanner *s = &e->parser.scan;
    char *name;
    if (!encode_string(e, &name))
        return false;
    size_t place = 0;
    while (place < mesh->n_axes && !g_str_equal(mesh->axes[place]->name, name))
        place++;
    axis->mesh_axis_index = (int64_t)place;
    if (place == mesh->n_axes || !scan_accept(s, ':'))
        return place < mesh->n_axes;
    Xla__SubAxis *part = axis->sub_axis_info = NEW_MESSAGE(e, sub_axis);
    return scan_accept(s, '(') && scan_int64(s, &part->pre_size) && scan_accept(s, ')') &&
           scan_int64(s, &part->size);
}

static void spell_listed_groups(GString *out, size_t count, Xla__ReplicaGroup *const *groups) {
    g_string_append_c(out, '{');
    for (size_t i = 0; i < count; i++)
        spell_ints(spell_joint(out, i, "", ","), "{}", INTS_OF(groups[i], replica_ids));
    g_string_append_c(out, '}');
}

void spell_replica_groups(GString *out, const InstructionProto *proto) {
    const Xla__ReplicaGroupList *list = proto->collective_device_list;
    const Xla__MeshReplicaGroups *meshed = proto->mesh_axes_replica_group_list;
    const Xla__IotaReplicaGroups *iota =
        list ? list->iota_replica_group_list : proto->iota_collective_device_list;
    if (meshed && meshed->mesh) {
        spell_mesh(out, meshed->mesh);
        spell_axes(g_string_append(out, " {"), meshed->mesh, meshed->n_axes, meshed->axes, ",");
        g_string_append_c(out, '}');
    } else if (iota) {
        spell_ints(out, "[]", HLO_INTS(iota->num_replica_groups, iota->num_devices_per_group));
        spell_narrow_iota(out, INTS_OF(iota, iota_reshape_dims), iota->n_iota_transpose_perm,
                          iota->iota_transpose_perm);
    } else if (proto->n_replica_groups > 0) {
        spell_listed_groups(out, proto->n_replica_groups, proto->replica_groups);
    } else if (list) {
        spell_listed_groups(out, list->n_replica_groups, list->replica_groups);
    }
}

static bool encode_pair(Scanner *s, const char *brackets, int64_t *first, int64_t *second) {
    return scan_accept(s, brackets[0]) && scan_int64(s, first) && scan_accept(s, ',') &&
           scan_int64(s, second) && scan_accept(s, brackets[1]);
}

static bool encode_meshed_groups(Encoder *e, Xla__MeshReplicaGroups *groups) {
    if (!encode_mesh(e, &groups->mesh))
        return false;
    FOR_EACH_ITEM (&e->parser.scan, "{}")
        if (!encode_axis(e, groups->mesh, ADD_MESSAGE(e, groups, axes, axis_ref)))
            return false;
    return true;
}

bool encode_replica_groups(Encoder *e, InstructionProto *proto) {
    Scanner *s = &e->parser.scan;
    if (scan_peek(s) == '[') {
        Xla__IotaReplicaGroups *iota = NEW_MESSAGE(e, iota_replica_groups);
        proto->iota_collective_device_list = iota;
        return encode_pair(s, "[]", &iota->num_replica_groups, &iota->num_devices_per_group) &&
               encode_narrow_iota(e, INTO(iota, iota_reshape_dims),
                                  INTO(iota, iota_transpose_perm));
    }
    if (*s->at != '{')
        return encode_meshed_groups(e, proto->mesh_axes_replica_group_list =
                                           NEW_MESSAGE(e, mesh_replica_groups));
    Xla__ReplicaGroupList *list = proto->collective_device_list =
        NEW_MESSAGE(e, replica_group_list);
    FOR_EACH_ITEM (s, "{}") {
        Xla__ReplicaGroup *group = ADD_MESSAGE(e, list, replica_groups, replica_group);
        if (!encode_ints(e, "{}", INTO(group, replica_ids)))
            return false;
    }
    return true;
}

void spell_source_target_pairs(GString *out, const InstructionProto *proto) {
    g_string_append_c(out, '{');
    for (size_t i = 0; i < proto->n_source_target_pairs; i++) {
        const Xla__SourceTarget *pair = proto->source_target_pairs[i];
        spell_ints(spell_joint(out, i, "", ","), "{}", HLO_INTS(pair->source, pair->target));
    }
    g_string_append_c(out, '}');
}

bool encode_source_target_pairs(Encoder *e, InstructionProto *proto) {
    FOR_EACH_ITEM (&e->parser.scan, "{}") {
        Xla__SourceTarget *pair = ADD_MESSAGE(e, proto, source_target_pairs, source_target);
        if (!encode_pair(&e->parser.scan, "{}", &pair->source, &pair->target))
            return false;
    }
    return true;
}

// A collective-permute that works in place has a list of sizes for each slice, run together in a
// proto.
void spell_permuted_slices(GString *out, const InstructionProto *proto) {
    const Xla__ShapeProto *array = proto->shape;
    while (array->n_tuple_shapes > 0)
        array = array->tuple_shapes[0];
    size_t rank = MAX(array->n_dimensions, 1), count = proto->n_dynamic_slice_sizes;
    for (size_t i = 0; i < count; i += rank)
        spell_ints(spell_joint(out, i, "{", ", "), "{}",
                   (HloInts){proto->dynamic_slice_sizes + i, (int)MIN(rank, count - i)});
    g_string_append(out, count ? "}" : "");
}

bool encode_permuted_slices(Encoder *e, InstructionProto *proto) {
    FOR_EACH_ITEM (&e->parser.scan, "{}")
        if (!encode_ints(e, "{}", INTO(proto, dynamic_slice_sizes)))
            return false;
    return true;
}
