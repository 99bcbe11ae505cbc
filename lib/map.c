/*
 * Maps in insertion order (declared in value.h). A small one is searched in turn. A larger one has an
 * open-addressed index, at most half full, under a hash that is seeded per run: a tenant chooses the keys.
 */
#include "lib/value.h"

enum { UNINDEXED_MAX = 8, CAPACITY_MAX = 1 << 30 };

static size_t index_slots(size_t capacity)
{
    return capacity <= UNINDEXED_MAX ? 0 : (size_t)1 << (64 - __builtin_clzll(2 * capacity - 1));
}

/*
 * Each slot holds 0, or an entry's position plus one. The bits above that hold a part of its key's hash, so
 * that a probe seldom has to fetch a key that is not the one it wants.
 */
static uint32_t *index_of(const Map *map)
{
    return (uint32_t *)(map->table->entries + map->capacity);
}

static uint32_t position_mask(const Map *map)
{
    return (uint32_t)(index_slots(map->capacity) - 1);
}

static uint32_t tag_of(uint64_t hash, uint32_t mask)
{
    return (uint32_t)(hash >> 32) & ~mask;
}

/* The position of `key` plus one, or zero. */
static uint32_t index_find(const Map *map, Str key)
{
    const uint32_t *index = index_of(map);
    uint32_t mask = position_mask(map);
    uint64_t hash = str_hash(key);
    for (size_t at = hash & mask; index[at]; at = (at + 1) & mask)
        if ((index[at] & ~mask) == tag_of(hash, mask) &&
            str_equal(value_str(map->table->entries[(index[at] & mask) - 1].key), key))
            return index[at] & mask;
    return 0;
}

/* The entry's key is not in the index yet. */
static void index_add(const Map *map, uint32_t position)
{
    uint32_t *index = index_of(map);
    uint32_t mask = position_mask(map);
    uint64_t hash = str_hash(value_str(map->table->entries[position].key));
    size_t at = hash & mask;
    while (index[at])
        at = (at + 1) & mask;
    index[at] = tag_of(hash, mask) | (position + 1);
}

static bool map_resize(Heap *heap, Map *map, size_t capacity)
{
    size_t index_bytes = capacity > CAPACITY_MAX ? 0 : index_slots(capacity) * sizeof(uint32_t);
    size_t size =
        capacity > CAPACITY_MAX ? SIZE_MAX : sizeof(MapTable) + capacity * sizeof(Entry) + index_bytes;
    MapTable *table = heap_alloc(heap, OBJECT_MAP_TABLE, size);
    if (!table)
        return false;
    if (map->table)
        memcpy(table->entries, map->table->entries, map->count * sizeof(Entry));
    map->table = table;
    map->capacity = (uint32_t)capacity;
    if (index_bytes) {
        memset(index_of(map), 0, index_bytes);
        for (uint32_t i = 0; i < map->count; i++)
            index_add(map, i);
    }
    return true;
}

Value value_map(Heap *heap, size_t capacity)
{
    Map *map = heap_alloc(heap, OBJECT_MAP, sizeof *map);
    if (!map)
        return value_null();
    *map = (Map){.object = map->object};
    if (capacity && !map_resize(heap, map, capacity))
        return value_null();
    return (Value){.type = VALUE_MAP, .map = map};
}

/* Most keys of one length differ in their first byte, which spares a call to memcmp. */
static inline bool is_key(Value candidate, Str key)
{
    Str bytes = value_str(candidate);
    return bytes.len == key.len && (key.len == 0 || bytes.ptr[0] == key.ptr[0]) && str_equal(bytes, key);
}

Value *map_find(Value map, Str key)
{
    if (map_len(map) == 0)
        return NULL;
    Entry *entries = map.map->table->entries;
    if (map.map->capacity > UNINDEXED_MAX) {
        uint32_t position = index_find(map.map, key);
        return position ? &entries[position - 1].value : NULL;
    }
    for (size_t i = 0; i < map.map->count; i++)
        if (is_key(entries[i].key, key))
            return &entries[i].value;
    return NULL;
}

void map_set(Heap *heap, Value map, Value key, Value value)
{
    if (map.type != VALUE_MAP)
        return;
    budget_work(heap->budget, 1 + key.len / 16);
    Value *existing = map_find(map, value_str(key));
    if (existing) {
        *existing = value;
        return;
    }
    Map *target = map.map;
    if ((!target->table || target->count == target->capacity) &&
        !map_resize(heap, target, max_size(4, 2 * (size_t)target->count)))
        return;
    target->table->entries[target->count++] = (Entry){key, value};
    if (target->capacity > UNINDEXED_MAX)
        index_add(target, target->count - 1);
}

void map_set_c(Heap *heap, Value map, const char *key, Value value)
{
    map_set(heap, map, value_string(heap, str_from(key)), value);
}

int entry_order(const void *a, const void *b, Budget *budget)
{
    Str first = value_str(((const Entry *)a)->key);
    if (budget)
        budget_work(budget, first.len / 16);
    return str_compare(first, value_str(((const Entry *)b)->key));
}
