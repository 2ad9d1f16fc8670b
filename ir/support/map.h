/* Hash maps in the arena, from addresses or from bytes to pointers. A zeroed map is empty, and an absent key
 * gives NULL. One map holds one kind of key. There is no iteration, so output never depends on addresses. */
#ifndef IR_SUPPORT_MAP_H
#define IR_SUPPORT_MAP_H

#include "ir/support/context.h"

typedef struct Map {
    struct MapEntry *entries;
    size_t count, capacity;
} Map;

void *map_get(const Map *map, const void *address);
void map_put(Context *cx, Map *map, const void *address, const void *value);

/* Keys are not copied: they must live as long as the map. */
void *map_get_bytes(const Map *map, const void *key, size_t size);
void map_put_bytes(Context *cx, Map *map, const void *key, size_t size, const void *value);
void *map_get_text(const Map *map, const char *key);
void map_put_text(Context *cx, Map *map, const char *key, const void *value);

/* The hash that the maps use. It depends on the bytes alone. */
uint64_t hash_bytes(const void *bytes, size_t size);

#endif
