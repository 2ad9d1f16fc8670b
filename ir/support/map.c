/* Open addressing with linear probing. Most maps are small, brief and keyed by address, so those have entries
 * of their own, of half the size. */
#include "ir/support/map.h"

#include <string.h>

/* A table that is outgrown stays in the arena. Small ones grow quickly, to leave few of them behind. */
enum { FIRST_CAPACITY = 8, LEAST_THAT_DOUBLES = 1 << 13 };

typedef struct MapEntry {
    const void *key;
    size_t size;
    uint64_t hash; /* 0 marks an unused entry */
    const void *value;
} MapEntry;

typedef struct AddressEntry {
    uintptr_t key; /* the address inverted, so that 0 marks an unused entry */
    const void *value;
} AddressEntry;

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9E3779B97F4A7C15U;
    return hash ^ hash >> 32;
}

uint64_t hash_bytes(const void *bytes, size_t size)
{
    uint64_t hash = mix(size, 0);
    for (size_t done = 0; done < size; done += sizeof(uint64_t)) {
        uint64_t word = 0;
        if (size - done >= sizeof word)
            memcpy(&word, (const char *)bytes + done, sizeof word);
        else
            memcpy(&word, (const char *)bytes + done, size - done);
        hash = mix(hash, word);
    }
    return hash | (uint64_t)1 << 63;
}

static bool is_full(const Map *map)
{
    return 4 * map->count >= 3 * map->capacity;
}

/* Gives the map a larger table, which is empty, and returns the map as it was. */
static Map grow(Context *cx, Map *map, size_t entry_size)
{
    Map old = *map;
    size_t capacity =
        old.capacity ? (old.capacity < LEAST_THAT_DOUBLES ? 4 : 2) * old.capacity : FIRST_CAPACITY;
    *map = (Map){arena_allocate(cx, capacity, entry_size), old.count, capacity};
    return old;
}

static bool same_key(const MapEntry *a, const MapEntry *b)
{
    return a->hash == b->hash && a->size == b->size && (a->size == 0 || memcmp(a->key, b->key, a->size) == 0);
}

static MapEntry *find_bytes(const Map *map, const MapEntry *wanted)
{
    size_t at = wanted->hash & (map->capacity - 1);
    while (map->entries[at].hash && !same_key(&map->entries[at], wanted))
        at = (at + 1) & (map->capacity - 1);
    return &map->entries[at];
}

void *map_get_bytes(const Map *map, const void *key, size_t size)
{
    return map->count ? (void *)find_bytes(map, &(MapEntry){key, size, hash_bytes(key, size)})->value : NULL;
}

void map_put_bytes(Context *cx, Map *map, const void *key, size_t size, const void *value)
{
    Map old = is_full(map) ? grow(cx, map, sizeof(MapEntry)) : (Map){0};
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].hash)
            *find_bytes(map, &old.entries[i]) = old.entries[i];
    MapEntry entry = {key, size, hash_bytes(key, size), value};
    MapEntry *place = find_bytes(map, &entry);
    map->count += !place->hash;
    *place = entry;
}

static AddressEntry *find_address(const Map *map, uintptr_t key)
{
    AddressEntry *entries = (AddressEntry *)map->entries;
    size_t at = mix(0, key) & (map->capacity - 1);
    while (entries[at].key && entries[at].key != key)
        at = (at + 1) & (map->capacity - 1);
    return &entries[at];
}

void *map_get(const Map *map, const void *address)
{
    return map->count ? (void *)find_address(map, ~(uintptr_t)address)->value : NULL;
}

void map_put(Context *cx, Map *map, const void *address, const void *value)
{
    Map old = is_full(map) ? grow(cx, map, sizeof(AddressEntry)) : (Map){0};
    const AddressEntry *entries = (const AddressEntry *)old.entries;
    for (size_t i = 0; i < old.capacity; i++)
        if (entries[i].key)
            *find_address(map, entries[i].key) = entries[i];
    AddressEntry *place = find_address(map, ~(uintptr_t)address);
    map->count += !place->key;
    *place = (AddressEntry){~(uintptr_t)address, value};
}

void *map_get_text(const Map *map, const char *key)
{
    return map_get_bytes(map, key, strlen(key));
}

void map_put_text(Context *cx, Map *map, const char *key, const void *value)
{
    map_put_bytes(cx, map, key, strlen(key), value);
}
