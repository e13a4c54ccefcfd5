// Shardings:
//
//   sharding := '{' [ sharding { ',' sharding } ] '}' | '{' tiled '}' | '{' named '}'
//   tiled := { 'replicated' | 'manual' | 'unknown' | 'unreduced' | 'maximal' | 'device' '=' id
//            | 'devices' '=' '[' sizes ']' ( ids | '<=' iota ) | 'last_tile_dim_replicate'
//            | 'last_tile_dims' '=' '{' words '}' | ( 'shard_as' | 'shard_like' ) id | metadata }
//   named := mesh { ',' ( '[' { '{' axes [ '?' ] '}' } ']' | role [ '=' '{' axes '}' ] | metadata )
//   } role := 'replicated' | 'unreduced' | 'manual'
#include "libgraph/proto/convert-private.h"

typedef Xla__OpSharding Sharding;

static Field *sharding_field(const char *name) {
    return protobuf_c_message_descriptor_get_field_by_name(&xla__op_sharding__descriptor, name);
}

static void spell_metadata_list(GString *out, const char *label, size_t count,
                                Xla__OpMetadata *const *list, bool braced) {
    if (count == 0)
        return;
    g_string_append(out, label);
    for (size_t i = 0; i < count; i++)
        spell_metadata(spell_joint(out, i, braced ? "{" : "", ", "), list[i]);
    g_string_append(out, braced ? "}" : "");
}

static bool encode_metadata_list(Encoder *e, size_t *count, Xla__OpMetadata ***list) {
    Scanner *s = &e->parser.scan, ahead = *s;
    bool braced = scan_accept(&ahead, '{') && scan_peek(&ahead) == '{';
    if (braced)
        *s = ahead;
    do {
        Xla__OpMetadata **added = hlo_message_grow(e->arena, count, list, sizeof *added);
        if (!encode_metadata(e, *added = NEW_MESSAGE(e, op_metadata)))
            return false;
    } while (braced && scan_accept(s, ','));
    return !braced || scan_accept(s, '}');
}

// ---- By the axes of a mesh

static void spell_role(GString *out, const char *role, const Xla__NamedSharding *named,
                       size_t count, Xla__AxisRef *const *axes) {
    if (count == 0)
        return;
    g_string_append_printf(out, ", %s", role);
    if (named->n_dim_shardings == 0 && count == named->mesh->n_axes && !axes[0]->sub_axis_info)
        return;
    spell_axes(g_string_append(out, "={"), named->mesh, count, axes, ", ");
    g_string_append_c(out, '}');
}

static void spell_named(GString *out, const Xla__NamedSharding *named) {
    size_t start = out->len;
    spell_mesh(out, named->mesh);
    bool is_maximal = g_str_has_prefix(out->str + start, "maximal");
    start = out->len;
    for (size_t d = 0; d < named->n_dim_shardings; d++) {
        const Xla__DimensionSharding *dim = named->dim_shardings[d];
        spell_axes(spell_joint(out, d, ", [{", ", {"), named->mesh, dim->n_axes, dim->axes, ", ");
        g_string_append(out, dim->is_closed ? "}" : dim->n_axes ? ", ?}" : "?}");
    }
    g_string_append(out, named->n_dim_shardings ? "]" : "");
    spell_role(out, "replicated", named, named->n_replicated_axes, named->replicated_axes);
    spell_role(out, "unreduced", named, named->n_unreduced_axes, named->unreduced_axes);
    spell_role(out, "manual", named, named->n_manual_axes, named->manual_axes);
    if (out->len == start && !is_maximal)
        g_string_append(out, ", replicated");
    spell_metadata_list(out, ", metadata=", named->n_metadata, named->metadata, true);
}

static Xla__AxisRef *add_axis(Encoder *e, size_t *count, Xla__AxisRef ***axes) {
    Xla__AxisRef **added = hlo_message_grow(e->arena, count, axes, sizeof *added);
    return *added = NEW_MESSAGE(e, axis_ref);
}

// A role with no list is that of every axis.
static bool encode_role(Encoder *e, const Xla__Mesh *mesh, size_t *count, Xla__AxisRef ***axes) {
    if (!scan_accept(&e->parser.scan, '=')) {
        for (size_t i = 0; i < mesh->n_axes; i++)
            add_axis(e, count, axes)->mesh_axis_index = (int64_t)i;
        return true;
    }
    FOR_EACH_ITEM (&e->parser.scan, "{}")
        if (!encode_axis(e, mesh, add_axis(e, count, axes)))
            return false;
    return true;
}

