/* Open addressing with linear probing. */
#include "ir/support/map.h"

#include <string.h>

#define BY_ADDRESS SIZE_MAX

typedef struct MapEntry {
    const void *key;
    size_t size;
    uint64_t hash; /* 0 marks an unused entry */
    const void *value;
} MapEntry;

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9E3779B97F4A7C15U;
    return hash ^ hash >> 32;
}

static MapEntry entry_for(const void *key, size_t size)
{
    uint64_t hash = mix(size, size == BY_ADDRESS ? (uintptr_t)key : 0);
    for (size_t done = 0; size != BY_ADDRESS && done < size; done += sizeof(uint64_t)) {
        uint64_t word = 0;
        if (size - done >= sizeof word)
            memcpy(&word, (const char *)key + done, sizeof word);
        else
            memcpy(&word, (const char *)key + done, size - done);
        hash = mix(hash, word);
    }
    return (MapEntry){.key = key, .size = size, .hash = hash | (uint64_t)1 << 63};
}

uint64_t hash_bytes(const void *bytes, size_t size)
{
    return entry_for(bytes, size).hash;
}

static bool same_key(const MapEntry *a, const MapEntry *b)
{
    if (a->hash != b->hash || a->size != b->size)
        return false;
    return a->size == BY_ADDRESS ? a->key == b->key : a->size == 0 || memcmp(a->key, b->key, a->size) == 0;
}

static MapEntry *find(const Map *map, const MapEntry *wanted)
{
    size_t at = wanted->hash & (map->capacity - 1);
    while (map->entries[at].hash && !same_key(&map->entries[at], wanted))
        at = (at + 1) & (map->capacity - 1);
    return &map->entries[at];
}

static void grow(Context *cx, Map *map)
{
    Map grown = {.count = map->count, .capacity = map->capacity ? 4 * map->capacity : 8};
    grown.entries = NEW_ARRAY(cx, MapEntry, grown.capacity);
    for (size_t i = 0; i < map->capacity; i++)
        if (map->entries[i].hash)
            *find(&grown, &map->entries[i]) = map->entries[i];
    *map = grown;
}

void *map_get_bytes(const Map *map, const void *key, size_t size)
{
    if (!map->count)
        return NULL;
    MapEntry wanted = entry_for(key, size);
    return (void *)find(map, &wanted)->value;
}

void map_put_bytes(Context *cx, Map *map, const void *key, size_t size, const void *value)
{
    if (4 * map->count >= 3 * map->capacity)
        grow(cx, map);
    MapEntry entry = entry_for(key, size);
    entry.value = value;
    MapEntry *place = find(map, &entry);
    map->count += !place->hash;
    *place = entry;
}

void *map_get(const Map *map, const void *address)
{
    return map_get_bytes(map, address, BY_ADDRESS);
}

void map_put(Context *cx, Map *map, const void *address, const void *value)
{
    map_put_bytes(cx, map, address, BY_ADDRESS, value);
}

void *map_get_text(const Map *map, const char *key)
{
    return map_get_bytes(map, key, strlen(key));
}

void map_put_text(Context *cx, Map *map, const char *key, const void *value)
{
    map_put_bytes(cx, map, key, strlen(key), value);
}
