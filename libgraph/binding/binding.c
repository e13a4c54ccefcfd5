// The list of bindings, its text, and its place in a module.
#include "libgraph/binding.h"

#include "libgraph/text.h"

static const char header_attribute[] = "dynamic_parameter_binding";

HloBindings *hlo_bindings_new(void) {
    HloArena *arena = hlo_arena_new();
    HloBindings *bindings = HLO_NEW(arena, HloBindings, 1);
    bindings->arena = arena;
    bindings->places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return bindings;
}

void hlo_bindings_free(HloBindings *bindings) {
    if (!bindings)
        return;
    g_hash_table_unref(bindings->places);
    hlo_arena_free(bindings->arena);
}

// ---- Text

static GString *print_part(GString *out, HloParameterPart part) {
    g_string_append_printf(out, "%" PRId64, part.number);
    HLO_EACH (member, part.index)
        g_string_append_printf(out, ".%" PRId64, member);
    return out;
}

static GString *print_dimension(GString *out, HloParameterPart target, int64_t dimension) {
    g_string_append_printf(print_part(out, target), ":%" PRId64, dimension);
    return out;
}

static GString *print_binding(GString *out, const HloBinding *binding) {
    print_dimension(out, binding->target, binding->dimension);
    return print_part(g_string_append_c(out, '='), binding->size);
}

char *hlo_bindings_to_string(const HloBindings *bindings) {
    GString *out = g_string_new(NULL);
    HLO_EACH (binding, *bindings)
        print_binding(g_string_append(out, out->len > 0 ? ", " : ""), &binding);
    return g_string_free(out, false);
}

static bool parse_number(const char *text, int64_t *number) {
    return g_ascii_string_to_signed(text, 10, INT64_MIN, INT64_MAX, number, NULL);
}

static bool parse_part(HloArena *arena, const char *text, HloParameterPart *part) {
    g_auto(GStrv) words = g_strsplit(text, ".", 0);
    int count = (int)g_strv_length(words);
    int64_t *numbers = HLO_NEW(arena, int64_t, count + 1);
    for (int i = 0; i < count; i++)
        if (!parse_number(words[i], &numbers[i]))
            return false;
    *part = (HloParameterPart){numbers[0], {numbers + 1, count - 1}};
    return count > 0;
}

static bool parse_binding(HloArena *arena, const char *text, HloBinding *binding) {
    g_auto(GStrv) words = g_strsplit_set(text, ":=", 0);
    return g_strv_length(words) == 3 && text[strlen(words[0])] == ':' && strchr(text, '=') &&
           parse_part(arena, words[0], &binding->target) &&
           parse_number(words[1], &binding->dimension) &&
           parse_part(arena, words[2], &binding->size);
}

bool hlo_bindings_add_text(HloBindings *bindings, const char *text, GError **error) {
    g_auto(GStrv) items = g_strsplit(text, ",", 0);
    for (char **item = items; *item; item++) {
        HloBinding binding;
        if (!parse_binding(bindings->arena, g_strstrip(*item), &binding))
            return hlo_fail(error, HLO_ERROR_INVALID,
                            "expected a binding such as 1:0=2, which says that dimension 0 of "
                            "parameter 1 has its size in parameter 2, found '%.100s'",
                            *item);
        if (!hlo_bindings_add(bindings, &binding, error))
            return false;
    }
    return true;
}

// ---- The list

static HloParameterPart copy_part(HloArena *arena, HloParameterPart part) {
    part.index.at = hlo_arena_copy(arena, part.index.at, part.index.count * sizeof(int64_t));
    return part;
}

bool hlo_bindings_add(HloBindings *bindings, const HloBinding *binding, GError **error) {
    g_autoptr(GString) key =
        print_dimension(g_string_new(NULL), binding->target, binding->dimension);
    if (g_hash_table_contains(bindings->places, key->str)) {
        g_autoptr(GString) target = print_part(g_string_new(NULL), binding->target);
        return hlo_fail(error, HLO_ERROR_INVALID,
                        "dimension %" PRId64 " of parameter %s is already bound",
                        binding->dimension, target->str);
    }
    g_hash_table_insert(bindings->places, g_strdup(key->str), GINT_TO_POINTER(bindings->count));
    HloBinding copy = {copy_part(bindings->arena, binding->size),
                       copy_part(bindings->arena, binding->target), binding->dimension};
    HLO_APPEND(bindings->arena, *bindings, copy);
    return true;
}