static bool encode_dimension(Encoder *e, const Xla__Mesh *mesh, Xla__DimensionSharding *dim) {
    dim->is_closed = true;
    FOR_EACH_ITEM (&e->parser.scan, "{}") {
        if (scan_accept(&e->parser.scan, '?'))
            dim->is_closed = false;
        else if (!encode_axis(e, mesh, add_axis(e, INTO(dim, axes))))
            return false;
    }
    return true;
}

static bool encode_named_part(Encoder *e, Xla__NamedSharding *named) {
    Scanner *s = &e->parser.scan;
    if (accept_key(s, "metadata"))
        return encode_metadata_list(e, INTO(named, metadata));
    if (scan_accept_word(s, "replicated"))
        return scan_peek(s) != '=' || encode_role(e, named->mesh, INTO(named, replicated_axes));
    if (scan_accept_word(s, "unreduced"))
        return encode_role(e, named->mesh, INTO(named, unreduced_axes));
    if (scan_accept_word(s, "manual"))
        return encode_role(e, named->mesh, INTO(named, manual_axes));
    FOR_EACH_ITEM (s, "[]")
        if (!encode_dimension(e, named->mesh,
                              ADD_MESSAGE(e, named, dim_shardings, dimension_sharding)))
            return false;
    return true;
}

static bool encode_named(Encoder *e, Xla__NamedSharding *named) {
    if (!encode_mesh(e, &named->mesh))
        return false;
    while (scan_accept(&e->parser.scan, ','))
        if (!encode_named_part(e, named))
            return false;
    return scan_accept(&e->parser.scan, '}');
}

// ---- By tiles

static void spell_tiles(GString *out, const Sharding *sharding) {
    spell_ints(g_string_append(out, "devices="), "[]",
               INTS_OF(sharding, tile_assignment_dimensions));
    if (sharding->n_iota_reshape_dims > 0)
        spell_narrow_iota(out, INTS_OF(sharding, iota_reshape_dims),
                          sharding->n_iota_transpose_perm, sharding->iota_transpose_perm);
    else
        spell_ints(out, "", INTS_OF(sharding, tile_assignment_devices));
    if (sharding->replicate_on_last_tile_dim)
        g_string_append(out, " last_tile_dim_replicate");
    if (sharding->n_last_tile_dims > 0)
        spell_field(g_string_append(out, " last_tile_dims="), &sharding->base,
                    sharding_field("last_tile_dims"), "");
}

static void spell_tiled(GString *out, const Sharding *sharding) {
    if (sharding->type == XLA__OP_SHARDING__TYPE__OTHER)
        spell_tiles(out, sharding);
    else if (sharding->type == XLA__OP_SHARDING__TYPE__REPLICATED)
        g_string_append(out, "replicated");
    else
        spell_field(out, &sharding->base, sharding_field("type"), "");
    if (sharding->type == XLA__OP_SHARDING__TYPE__MAXIMAL)
        spell_ints(g_string_append(out, " device="), "",
                   INTS_OF(sharding, tile_assignment_devices));
    if (sharding->is_shard_group)
        g_string_append_printf(out, " shard_%s %" PRId64,
                               sharding->shard_group_type ? "like" : "as",
                               sharding->shard_group_id);
    spell_metadata_list(out, " metadata=", sharding->n_metadata, sharding->metadata,
                        sharding->n_metadata > 1);
}

static bool encode_tiles(Encoder *e, Sharding *sharding) {
    sharding->type = XLA__OP_SHARDING__TYPE__OTHER;
    if (!encode_ints(e, "[]", INTO(sharding, tile_assignment_dimensions)))
        return false;
    if (scan_peek(&e->parser.scan) == '<')
        return encode_narrow_iota(e, INTO(sharding, iota_reshape_dims),
                                  INTO(sharding, iota_transpose_perm));
    return encode_ints(e, "", INTO(sharding, tile_assignment_devices));
}

