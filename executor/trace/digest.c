// A value's hash is part of the format. With H(bytes, seed) for XXH3's 64 bits, it is
//
//   H(data, H(dimensions, H(type's name, 0)))
//
// where the dimensions are 8 bytes each, and a tuple's data is its members' hashes.
#include "executor/trace/format-private.h"

#include <xxhash.h>
#ifdef __x86_64__
#include <xxh_x86dispatch.h> // the same hashes, in the widest vectors that the CPU has
#endif

G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN); // the format is, and memory goes in as it lies

static uint64_t hash_parts(HloType type, HloInts dims, const void *data, size_t bytes) {
    const char *name = hlo_type_name(type);
    uint64_t seed = XXH3_64bits(name, strlen(name));
    seed = XXH3_64bits_withSeed(dims.at, dims.count * sizeof *dims.at, seed);
    return XXH3_64bits_withSeed(data, bytes, seed);
}

uint64_t digest_hash_of_members(const uint64_t *hashes, int64_t count) {
    return hash_parts(HLO_TUPLE, HLO_NO_INTS, hashes, count * sizeof *hashes);
}

Digest *digest_new_tuple(Digest *const *members, int count) {
    Digest *digest = g_malloc(sizeof *digest + count * sizeof(Digest *));
    *digest = (Digest){.statistics = HLO_NO_STATISTICS, .references = 1, .member_count = count};
    g_autofree uint64_t *hashes = g_new(uint64_t, count);
    for (int i = 0; i < count; i++) {
        digest->members[i] = members[i];
        digest->statistics = hlo_statistics_merge(digest->statistics, members[i]->statistics);
        hashes[i] = members[i]->hash;
    }
    digest->hash = digest_hash_of_members(hashes, count);
    return digest;
}

Digest *digest_new(const HloLiteral *value, DigestParts parts) {
    if (value->type == HLO_TUPLE) {
        g_autofree Digest **members = g_new(Digest *, value->members.count);
        for (int i = 0; i < value->members.count; i++)
            members[i] = digest_new(value->members.at[i], parts);
        return digest_new_tuple(members, value->members.count);
    }
    Digest *digest = g_new(Digest, 1);
    *digest = (Digest){
        .hash =
            hash_parts(value->type, hlo_literal_dims(value), value->data, hlo_literal_bytes(value)),
        .statistics = parts == DIGEST_ALL ? hlo_statistics_of(value) : HLO_NO_STATISTICS,
        .references = 1,
    };
    return digest;
}

Digest *digest_ref(Digest *digest) {
    digest->references++;
    return digest;
}

void digest_unref(Digest *digest) {
    if (!digest || --digest->references > 0)
        return;
    for (int i = 0; i < digest->member_count; i++)
        digest_unref(digest->members[i]);
    g_free(digest);
}

uint64_t digest_hash_of(const HloLiteral *value) {
    g_autoptr(Digest) digest = digest_new(value, DIGEST_HASH);
    return digest->hash;
}