const HloParameterPart *hlo_bindings_find(const HloBindings *bindings, HloParameterPart target,
                                          int64_t dimension) {
    g_autoptr(GString) key = print_dimension(g_string_new(NULL), target, dimension);
    void *place;
    return g_hash_table_lookup_extended(bindings->places, key->str, NULL, &place)
               ? &bindings->at[GPOINTER_TO_INT(place)].size
               : NULL;
}

// ---- Verifying

static const HloShape *shape_of_part(const HloModule *module, HloParameterPart part,
                                     GError **error) {
    const HloInstructionList *parameters = &module->entry->parameters;
    if (part.number < 0 || part.number >= parameters->count) {
        hlo_fail(error, HLO_ERROR_INVALID, "there is no parameter %" PRId64 "; %s has %d",
                 part.number, module->entry->name, parameters->count);
        return NULL;
    }
    const HloShape *shape = parameters->at[part.number]->shape;
    HLO_EACH (member, part.index) {
        if (member < 0 || member >= shape->members.count) {
            g_autofree char *found = hlo_shape_to_string(shape);
            hlo_fail(error, HLO_ERROR_INVALID, "%.200s has no tuple element %" PRId64, found,
                     member);
            return NULL;
        }
        shape = shape->members.at[member];
    }
    return shape;
}

static bool verify_binding(const HloBinding *binding, const HloModule *module, GError **error) {
    const HloShape *size = shape_of_part(module, binding->size, error);
    const HloShape *target = size ? shape_of_part(module, binding->target, error) : NULL;
    if (!target)
        return false;
    if (size->rank > 0 || !(hlo_type_is_integer(size->type) || hlo_type_is_float(size->type))) {
        g_autofree char *found = hlo_shape_to_string(size);
        return hlo_fail(error, HLO_ERROR_INVALID,
                        "expected the size to be an integer or float scalar, found %.200s", found);
    }
    if (binding->dimension < 0 || binding->dimension >= target->rank) {
        g_autofree char *found = hlo_shape_to_string(target);
        return hlo_fail(error, HLO_ERROR_INVALID, "%.200s has no dimension %" PRId64, found,
                        binding->dimension);
    }
    return true;
}

bool hlo_bindings_verify(const HloBindings *bindings, const HloModule *module, GError **error) {
    HLO_EACH (binding, *bindings)
        if (!verify_binding(&binding, module, error)) {
            g_autoptr(GString) text = print_binding(g_string_new(NULL), &binding);
            g_prefix_error(error, "%s: binding %s: ", module->origin ?: module->name, text->str);
            return false;
        }
    return true;
}

// ---- In a module

bool hlo_module_has_bindings(const HloModule *module) {
    return hlo_module_attribute(module, header_attribute) != NULL;
}

HloBindings *hlo_module_get_bindings(const HloModule *module, GError **error) {
    g_autoptr(HloBindings) bindings = hlo_bindings_new();
    g_autofree char *text = g_strdup(hlo_module_attribute(module, header_attribute));
    if (!text || hlo_bindings_add_text(bindings, g_strstrip(g_strdelimit(text, "{}", ' ')), error))
        return g_steal_pointer(&bindings);
    g_prefix_error(error, "%s: %s: ", module->origin ?: module->name, header_attribute);
    return NULL;
}

void hlo_module_set_bindings(HloModule *module, const HloBindings *bindings) {
    g_autofree char *list = hlo_bindings_to_string(bindings);
    g_autofree char *text = g_strconcat("{", list, "}", NULL);
    hlo_module_set_attribute(module, header_attribute, bindings->count > 0 ? text : NULL);
}