static bool encode_tiled_part(Encoder *e, Sharding *sharding) {
    Scanner *s = &e->parser.scan;
    if (accept_key(s, "devices"))
        return encode_tiles(e, sharding);
    if (accept_key(s, "device"))
        return encode_ints(e, "", INTO(sharding, tile_assignment_devices));
    if (accept_key(s, "last_tile_dims"))
        return encode_field(e, &sharding->base, sharding_field("last_tile_dims"), "");
    if (accept_key(s, "metadata"))
        return encode_metadata_list(e, INTO(sharding, metadata));
    if (scan_accept_word(s, "last_tile_dim_replicate")) {
        sharding->replicate_on_last_tile_dim = true;
        return true;
    }
    bool is_like = scan_accept_word(s, "shard_like");
    if (!is_like && !scan_accept_word(s, "shard_as"))
        return encode_field(e, &sharding->base, sharding_field("type"), "");
    sharding->is_shard_group = true;
    sharding->shard_group_type = is_like ? XLA__SHARD_GROUP_TYPE__LIKE : XLA__SHARD_GROUP_TYPE__AS;
    return scan_int64(s, &sharding->shard_group_id);
}

// ---- Any

static void spell_any(GString *out, const Sharding *sharding) {
    g_string_append_c(out, '{');
    if (sharding->named_sharding && sharding->named_sharding->mesh)
        spell_named(out, sharding->named_sharding);
    else if (sharding->type != XLA__OP_SHARDING__TYPE__TUPLE)
        spell_tiled(out, sharding);
    else
        for (size_t i = 0; i < sharding->n_tuple_shardings; i++)
            spell_any(spell_joint(out, i, "", ", "), sharding->tuple_shardings[i]);
    g_string_append_c(out, '}');
}

static bool encode_leaf(Encoder *e, Sharding *sharding) {
    Scanner *s = &e->parser.scan;
    if (!scan_accept(s, '{'))
        return false;
    Scanner ahead = *s;
    if (scan_accept_word(&ahead, "mesh") || scan_accept_word(&ahead, "maximal_mesh"))
        return encode_named(e, sharding->named_sharding = NEW_MESSAGE(e, named_sharding));
    while (!scan_accept(s, '}'))
        if (!encode_tiled_part(e, sharding))
            return false;
    return true;
}

// The sharding of a tuple lists those of its arrays, however deeply they nest.
static bool encode_any(Encoder *e, Sharding **sharding) {
    Scanner ahead = e->parser.scan;
    *sharding = NEW_MESSAGE(e, op_sharding);
    if (scan_accept(&ahead, '{') && g_ascii_isalpha(scan_peek(&ahead)))
        return encode_leaf(e, *sharding);
    (*sharding)->type = XLA__OP_SHARDING__TYPE__TUPLE;
    FOR_EACH_ITEM (&e->parser.scan, "{}")
        if (!encode_leaf(e, ADD_MESSAGE(e, *sharding, tuple_shardings, op_sharding)))
            return false;
    return true;
}

void spell_sharding(GString *out, const InstructionProto *proto) {
    if (proto->sharding)
        spell_any(out, proto->sharding);
}

bool encode_sharding(Encoder *e, InstructionProto *proto) {
    return encode_any(e, &proto->sharding);
}

// domain := '{' 'kind' '=' quoted ',' 'entry' '=' sharding ',' 'exit' '=' sharding '}'
// The text's entry is the proto's exit, and the other way round.
void spell_domain(GString *out, const InstructionProto *proto) {
    g_string_append(out, "{kind=\"sharding\"");
    if (proto->domain_exit_sharding)
        spell_any(g_string_append(out, ", entry="), proto->domain_exit_sharding);
    if (proto->domain_entry_sharding)
        spell_any(g_string_append(out, ", exit="), proto->domain_entry_sharding);
    g_string_append_c(out, '}');
}

bool encode_domain(Encoder *e, InstructionProto *proto) {
    Scanner *s = &e->parser.scan;
    char *kind;
    FOR_EACH_ITEM (s, "{}")
        if (!(accept_key(s, "entry")  ? encode_any(e, &proto->domain_exit_sharding)
              : accept_key(s, "exit") ? encode_any(e, &proto->domain_entry_sharding)
                                      : accept_key(s, "kind") && encode_string(e, &kind) &&
                                            g_str_equal(kind, "sharding")))
            return false;
    return true;
}
